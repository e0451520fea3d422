// The search page's state is its address.
import { address } from "./base.js";

const LISTS = ["pick", "span"];
const SINGLES = ["like", "upload", "pixel_size", "k", "plain", "compare", "suggest", "where", "sort", "descending"];

export const NO_QUERY = { like: "", upload: "", pixel_size: "" };
export const NO_FILTER = { pick: [], span: [], where: "" };

export function current() {
  const given = new URLSearchParams(location.search);
  return Object.fromEntries([...LISTS.map((name) => [name, given.getAll(name)]), ...SINGLES.map((name) => [name, given.get(name) ?? ""])]);
}

export const link = (changes) => address("/", { ...current(), ...changes });
export const filterOf = ({ pick, span, where }) => ({ pick, span, where });
export const isFiltered = ({ pick, span, where }) => Boolean(pick.length || span.length || where);

export function visit(href) {
  history.replaceState({ scroll: scrollY, tiles: document.querySelectorAll(".tile").length }, "");
  history.pushState(null, "", href);
  dispatchEvent(new Event("popstate"));
}

export const go = (changes) => visit(link(changes));

/** "PROPERTY=VALUE" in two. A property's whole IRI may hold the sign too. */
export const parts = (condition) => condition.match(/^(<[^<>\s]+>|[^=]*)=?(.*)$/s).slice(1);

export function togglePick(term, key) {
  const { pick } = current();
  const one = `${term}=${key}`;
  go({ pick: pick.includes(one) ? pick.filter((each) => each !== one) : [...pick, one] });
}

/** The least and the most, as text that may be empty. */
export function spanOf(term) {
  const found = current().span.map(parts).find(([prop]) => prop === term);
  return found ? found[1].split("..") : ["", ""];
}

export function setSpan(term, least, most) {
  const others = current().span.filter((each) => parts(each)[0] !== term);
  go({ span: least === "" && most === "" ? others : [...others, `${term}=${least}..${most}`] });
}
