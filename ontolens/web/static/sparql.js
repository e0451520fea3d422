// The query page. The address holds the last query that was run, after #query=.

import { $, Refusal, api, el, excusingDelay, fill } from "./base.js";
import { Editor } from "./sparql-editor.js";
import { resultsOf } from "./sparql-results.js";

const editor = new Editor($("#query"), $("#painted"));
const linkTo = (query) => `#query=${encodeURIComponent(query.toWellFormed?.() ?? query)}`;
const queryInAddress = () => new URLSearchParams(location.hash.slice(1)).get("query");
let running = null;

function markExample() {
  for (const link of $("#examples").children) link.ariaCurrent = link.dataset.query === editor.text ? "true" : null;
}

function showError(query, message) {
  const [, line, column] = message.match(/^SPARQL syntax error at line (\d+), column (\d+)/) ?? [];
  const [cause, ...excerpt] = message.split("\n");
  fill($("#messages"), el("div.error", { role: "alert" }, cause, excerpt.length > 0 && el("pre", {}, excerpt.join("\n"))));
  if (line && query === editor.text) editor.pointAt(Number(line), Number(column));
}

async function run() {
  running?.abort();
  const [query, own, started] = [editor.text, (running = new AbortController()), performance.now()];
  const seconds = (digits) => `${((performance.now() - started) / 1000).toFixed(digits)} s`;
  const ticker = setInterval(() => fill($("#status"), `Running for ${seconds(0)}`), 1000);
  if (queryInAddress() !== query) history.pushState(null, "", linkTo(query));
  markExample();
  editor.paint();
  fill($("#status"), "Running");
  fill($("#messages"));
  $("#stop").disabled = false;
  $("#results").ariaBusy = "true";
  try {
    const asking = api("/api/sparql/table", { json: { query }, signal: own.signal });
    const result = await excusingDelay(asking, true, (reason) => fill($("#messages"), el("p.note", {}, reason)));
    fill($("#status"), `Took ${seconds(2)}`);
    fill($("#messages"), result.notes.map((note) => el("p.note", {}, note)));
    fill($("#results"), resultsOf(query, result)).hidden = false;
  } catch (error) {
    if (running !== own) return;
    $("#results").hidden = true;
    fill($("#messages"));
    fill($("#status"), own.signal.aborted && `Stopped after ${seconds(1)}`);
    if (error instanceof Refusal) showError(query, error.message);
    else if (!own.signal.aborted) throw error;
  } finally {
    clearInterval(ticker);
    if (running === own) {
      running = null;
      $("#stop").disabled = true;
      $("#results").ariaBusy = null;
    }
  }
}

function open(query) {
  editor.text = query;
  run();
}

$("#run").onclick = run;
$("#stop").onclick = () => running?.abort();
$("#query").addEventListener("input", markExample);
addEventListener("hashchange", () => queryInAddress() !== null && open(queryInAddress()));
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  run();
});

const linked = queryInAddress();
editor.text = linked ?? "";
if (linked && "mayRun" in $("main").dataset) run();
else if (linked) fill($("#messages"), el("p.note", {}, "This query comes from a link on another site. Read it before you run it."));

const examples = await api("/api/sparql/examples");
const linkOf = ({ title, query }) => {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    open(query);
    scrollTo(0, 0);
  };
  return el("a", { href: linkTo(query), "data-query": query, onclick }, title);
};
fill($("#examples"), examples.map(linkOf));
if (!editor.text) {
  history.replaceState(null, "", linkTo(examples[0].query));
  open(examples[0].query);
}
markExample();
