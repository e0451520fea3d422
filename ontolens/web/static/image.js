// The page of one image.
import { $, address, api, el, fill, imagePage, shown, toast } from "./base.js";
import { editDialog, storeEdit } from "./editor.js";
import { coordinates, isPosition, locate, locator } from "./locator.js";
import { suggestion, suggestionMenu } from "./suggestions.js";
import { tile } from "./tiles.js";
import { zoomable } from "./zoom.js";

const MOST_UNASKED = 3; // Suggestions made without asking, while they are quick.
const QUICK_EXAMPLES = 5000;
const SCORES = /(^ol:complexity|loScore|Estimate|radleyTerry)$/;

const { name } = $("main").dataset;
const hasFiles = Boolean($("#viewer"));

function origin({ fact, is_suggested }) {
  if (fact.inferred) return `inferred from ${fact.because.map((each) => `${each.property === fact.property ? "" : `${each.property} `}${shown(each.value)}`).join(" and ") || "statements about other resources"}`;
  if (is_suggested) return "an accepted suggestion";
  return fact.sources.map(({ source, row }) => `${source.split("/").at(-1)}${row ? `, row ${row}` : ""}`).join("; ");
}

function drawAnnotations({ annotations, pixel_size }) {
  const edit = (property) =>
    editDialog({
      title: "Edit annotations",
      property,
      valuesOf: (term) => (annotations.find((each) => each.term === term)?.values ?? []).filter(({ fact }) => !fact.inferred).map(({ key, fact }) => ({ key, label: String(fact.value) })),
      save: (values) => storeEdit([name], values),
    });
  const value = (term, statement) => {
    const { key, fact } = statement;
    const href = address("/", typeof fact.value === "number" ? { span: `${term}=${fact.value}..${fact.value}` } : { pick: `${term}=${key}` });
    return el("div", {}, el(fact.inferred ? "a.chip.inferred" : "a.chip.on", { href, title: "Show the images that have this" }, String(fact.value)), " ", el("span.muted.small", {}, origin(statement)));
  };
  const row = ({ label: property, term, values }) =>
    el("tr", { "data-property": property }, el("th", { title: term }, property), el("td", {}, values.map((each) => value(term, each))), el("td.number", {}, el("button.quiet.small", { "aria-label": `Edit ${property}`, onclick: () => edit(term) }, "Edit")));
  fill(
    $("#annotations"),
    el("div.row", {}, el("h2.grow", {}, "Annotations"), el("button", { onclick: () => edit("") }, "Add…")),
    annotations.length ? el("table", {}, el("tbody", {}, annotations.map(row))) : el("p.muted", {}, "None yet."),
    pixel_size && el("p.muted.small", {}, `A pixel is ${shown(pixel_size)} m wide.`),
  );
}

/** A bar from the least value in the collection to the most, with this image's value and interval on it. */
function measurement({ label, value, interval, error, range: [least, most], share_below, method, is_simulated }) {
  const at = (number) => Math.max(0, Math.min(100, (100 * (number - least)) / (most - least || 1)));
  const [band, dot] = [el("i.band"), el("i.dot")];
  const [low, high] = interval ?? [value - (error ?? 0), value + (error ?? 0)];
  Object.assign(band.style, { left: `${at(low)}%`, right: `${100 - at(high)}%` });
  dot.style.left = `${at(value)}%`;
  const spread = interval ? `95%: ${interval.map(shown).join(" to ")}` : error !== null && `standard error ${shown(error)}`;
  return el(
    "tr",
    {},
    el("th", { title: method }, label, is_simulated && [" ", el("span.chip.warn", {}, "simulated")]),
    el("td", { title: `Above ${Math.round(100 * share_below)}% of the images, which run from ${shown(least)} to ${shown(most)}` }, typeof value === "number" && el("div.scale", {}, band, dot), spread && el("span.muted.small", {}, spread)),
    el("td.number", {}, el("b", {}, typeof value === "number" ? shown(value) : value ? "yes" : "no")),
  );
}

function drawMeasurements({ measurements }) {
  const ordered = measurements.filter((each) => !isPosition(each)).toSorted((a, b) => Boolean(b.interval) - Boolean(a.interval) || SCORES.test(b.term) - SCORES.test(a.term));
  fill(
    $("#measurements"),
    el("h2", {}, "Scores and metrics"),
    ordered.length
      ? el("table", {}, el("tbody", {}, ordered.map(measurement)))
      : el("p.muted", {}, "None yet. ", el("code", {}, "ontolens measure"), " computes the metrics, and ", el("a", { href: "/studies" }, "judging pairs"), " gives Elo scores."),
  );
}

function drawSuggestions({ annotations }, offers) {
  const suggest = (property) =>
    suggestion({ property, like: name }, {
      hasFiles,
      async accept({ confidence }) {
        const stored = await api("/api/suggestion", { json: { image: name, property, least: Math.floor(100 * confidence) / 100 } });
        toast(`Accepted ${stored.suggestion.value}.`);
        draw();
      },
    });
  const isLacking = (offer) => offer.is_class && offer.images <= QUICK_EXAMPLES && !annotations.some((each) => each.term === offer.term);
  const unasked = offers.filter(isLacking).toSorted((a, b) => b.images - a.images).slice(0, MOST_UNASKED);
  const menu = suggestionMenu(offers.filter((each) => !unasked.includes(each)), suggest);
  fill(
    $("#suggestions"),
    el("h2", {}, "Suggestions"),
    el("div.stack", {}, unasked.map((offer) => el("div.field", {}, el("span", {}, offer.label), suggest(offer.term))), menu),
  ).hidden = !unasked.length && !menu;
}

function drawNeighbours({ hits, learned_by }, offers) {
  const lines = offers.filter((each) => each.images).toSorted((a, b) => b.is_class - a.is_class);
  fill(
    $("#neighbours"),
    el("h2", {}, "Neighbours", learned_by.length > 0 && el("span.muted.small", {}, ` by the distance learned from ${learned_by.join(", ")}`)),
    el("div.tiles", {}, hits.map((hit) => tile(hit, { href: imagePage(hit.name), lines, hasFiles }))),
  ).hidden = !hits.length;
}

function drawLocation([found]) {
  if (found) fill($("#location"), el("h2", {}, "Location"), found.canvas && locator(found), coordinates(found.images[0])).hidden = false;
}

async function draw() {
  const [details, offers] = await Promise.all([api(address("/api/image", { name })), api("/api/properties")]);
  drawAnnotations(details);
  drawMeasurements(details);
  drawSuggestions(details, offers);
  drawNeighbours(await api(address("/api/search", { like: name })), offers);
}

$("#find-similar").href = address("/", { like: name });
if (hasFiles) zoomable($("#viewer"), address("/api/picture", { name }));
if (hasFiles) locate([name]).then(drawLocation);
addEventListener("edited", draw);
draw();
