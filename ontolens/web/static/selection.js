// Ticking images in a grid, and annotating them together.
import { $, count, counted, el, fill } from "./base.js";
import { editDialog, storeEdit } from "./editor.js";
import { current, filterOf } from "./view.js";

const ticked = new Set();
let passing = 0; // How many images pass the filter, where the grid shows them all.
let isAll = false;
let last = null;

export function clearSelection() {
  ticked.clear();
  [isAll, last] = [false, null];
  draw();
}

export function offerAll(images) {
  passing = images;
  draw();
}

export function tickBox(name) {
  const onclick = ({ shiftKey }) => {
    const boxes = [...document.querySelectorAll(".tile .tick")];
    if (isAll) for (const each of boxes) ticked.add(each.value);
    const ends = [boxes.indexOf(box), boxes.indexOf(shiftKey && boxes.includes(last) ? last : box)];
    for (const each of boxes.slice(Math.min(...ends), Math.max(...ends) + 1)) ticked[box.checked ? "add" : "delete"](each.value);
    [isAll, last] = [false, box];
    draw();
  };
  const box = el("input.tick", { type: "checkbox", value: name, checked: isAll || ticked.has(name), "aria-label": `Select ${name}`, onclick });
  return box;
}

function annotate() {
  const [images, filter] = isAll ? ["filtered", filterOf(current())] : [[...ticked], {}];
  editDialog({
    title: `Annotate ${counted(isAll ? passing : ticked.size, "image")}`,
    async save(values) {
      await storeEdit(images, values, filter);
      clearSelection();
    },
  });
}

function draw() {
  for (const box of document.querySelectorAll(".tile .tick")) box.checked = isAll || ticked.has(box.value);
  const size = isAll ? passing : ticked.size;
  document.body.classList.toggle("selecting", size > 0);
  const selectAll = () => {
    isAll = true;
    draw();
  };
  fill(
    $("#selection"),
    el("b", {}, `${count(size)} selected`),
    size < passing && el("button", { onclick: selectAll }, `Select all ${count(passing)}`),
    el("button.primary", { onclick: annotate }, "Annotate…"),
    el("button", { onclick: clearSelection }, "Clear"),
  ).hidden = !size;
}
