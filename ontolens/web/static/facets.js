// The facets beside the grid, and the chips that show what is chosen.
import { $, count, el, fill } from "./base.js";
import { isPosition } from "./locator.js";
import { rangeFacet } from "./range.js";
import { NO_FILTER, current, go, parts, spanOf, togglePick } from "./view.js";

const FEW = 8;
const SCORES = /(^ol:complexity|loScore|Estimate)$/;
const COMPANIONS = /(loLow|loHigh|Error|Suggested|^ol:pixelSize)$/;

// What the user has opened, closed or typed outlasts each redrawing.
const opened = new Map();
const typed = new Map();

const flattened = (values) => values.flatMap((value) => [value, ...flattened(value.below)]);
const holdsChoice = (value) => value.is_chosen || value.below.some(holdsChoice);

/** Whether it has one value only, apart from the terms above that one. */
export const isUniform = ({ range, values }) => (range ? range[0] === range[1] : flattened(values).filter((each) => !each.below.length).length === 1);

function box(term, key, label, images, checked) {
  const input = el("input", { type: "checkbox", checked, "data-key": `${term}=${key}`, onchange: () => togglePick(term, key) });
  return el(images || checked ? "label" : "label.none", { title: label }, input, el(key ? "span" : "em", {}, label), el("small", {}, count(images)));
}

function branch(facet, value, isOpenAtFirst) {
  const key = `${facet.term}/${value.key}`;
  const row = box(facet.term, value.key, value.label, value.images, value.is_chosen);
  if (!value.below.length) return el("li", {}, row);
  const below = el("ul");
  const show = (isOpen) => {
    twist.setAttribute("aria-expanded", isOpen);
    fill(below, isOpen && value.below.map((each) => branch(facet, each, isOpenAtFirst)));
  };
  const twist = el("button.twist", {
    "aria-label": `Terms under ${value.label}`,
    onclick: () => show(opened.set(key, !below.children.length).get(key)),
  });
  show(opened.get(key) ?? (isOpenAtFirst || value.below.some(holdsChoice)));
  return el("li", {}, twist, row, below);
}

function valueFacet(facet) {
  const all = flattened(facet.values);
  const list = el(all.length > facet.values.length ? "ul.values.tree" : "ul.values");
  const moreKey = `${facet.term} more`;
  const draw = () => {
    const words = (typed.get(facet.term) ?? "").trim().toLowerCase();
    let values = facet.values;
    if (words) values = all.filter((each) => each.label.toLowerCase().includes(words)).map((each) => ({ ...each, below: [] }));
    const hidden = values.length > FEW + 2 && !opened.get(moreKey) ? values.length - FEW : 0;
    const commonest = new Set(values.toSorted((a, b) => b.images - a.images).slice(0, values.length - hidden));
    fill(
      list,
      values.filter((each) => commonest.has(each) || holdsChoice(each)).map((each) => branch(facet, each, all.length <= 16 || values.length === 1)),
      hidden > 0 && el("li", {}, el("button.quiet.small", { onclick: () => draw(opened.set(moreKey, true)) }, `Show ${count(hidden)} more`)),
      !hidden && facet.unlisted > 0 && el("li.muted.small", {}, `${count(facet.unlisted)} rarer ones are not listed. Type one in full and press Enter.`),
    );
  };
  const find = el("input.find", {
    type: "search", placeholder: "Find a value", value: typed.get(facet.term), "aria-label": `Find in ${facet.label}`, "data-key": `${facet.term} find`,
    oninput: () => draw(typed.set(facet.term, find.value)),
    onkeydown(event) {
      const words = find.value.trim();
      if (event.key !== "Enter" || !words) return;
      typed.delete(facet.term);
      togglePick(facet.term, all.find((each) => each.label.toLowerCase() === words.toLowerCase())?.key ?? words);
    },
  });
  draw();
  return [all.length > 16 && find, list];
}

