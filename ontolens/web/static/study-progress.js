// How far a study has come: the verdict on stopping, the ends of the ranking, and the raters.

import { $, count, counted, el, fill, imagePage, thumbnail } from "./base.js";

const rough = (number) => count(Number(number.toPrecision(2)));
const shortName = (name) => name.match(/@\d+,\d+$/)?.[0] ?? name.split("/").at(-1); // A mosaic's chips all begin alike.
const correlation = (value) => (value === null ? "–" : value.toFixed(2));

export function showProgress(progress) {
  fill($("#verdict"), verdict(progress), gauge(progress), figures(progress), method(progress));
  fill($("#ends"), ends(progress)).hidden = !progress.top.length;
  fill($("#raters"), raters(progress.raters)).hidden = !progress.raters.length;
}

function verdict(progress) {
  const [title, advice] = wording(progress);
  return [el(progress.can_stop ? "h2.done" : "h2", {}, title), el("p", {}, advice)];
}

function wording(progress) {
  const { can_stop, reliability, enough, images, wanting, least_each, judgments, random_judgments, least_judgments, more } = progress;
  if (can_stop) return ["Reliable enough to stop", "As many judgments again would give nearly the same ranking."];
  if (images < 3) return ["Too few images", "A reliability needs three images or more."];
  if (!judgments) return ["No judgments yet", "Give the link to your raters. This page follows their work as it comes in."];
  const loose = `Images that have fewer than ${least_each} judgments, or no link to the rest: ${count(wanting)} of ${count(images)}.`;
  if (reliability >= enough) return ["Keep judging", `The ranking is reliable so far. ${loose}`];
  if (reliability === null && random_judgments < least_judgments) {
    const sofar = `There are ${count(random_judgments)} so far.`;
    return ["Too early to tell", `A first estimate needs ${counted(least_judgments, "judgment")} of random pairs. ${sofar}`];
  }
  const estimate = more
    ? `About ${rough(more.likely)} more judgments are needed; expect between ${rough(more.low)} and ${rough(more.high)}.`
    : "How many more judgments are needed cannot be foreseen yet. That takes more random pairs, on which raters agree.";
  return ["Keep judging", wanting ? `${estimate} ${loose}` : estimate];
}

function gauge({ reliability, enough }) {
  const [level, goal] = [el("div.level"), el("div.goal", {}, `enough: ${enough.toFixed(2)}`)];
  level.style.width = `${100 * reliability}%`;
  goal.style.left = `${100 * enough}%`;
  return el("div.gauge", { "aria-hidden": "true" }, level, goal);
}

function figures({ reliability, enough, judgments, raters, linked, images }) {
  const values = {
    Reliability: correlation(reliability && reliability < enough ? Math.min(reliability, enough - 0.01) : reliability), // So that 0.899 never reads as enough.
    Judgments: count(judgments),
    Raters: count(raters.length),
    "Images ranked": [count(linked), el("span.muted.small", {}, ` of ${count(images)}`)],
  };
  const tiles = Object.entries(values).map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value)));
  return el("dl.figures", {}, tiles);
}

function method({ random_judgments }) {
  const text = `Split-half reliability, from ${counted(random_judgments, "judgment")} of random pairs. The estimate assumes
    that raters go on as they have, and on pairs that are new to them.`;
  return el("p.muted.small.after", {}, text);
}

function ends({ top, bottom }) {
  const tile = ({ name, rank, judgments }) => {
    const link = { href: imagePage(name), title: `${name}\n${counted(judgments, "judgment")}` };
    return el("a", link, el("img", { src: thumbnail(name), alt: "" }), el("b", {}, count(rank)), " ", shortName(name));
  };
  return [
    [el("h2", {}, "Highest"), el("div.strip", {}, top.map(tile))],
    [el("h2", {}, "Lowest"), el("div.strip", {}, bottom.map(tile))],
    el("p.muted.small.after", {}, "Ranked by Bradley-Terry, on all pairs."),
  ];
}

function raters(all) {
  const figure = (value, number, noun) =>
    el("td.number", {}, correlation(value), el("span.muted.small", {}, ` ${counted(number, noun)}`));
  const row = (rater) => {
    const flag = rater.left_out ? "left out" : rater.flagged && "inconsistent";
    const name = el("td", {}, rater.name, " ", flag && el("span.chip.warn", {}, flag));
    const agreement = figure(rater.agreement, rater.shared_pairs, "pair");
    return el("tr", {}, name, el("td.number", {}, count(rater.judgments)), figure(rater.self_consistency, rater.repeats, "repeat"), agreement);
  };
  const head = el("tr", {}, el("th", {}, "Rater"), ["Judgments", "With self", "With others"].map((name) => el("th.number", {}, name)));
  const rows = all.toSorted((one, other) => other.judgments - one.judgments).map(row);
  const key = `Correlations with the rater's own earlier verdicts, and with the others' on the same pairs. Under 0.5 on ten
    repeats or more is inconsistent. Such raters count until you run `;
  return [
    el("h2", {}, "Raters"),
    el("div.scroll", {}, el("table", {}, el("thead", {}, head), el("tbody", {}, rows))),
    el("p.muted.small.after", {}, key, el("code", {}, "ontolens rate COLL --min-consistency 0.5"), "."),
  ];
}
