// The rater's page.

import { $, count, counted, fill } from "./base.js";
import { Deck } from "./judge-deck.js";
import { Outbox } from "./judge-outbox.js";

const ROUND = 50;
const LEAST_LOOK_MS = 300; // A verdict any sooner was meant for the pair before.
const SLOW_MS = 3000;
const WINNERS = { ArrowLeft: "left", ArrowDown: "same", ArrowRight: "right" };

const outbox = new Outbox($("#judge").dataset.series, showUnsent);
let deck = null;
let onShow = null;
let shownAt = 0;
let emptyAt = performance.now();

function welcome() {
  $("#welcome").hidden = false;
  $("#welcome input").focus();
}

async function start(rater) {
  history.replaceState({ rater }, ""); // So that a reload goes on, and a new tab asks.
  deck = new Deck(rater, outbox, show);
  $("#welcome").hidden = true;
  $("#booth").hidden = fill($("#leave"), `${rater} · Stop`).hidden = false;
  $("#booth").focus();
  show();
  await outbox.flush();
  deck.fill();
}

function show() {
  const pair = deck.pairs[0];
  if (pair !== onShow) {
    [onShow, shownAt] = [pair, performance.now()];
    document.querySelectorAll(".picture").forEach((frame, side) => fill(frame, pair?.pictures[side]));
  }
  fill($("#wait"), deck.trouble ? `${deck.trouble} Trying again…` : "Loading…").hidden = Boolean(pair);
  $("#undo").disabled = !deck.behind.length;
  const judged = deck.judged ?? 0;
  const goal = (Math.floor(judged / ROUND) + 1) * ROUND;
  Object.assign($("progress"), { max: ROUND, value: judged - goal + ROUND });
  fill($("#tally"), deck.judged !== null && `${count(judged)} judged · goal ${count(goal)}`);
}

function showUnsent() {
  const unsent = outbox.letters.length;
  if (!unsent) emptyAt = performance.now();
  const trouble = outbox.trouble || (performance.now() - emptyAt > SLOW_MS ? "The server is busy." : "");
  const advice = outbox.survivesReload ? "This browser keeps them, and" : "Keep this page open: it";
  const warning = `Not saved yet: ${counted(unsent, "answer")}. ${trouble} ${advice} will go on trying.`;
  if ($("#unsent").textContent !== warning) fill($("#unsent"), warning);
  $("#unsent").hidden = !(unsent && trouble);
  fill($("#saved"), unsent ? "Saving…" : "All saved");
}

function judge(winner) {
  if (!onShow || performance.now() - shownAt < LEAST_LOOK_MS) return;
  $(`button[data-winner="${winner}"]`).classList.add("picked");
  deck.judge(winner);
  show();
}

function undo() {
  if (!deck.behind.length) return;
  deck.undo();
  show();
}

addEventListener("keydown", (event) => {
  if (!deck || event.altKey) return;
  const isUndo = event.key.toLowerCase() === "z" || event.key === "Backspace";
  const winner = !(event.ctrlKey || event.metaKey) && WINNERS[event.key];
  if (isUndo || winner || (event.repeat && event.key === "Enter")) event.preventDefault();
  if (event.repeat) return;
  if (isUndo) undo();
  else if (winner) judge(winner);
});

for (const target of document.querySelectorAll("[data-winner]")) {
  target.addEventListener("click", (event) => event.detail < 2 && judge(target.dataset.winner));
  target.addEventListener("animationend", () => target.classList.remove("picked"));
}
$("#undo").addEventListener("click", undo);
$("#leave").addEventListener("click", () => {
  history.replaceState(null, "");
  location.reload();
});
$("#welcome").addEventListener("submit", (event) => {
  event.preventDefault();
  start(event.target.rater.value.trim());
});
addEventListener("beforeunload", (event) => {
  if (outbox.letters.length && (outbox.trouble || !outbox.survivesReload)) event.preventDefault();
});

setInterval(showUnsent, 1000);
showUnsent();
outbox.flush();
if (history.state?.rater) start(history.state.rater);
else welcome();
