// What every page's script uses. Users' text only ever enters a page as a text node.

export const $ = (selector, within = document) => within.querySelector(selector);

/** el("a.button", {href, onclick}, "text", child, ...). A false or missing attribute or child is left out. */
export function el(kind, attributes = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

/** A path with parameters. A list repeats its parameter, and an empty value is left out. */
export function address(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const query = new URLSearchParams(pairs.filter(([, each]) => each !== false && each !== "" && each != null));
  return query.size ? `${path}?${query}` : path;
}

/** The server's refusal. `status` is 0 if it did not answer. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** As fetch, with `json` for a body. Throws a Refusal for anything but success. */
export async function request(path, { json, ...options } = {}) {
  if (json !== undefined) {
    options = { method: "POST", ...options, headers: { "Content-Type": "application/json" }, body: JSON.stringify(json) };
  }
  const response = await fetch(path, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Refusal("The server does not answer. Is it still running?", 0);
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: `The server failed (${response.status}).` }));
  throw new Refusal(detail, response.status);
}

export async function api(path, options) {
  const response = await request(path, options);
  return response.status === 204 ? null : response.json();
}

export function toast(message, isError = false) {
  const shown = el(isError ? "p.error" : "p", { onclick: () => shown.remove() }, message);
  $("#toasts").append(shown);
  setTimeout(() => shown.remove(), isError ? 10000 : 3000);
}

// A refusal that no page handles is still shown.
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal) toast(event.reason.message, true);
  if (event.reason instanceof Refusal || event.reason?.name === "AbortError") event.preventDefault();
});

/** Gives what `work` does. If that takes long, `tell` gets the likely reason meanwhile. */
export function excusingDelay(work, needsStore, tell) {
  const reason = needsStore
    ? "The first SPARQL query of a large collection builds a store, which takes minutes at a million images. Later ones reuse it."
    : "The first view of a large collection fills its cache, which takes up to a minute at a million images. Later ones reuse it.";
  const timer = setTimeout(() => tell(`Still working. ${reason}`), 4000);
  return work.finally(() => clearTimeout(timer));
}

export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** A value for reading: numbers rounded, lists joined. */
export function shown(value) {
  if (Array.isArray(value)) return value.map(shown).join("; ");
  if (typeof value !== "number" || Number.isInteger(value)) return String(value);
  return String(Math.abs(value) >= 1000 ? Math.round(value) : Number(value.toPrecision(4)));
}

export const imagePage = (name) => address("/image", { name });
export const thumbnail = (name) => address("/api/thumbnail", { name });
