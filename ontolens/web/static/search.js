// The search page. Every change goes to the address, and the page is drawn from that.
import { $, Refusal, address, api, el, excusingDelay, fill } from "./base.js";
import { drawChosen, drawFacets, isUniform } from "./facets.js";
import { drawGrid, firstStretch } from "./grid.js";
import { drawHits, findHits } from "./hits.js";
import { clearSelection } from "./selection.js";
import { acceptFiles } from "./uploading.js";
import { NO_FILTER, NO_QUERY, current, filterOf, go, isFiltered, link, parts, visit } from "./view.js";

const editor = $("#sparql textarea");
let pending = new AbortController();
let status = api("/api/status");

/** The annotations to show under a picture: those that are sorted by, suggested or filtered on, and then the most telling. */
function linesFor(view, facets) {
  const wanted = [view.sort, view.suggest, ...[...view.span, ...view.pick].map((each) => parts(each)[0])];
  const named = wanted.map((term) => facets.find((each) => each.term === term)).filter(Boolean);
  const dullness = (facet) => (isUniform(facet) ? 2 : facet.range ? 1 : 0);
  const others = facets.filter((each) => !each.is_computed && !each.unlisted).sort((a, b) => dullness(a) - dullness(b));
  return [...new Set([...named, ...others])];
}

function linkQueryPage() {
  $("#as-query").href = address("/sparql/filter", { where: editor.value.trim() });
}

function drawSparql(text) {
  editor.value = $("#sparql-line").textContent = text;
  editor.rows = Math.min(14, Math.max(3, text.split("\n").length + 1));
  linkQueryPage();
}

function say(kind, messages) {
  fill($("#messages"), el(kind, {}, messages.join(" "))).hidden = !messages.length;
}

async function draw(place) {
  pending.abort();
  const { signal } = (pending = new AbortController());
  const view = current();
  const isSearch = view.like || view.upload;
  document.body.classList.add("waiting");
  const asking = Promise.allSettled([
    api(address("/api/facets", filterOf(view)), { signal }),
    isSearch ? findHits(view, signal) : firstStretch(view, signal, place?.tiles),
    status,
  ]);
  const asked = await excusingDelay(asking, view.where, (reason) => signal.aborted || say("p.note", [reason]));
  if (signal.aborted) return;
  document.body.classList.remove("waiting");
  const [narrowing, found, state] = asked.map((each) => each.value);
  drawChosen(narrowing?.facets);
  drawSparql(narrowing?.sparql ?? view.where);
  if (narrowing) drawFacets(narrowing.facets, state?.simulated_scores ?? []);

  const error = asked.find((each) => each.reason)?.reason;
  if (error) {
    if (!(error instanceof Refusal)) throw error;
    say(error.message.includes("\n") ? "p.error.mono" : "p.error", [error.message]); // Its last line points at the fault.
    $("#sparql").open ||= Boolean(view.where);
    fill($("#results"), isSearch && el("div.row", {}, el("a.button", { href: link(NO_QUERY), "data-view": true }, "Back to the grid")));
    return;
  }
  const context = { ...narrowing, lines: linesFor(view, narrowing.facets), hasFiles: state.has_files, images: state.images, signal };
  say("p.note", [...found.notes, ...(isSearch || isFiltered(view) ? [] : state.outdated)]);
  fill($("#results"), (isSearch ? drawHits : drawGrid)(view, found, context));
  scrollTo(0, place?.scroll ?? 0);
}

function drawInPlace() {
  status = api("/api/status");
  draw({ scroll: scrollY, tiles: document.querySelectorAll(".tile").length });
}

let naming = new AbortController();
async function offerNames({ target, inputType }) {
  if (!inputType || inputType === "insertReplacementText") return target.value && target.form.requestSubmit(); // Taken from the list.
  naming.abort();
  naming = new AbortController();
  const { images } = await api(address("/api/images", { named: target.value.split("/").at(-1), limit: 12 }), { signal: naming.signal });
  fill($("#names"), images.map(({ name }) => el("option", { value: name })));
}

$("#by-name").addEventListener("input", offerNames);
$("#by-name").addEventListener("submit", (event) => {
  event.preventDefault();
  go({ ...NO_QUERY, like: event.target.like.value.trim() });
  event.target.reset();
});
editor.form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (editor.value !== $("#sparql-line").textContent) go({ ...NO_FILTER, where: editor.value.trim() });
});
editor.addEventListener("input", linkQueryPage);
editor.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && editor.form.requestSubmit());
$("#show-facets").addEventListener("click", ({ target }) => target.setAttribute("aria-pressed", $(".search").classList.toggle("filtering")));

// A link to another view of this page needs no loading. While images are being ticked, a click on one ticks it.
$("#results").addEventListener("click", (event) => {
  const anchor = event.target.closest(".tile a.picture, a[data-view]");
  if (!anchor || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const tick = document.body.classList.contains("selecting") && anchor.closest(".tile")?.querySelector(".tick");
  if (tick) tick.dispatchEvent(new MouseEvent("click", { shiftKey: event.shiftKey }));
  else visit(anchor.getAttribute("href"));
});

history.scrollRestoration = "manual";
addEventListener("pagehide", () => history.replaceState({ scroll: scrollY, tiles: document.querySelectorAll(".tile").length }, ""));
addEventListener("pageshow", ({ persisted }) => persisted && drawInPlace());
addEventListener("edited", drawInPlace);
addEventListener("popstate", () => {
  clearSelection();
  draw(history.state);
});
acceptFiles();
draw(history.state);
