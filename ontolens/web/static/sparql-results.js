// A query's results as a table, with downloads of the whole.

import { count, counted, el, imagePage, request, thumbnail } from "./base.js";

const LONGEST_UNBROKEN = 32;
const TABLE_FORMATS = [
  ["CSV", "text/csv", "csv"],
  ["JSON", "application/sparql-results+json", "json"],
  ["XML", "application/sparql-results+xml", "xml"],
];
const GRAPH_FORMATS = [
  ["Turtle", "text/turtle", "ttl"],
  ["N-Triples", "application/n-triples", "nt"],
  ["RDF/XML", "application/rdf+xml", "rdf"],
  ["JSON-LD", "application/ld+json", "jsonld"],
];

async function download(query, type, extension) {
  const headers = { "Content-Type": "application/sparql-query", Accept: type };
  const response = await request("/sparql", { method: "POST", headers, body: query });
  const mark = extension === "csv" ? "\ufeff" : ""; // It tells Excel that the file is UTF-8.
  const href = URL.createObjectURL(new Blob([mark, await response.blob()], { type }));
  el("a", { href, download: `results.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function downloadButton(query, [label, type, extension]) {
  const button = el("button.small", {}, label);
  button.onclick = () => {
    button.disabled = true;
    download(query, type, extension).finally(() => (button.disabled = false));
  };
  return button;
}

function rounded(text) {
  const number = Number(text);
  if (!/[.e]/i.test(text) || !Number.isFinite(number)) return text;
  return String(Number(Math.abs(number) >= 1e4 ? number.toFixed(2) : number.toPrecision(6)));
}

function cellOf(cell) {
  if (!cell) return el("td");
  const { kind, text, detail } = cell;
  if (kind === "number") return el("td.number", { title: `${text} (${detail})` }, rounded(text));
  const length = text.length > LONGEST_UNBROKEN ? ".long" : "";
  if (kind === "term") return el(`td.mono${length}`, { title: detail }, text);
  if (kind === "text") return el(`td.text${length}`, { title: detail || null }, text, detail[0] === "@" && el("span.muted", {}, ` ${detail}`));
  const picture = kind === "image" && el("img", { loading: "lazy", alt: "", src: thumbnail(text), onerror: () => picture.remove() });
  return el("td", {}, el("a.pictured", { href: imagePage(text), title: detail }, picture, el("span", {}, text)));
}

function tableOf({ variables, rows, is_graph }) {
  const isNumber = (column) => rows.every((row) => !row[column] || row[column].kind === "number");
  const headings = variables.map((name, column) => el(isNumber(column) ? "th.number" : "th", {}, is_graph ? name : `?${name}`));
  const body = rows.map((row) => el("tr", {}, row.map(cellOf)));
  return el("div.scroll", { tabindex: 0 }, el("table", {}, el("thead", {}, el("tr", {}, headings)), el("tbody", {}, body)));
}

export function resultsOf(query, result) {
  const { rows, total, is_graph, boolean } = result;
  const size = counted(total, is_graph ? "triple" : "row");
  const heading = boolean !== null ? "Answer" : rows.length < total ? `The first ${count(rows.length)} of ${size}` : size;
  const downloads = (is_graph ? GRAPH_FORMATS : TABLE_FORMATS).map((format) => downloadButton(query, format));
  const content =
    boolean !== null ? el("p.verdict", {}, boolean ? "Yes" : "No")
    : total ? tableOf(result)
    : el("p.empty", {}, "Nothing in the collection matches.");
  return [el("header.row", {}, el("h2", {}, heading), el("div.row", {}, el("span.muted.small", {}, "Download"), downloads)), content];
}
