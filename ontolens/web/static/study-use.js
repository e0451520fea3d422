// What comes after judging: predicting the other images' scores, and browsing by them.

import { $, Refusal, address, api, el, fill } from "./base.js";

const button = $("#predict");
const highestFirst = (sort) => address("/", { sort, descending: "true" });

export function showUses({ outline, scores_behind }) {
  const { judgments, read_only, is_predicted, score_property, estimate_property } = outline;
  $("#use").hidden = !judgments;
  if (!button.disabled) fill(button, is_predicted ? "Predict again" : "Predict for every image");
  button.hidden = read_only;
  button.classList.toggle("primary", !is_predicted);
  $("#by-score").href = highestFirst(score_property);
  $("#by-score").hidden &&= scores_behind; // The first scores may not be stored yet.
  $("#by-estimate").href = highestFirst(estimate_property);
  $("#by-estimate").hidden = $("#map-hint").hidden = !is_predicted;
  fill($("#map-hint code"), `ontolens map COLL ${estimate_property} map.png`);
}

/** `path` is the study's in the API. `done` is called after each attempt. */
export function onPredict(path, done) {
  button.addEventListener("click", async () => {
    fill(button, "Predicting…").disabled = true;
    try {
      const { summary, failed } = await api(`${path}/prediction`, { method: "POST" });
      fill($("#predicted"), summary.map((line) => el("div", {}, line)), failed.map((line) => el("p.note", {}, line)));
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      fill($("#predicted"), el("p.error", {}, refusal.message));
    } finally {
      button.disabled = $("#predicted").hidden = false;
    }
    await done();
  });
}
