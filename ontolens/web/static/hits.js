// The query image and its nearest, in one ranking or in one for each model.
import { address, api, counted, el, fill, imagePage, shown, thumbnail } from "./base.js";
import { locate, locator } from "./locator.js";
import { Marks } from "./marks.js";
import { offerAll, tickBox } from "./selection.js";
import { suggestion, suggestionMenu } from "./suggestions.js";
import { breakable, picture, shortName, tile } from "./tiles.js";
import { NO_QUERY, filterOf, go, isFiltered, link, togglePick } from "./view.js";

const COUNTS = ["10", "20", "50", "100"];
const CHIP_NAME = /@\d+,\d+$/;
const MOST_SOURCES = 4;

const queryOf = ({ like, upload }) => (like ? { like } : { upload });

/** Models 1 and 2 never use a learned distance. Model 3 is Model 2 with it. */
export async function findHits(view, signal) {
  const get = (path, parameters) => api(address(path, parameters), { signal });
  const common = { ...queryOf(view), k: view.k, pixel_size: view.pixel_size };
  const ranking = async (title, more) => ({ title, asked: { ...common, ...more }, ...(await get("/api/search", { ...common, ...more })) });
  const [marks, details, offers, main, ...models] = await Promise.all([
    get("/api/marks", queryOf(view)),
    view.like && get("/api/image", { name: view.like }),
    get("/api/properties"),
    ranking("Model 3: learned", { ...filterOf(view), plain: !view.compare && view.plain }),
    ...(view.compare ? [ranking("Model 1: no filter", { plain: true }), ranking("Model 2: filter", { ...filterOf(view), plain: true })] : []),
  ]);
  const rankings = !view.compare ? [{ ...main, title: "Nearest" }] : main.learned_by.length ? [...models, main] : models;
  return { ...marks, details, offers, rankings, query: main.query, notes: main.notes };
}

/** A click on one of its values keeps the images that share it, which is the study's Model 2. */
function ownValues(view, details, { facets, images }) {
  const isIdentifier = (term) => facets.some((each) => each.term === term && each.values.length + each.unlisted >= images);
  const values = details.annotations.filter(({ term }) => !isIdentifier(term)).flatMap(({ term, label: name, values }) =>
    values.filter(({ fact }) => !fact.inferred && typeof fact.value !== "number").map(({ key, fact }) => ({ term, name, key, label: shown(fact.value) })),
  );
  return el("div.row.own", {}, values.filter(({ term }) => term !== "ol:simulated").map(({ term, name, key, label }) =>
    el("button.chip", { "aria-pressed": String(view.pick.includes(`${term}=${key}`)), title: `Keep the images with this ${name}`, onclick: () => togglePick(term, key) }, el("span.muted", {}, name), label),
  ));
}

function queryCard(view, { query, details, offers, rankings }, { facets, hasFiles, images, signal }) {
  const source = view.like ? thumbnail(query) : `/api/uploads/${encodeURIComponent(view.upload)}/thumbnail`;
  const toggle = (name, label, title) => el("button", { "aria-pressed": String(Boolean(view[name])), title, onclick: () => go({ [name]: view[name] ? "" : "true" }) }, label);
  const counts = [...new Set([...COUNTS, view.k || "10"])].map((k) => el("option", { value: k, selected: k === (view.k || "10") }, `Top ${k}`));
  const pixelSize = el("input", { type: "number", step: "any", min: 0, value: view.pixel_size, placeholder: "as the rest", onchange: ({ target }) => go({ pixel_size: target.value }) });
  const suggest = (property) => suggestion({ property, ...queryOf(view), pixel_size: view.pixel_size, ...filterOf(view) }, { hasFiles, signal });
  const isSimulated = details && details.annotations.some(({ term, values }) => term === "ol:simulated" && values[0].fact.value === true);
  return el(
    "section.card.query",
    {},
    hasFiles && el(view.like ? "a.picture" : "div.picture", { href: view.like ? imagePage(query) : null }, picture(source, query), isSimulated && el("span.simulated", {}, "simulated")),
    el(
      "div.stack.grow",
      {},
      el("div.row", {}, el("h2.grow", { title: query }, view.like ? el("a", { href: imagePage(query) }, breakable(shortName(query))) : breakable(query)), el("a.button", { href: link(NO_QUERY), "data-view": true, "aria-label": "Back to the grid" }, "×", el("span.long", {}, "Back to the grid"))),
      details && ownValues(view, details, { facets, images }),
      el(
        "div.row",
        {},
        el("select", { "aria-label": "Number of hits", onchange: ({ target }) => go({ k: target.value === "10" ? "" : target.value }) }, counts),
        toggle("compare", "Compare models", "Model 1, with no filter, beside Model 2, with the filter"),
        !view.compare && (view.plain || rankings[0].learned_by.length > 0) && toggle("plain", "Plain distance", "Pass over the learned distance"),
        view.upload && facets.some(({ term }) => term === "ol:pixelSize") && el("label.row.small.muted", {}, "Pixel size in metres", pixelSize),
      ),
      suggestionMenu(offers, suggest, { chosen: view.suggest, onchoose: (term) => go({ suggest: term }) }),
    ),
  );
}

