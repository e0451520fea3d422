// One image in a grid.
import { el, imagePage, shown, thumbnail } from "./base.js";

export const shortName = (name) => name.split("/").at(-1);
export const breakable = (name) => name.split(/(?<=_|\.)/).map((part) => [part, el("wbr")]);

export function picture(source, name) {
  const image = el("img", { src: source, alt: name, loading: "lazy", decoding: "async", draggable: "false" });
  image.addEventListener("error", () => image.replaceWith(el("span.missing", {}, "no picture")));
  return image;
}

/** `lines` has the properties to show, most wanted first. */
export function tile({ name, annotations, rank, distance }, { href, title, lines, mostLines = 3, hasFiles = true, corner, footer }) {
  const facts = lines.filter((each) => Object.hasOwn(annotations, each.name) && each.term !== "ol:simulated").slice(0, mostLines);
  const stem = shortName(name).replace(/\.(png|jpe?g|tiff?|bmp|webp)$/i, "");
  return el(
    "article.tile",
    { "data-name": name },
    el(
      "a.picture",
      { href, title },
      hasFiles ? picture(thumbnail(name), name) : el("span.missing", {}, shortName(name)),
      rank && el("span.rank", {}, rank),
      annotations.simulated === true && el("span.simulated", {}, "simulated"),
    ),
    corner,
    el(
      "div.caption",
      {},
      el("a.name", { href: imagePage(name), title: `Open ${name}` }, breakable(stem)),
      rank && el("div.fact", {}, el("span", {}, "distance"), el("b.distance", {}, distance.toPrecision(4))),
      facts.map(({ name, label }) => el("div.fact", { title: `${label}: ${shown(annotations[name])}` }, el("span", {}, label), el("b", {}, shown(annotations[name])))),
    ),
    footer,
  );
}