function section(facet, isOpenAtFirst) {
  const isLackChosen = current().pick.includes(`${facet.term}=`);
  const isActive = isLackChosen || facet.values.some(holdsChoice) || spanOf(facet.term).join("") !== "";
  if (!opened.has(facet.term) || isActive) opened.set(facet.term, isActive || isOpenAtFirst);
  const body = el("div");
  const draw = () =>
    fill(
      body,
      facet.range ? rangeFacet(facet) : valueFacet(facet),
      (facet.lacking > 0 || isLackChosen) && el("ul.values", {}, el("li", {}, box(facet.term, "", "no value", facet.lacking, isLackChosen))),
    );
  const details = el(
    isActive ? "details.facet.active" : "details.facet",
    {
      open: opened.get(facet.term), "data-facet": facet.label,
      ontoggle() {
        opened.set(facet.term, details.open);
        if (details.open && !body.children.length) draw();
      },
    },
    el("summary", { title: facet.term }, el("span", {}, facet.label)),
    body,
  );
  if (details.open) draw();
  return details;
}

export function drawFacets(facets, simulatedScores) {
  const side = $("#facets");
  const focused = side.contains(document.activeElement) && document.activeElement.dataset.key;
  const narrows = (facet) => facet.lacking || !facet.range || facet.range[0] < facet.range[1];
  const annotations = facets.filter((facet) => !facet.is_computed && narrows(facet));
  const computed = facets.filter((facet) => facet.is_computed && !COMPANIONS.test(facet.term) && !isPosition(facet) && narrows(facet));
  const positions = facets.filter((facet) => isPosition(facet) && narrows(facet));
  const isScore = (facet) => SCORES.test(facet.term);
  const simulated = computed.filter((facet) => simulatedScores.includes(facet.name)).map((facet) => facet.label);
  const isHandy = ({ range, values, lacking, term }) => range || (term !== "ol:simulated" && (term.startsWith("ol:") || (values.length + Boolean(lacking) > 1 && values.length <= 60)));
  fill(
    side,
    el("h2", {}, "Annotations"),
    annotations.length
      ? annotations.map((facet) => section(facet, annotations.filter(isHandy).slice(0, 4).includes(facet)))
      : el("p.muted.small", {}, "None yet. Tick images in the grid to annotate them, or import a table with ", el("code", {}, "ontolens annotate"), "."),
    computed.length > 0 && el("h2", {}, "Scores and metrics"),
    simulated.length > 0 && el("p.note", {}, `From simulated data: ${simulated.join(", ")}.`),
    computed.toSorted((a, b) => isScore(b) - isScore(a)).map((facet) => section(facet, isScore(facet) || (!computed.some(isScore) && facet.term === "ol:edgeIntensity"))),
    positions.length > 0 && el("h2", {}, "Position"),
    positions.map((facet) => section(facet, false)),
  );
  if (focused) [...side.querySelectorAll("[data-key]")].find((each) => each.dataset.key === focused)?.focus({ preventScroll: true });
}

/** Without facets, as after an error, the chips still let each condition be taken off. */
export function drawChosen(facets = []) {
  const view = current();
  const facetOf = (term) => facets.find((each) => each.term === term) ?? { label: term, values: [] };
  const chip = (text, changes) => el("span.chip.on", {}, text, el("button", { "aria-label": `Remove ${text}`, onclick: () => go(changes) }, "×"));
  const without = (name, one) => ({ [name]: view[name].filter((each) => each !== one) });
  const chips = [
    ...view.pick.map((one) => {
      const [term, key] = parts(one);
      const { label, values } = facetOf(term);
      return chip(`${label}: ${flattened(values).find((each) => each.key === key)?.label ?? (key || "no value")}`, without("pick", one));
    }),
    ...view.span.map((one) => {
      const [term, ends] = parts(one);
      const [least, most] = ends.split("..");
      const words = least && most ? `${least} to ${most}` : least ? `≥ ${least}` : `≤ ${most}`;
      return chip(`${facetOf(term).label} ${words}`, without("span", one));
    }),
    ...(view.where ? [chip("Your SPARQL", { where: "" })] : []),
  ];
  fill($("#chosen"), chips, el("button.quiet.small", { onclick: () => go(NO_FILTER) }, "Clear filters")).hidden = !chips.length;
}
