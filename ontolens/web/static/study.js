// A study's page, which follows the raters' work.

import { $, Refusal, api, counted, el, fill, toast } from "./base.js";
import { onSave, setFields } from "./study-form.js";
import { showProgress } from "./study-progress.js";
import { onPredict, showUses } from "./study-use.js";

const POLL_MS = 3000;
const MOST_NAMED = 5;
const path = `/api/studies/${encodeURIComponent($("main").dataset.study)}`;
let fitted = ""; // The state that the progress on show belongs to.
let hasSettings = false;

function showState({ outline, link, unshown, scores_fault }) {
  fill($("#question"), outline.question);
  const marks = { "Simulated images": outline.simulated_images, "Simulated raters": outline.simulated_raters, "Read-only": outline.read_only };
  fill($("#marks"), Object.keys(marks).map((mark) => marks[mark] && el("span.chip.warn", {}, mark)));
  $("#report").hidden = !outline.judgments;
  if ($("#link").value !== link.address) $("#link").value = link.address;
  const local = ["It works on this computer only. For raters elsewhere, start the server with ", el("code", {}, "--host 0.0.0.0"), "."];
  fill($("#reach"), link.this_computer_only ? local : "It allows judging in this study, and nothing else.");
  const names = unshown.slice(0, MOST_NAMED).join(", ") + (unshown.length > MOST_NAMED ? " and more" : "");
  const notes = [
    unshown.length && `Raters are not shown ${counted(unshown.length, "image")} with no readable file: ${names}.`,
    scores_fault && `The judgments are stored, but the scores could not be refreshed: ${scores_fault}`,
  ].filter(Boolean);
  fill($("#notes"), notes.map((note) => el("p.note", {}, note))).hidden = !notes.length;
}

function showSettings({ question, choice, random_share, repeat_share, read_only }) {
  const percent = (share) => Number((100 * share).toFixed(6));
  setFields({ question, choice, images: "same", random_share: percent(random_share), repeat_share: percent(repeat_share) });
  $("#settings").hidden = read_only;
  hasSettings = true;
}

async function update() {
  const state = await api(path);
  showState(state);
  showUses(state);
  if (!hasSettings) showSettings(state.outline);
  if (fitted === JSON.stringify(state)) return;
  showProgress(await api(`${path}/progress`));
  fitted = JSON.stringify(state);
}

async function follow() {
  const start = performance.now();
  try {
    if (!document.hidden || !fitted) await update();
    $("#trouble").hidden = true;
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    fill($("#trouble"), refusal.message).hidden = false;
  }
  setTimeout(follow, POLL_MS + performance.now() - start); // A large study is fitted less often.
}

$("#copy").addEventListener("click", async () => {
  $("#link").select();
  // Over plain HTTP from another computer, there is no navigator.clipboard.
  const copied = await navigator.clipboard?.writeText($("#link").value).then(() => true, () => false);
  toast(copied || document.execCommand("copy") ? "The link is copied." : "The link is selected. Copy it with Ctrl-C.");
});

onSave(async (settings) => {
  showSettings(await api(path, { method: "PATCH", json: settings }));
  toast("The settings are saved.");
  fitted = "";
  await update();
});

onPredict(path, update);
follow();