/** The query and its hits on their sources. It is filled when they are known, so the hits do not wait for it. */
function locations(view, { query, rankings: [{ hits }] }, { signal }) {
  const ranks = new Map(hits.map(({ name, rank }) => [name, rank]));
  const chips = [...(view.like ? [query] : []), ...ranks.keys()].filter((name) => CHIP_NAME.test(name));
  if (view.compare || !hits.length || !chips.length) return null;
  const section = el("section.card", { id: "hit-locations", hidden: true });
  const about = (name) => (ranks.has(name) ? { rank: ranks.get(name), href: link({ ...NO_QUERY, like: name }) } : {});
  locate(chips, signal).then((found) => {
    const sources = found.filter((each) => each.canvas).slice(0, MOST_SOURCES);
    const drawn = new Set(sources.flatMap(({ images }) => images.map(({ name }) => name)));
    const others = hits.filter(({ name }) => !drawn.has(name)).length;
    const key = ["Hits are numbered by rank.", drawn.has(query) && " The query is orange.", others > 0 && ` Not shown: ${counted(others, "hit")} from other files.`];
    fill(section, el("h2", {}, "Where they lie"), el("div.sources", {}, sources.map((each) => locator(each, about))), el("p.muted.small", {}, key)).hidden = !sources.length;
  });
  return section;
}

export function drawHits(view, found, context) {
  const marks = new Marks({ ...queryOf(view), pixel_size: Number(view.pixel_size) || null }, isFiltered(view) ? context.sparql : null, found.marks);
  const column = ({ title, asked, hits, candidates, learned_by }) =>
    el(
      "section.ranking.stack",
      {},
      el(
        "div.row.heading",
        {},
        el("h2", {}, title),
        el("span.about.muted.small.grow", {}, `of ${counted(candidates, "candidate")}`, el("span.tally"), learned_by.length > 0 && ` · distance learned from ${learned_by.join(", ")}`),
        el("a.button", { href: address("/api/search.csv", asked), download: true }, "CSV"),
      ),
      el("div.tiles", {}, hits.map((hit) =>
        tile(hit, { ...context, mostLines: view.compare ? 3 : 6, href: link({ ...NO_QUERY, like: hit.name }), title: "Search with this one", corner: tickBox(hit.name), footer: marks.buttons(hit.name) }),
      )),
    );
  const rankings = el(view.compare ? "div.rankings.compared" : "div.rankings", {}, found.rankings.map(column));
  marks.draw(rankings);
  offerAll(0);
  return [
    queryCard(view, found, context),
    view.compare && !isFiltered(view) && el("p.note", {}, "With no filter, Model 2 is Model 1. Choose a facet, or one of the query's own values."),
    rankings,
    locations(view, found, context),
    el("p.muted.small", {}, "Mark hits ✓ or ✗, and ", el("a", { href: "/reports/models?marks=true" }, "compare the models on your marks"), "."),
  ];
}
