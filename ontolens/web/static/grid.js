// The grid of all images that pass. It grows as it is scrolled.
import { address, api, counted, el } from "./base.js";
import { offerAll, tickBox } from "./selection.js";
import { tile } from "./tiles.js";
import { NO_FILTER, NO_QUERY, filterOf, go, isFiltered, link } from "./view.js";

const STRETCH = 120;
const MOST_AT_ONCE = 1000;

const asked = (view) => ({ ...filterOf(view), sort: view.sort, descending: view.descending });

/** `tiles` is how many the grid held when it was last seen. */
export function firstStretch(view, signal, tiles = 0) {
  return api(address("/api/images", { ...asked(view), limit: Math.min(MOST_AT_ONCE, Math.max(STRETCH, tiles)) }), { signal });
}

function sorting(view, facets) {
  const numeric = facets.filter((each) => each.range && each.range[0] < each.range[1]);
  if (!numeric.length) return null;
  const options = numeric.map(({ term, label }) => el("option", { value: term, selected: term === view.sort }, `Sort by ${label}`));
  return [
    el("select", { "aria-label": "Sort", onchange: ({ target }) => go({ sort: target.value, descending: target.value && "true" }) }, el("option", { value: "" }, "In order of adding"), options),
    view.sort && el("button", { onclick: () => go({ descending: view.descending ? "" : "true" }) }, view.descending ? "Highest first" : "Lowest first"),
  ];
}

export function drawGrid(view, first, { facets, sparql, lines, hasFiles, signal }) {
  const tiles = el("div.tiles");
  const append = (images) =>
    tiles.append(
      ...images.map((image) =>
        tile(image, { href: link({ ...NO_QUERY, like: image.name }), title: "Find similar images", lines, mostLines: 2, hasFiles, corner: tickBox(image.name) }),
      ),
    );
  const end = el("div");
  const watcher = new IntersectionObserver(
    async (entries) => {
      if (!entries.at(-1).isIntersecting || tiles.children.length >= first.total) return;
      watcher.unobserve(end);
      const { images } = await api(address("/api/images", { ...asked(view), offset: tiles.children.length, limit: STRETCH }), { signal });
      append(images);
      if (images.length) watcher.observe(end);
    },
    { rootMargin: "1500px" },
  );
  watcher.observe(end);
  signal.addEventListener("abort", () => watcher.disconnect());
  append(first.images);
  offerAll(first.total);

  if (!first.total) {
    return isFiltered(view)
      ? el("div.empty", {}, el("h2", {}, "No image passes the filter"), el("button", { onclick: () => go(NO_FILTER) }, "Clear filters"))
      : el("div.empty", {}, el("h2", {}, "This collection has no images yet"), el("p", {}, "Add some with ", el("code", {}, "ontolens add"), ", and they appear here."));
  }
  const heading = el(
    "div.row.heading",
    {},
    el("h2", { id: "total" }, counted(first.total, "image")),
    el("span.muted.small.grow.wide", {}, "Click one to find similar images, or drop in your own."),
    sorting(view, facets),
    hasFiles && first.total > 1 && el("a.button", { href: address("/studies", { where: isFiltered(view) && sparql }), title: "Start a study in which these are judged in pairs" }, "Judge these"),
    el("a.button", { href: address("/api/images.csv", asked(view)), download: true }, "CSV"),
  );
  return [heading, tiles, end];
}
