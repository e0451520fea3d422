// A numeric facet: a histogram, a slider with two handles, and a box for each end.
import { el, shown } from "./base.js";
import { setSpan, spanOf } from "./view.js";

export function rangeFacet({ label: name, term, range, histogram, is_whole }) {
  const digits = Math.max(is_whole ? 0 : -20, Math.floor(Math.log10(range[1] - range[0] || 1)) - 2);
  const step = Number(`1e${digits}`);
  const tidy = (number) => Number(number.toPrecision(14));
  const [min, max] = [tidy(Math.floor(range[0] / step) * step), tidy(Math.ceil(range[1] / step) * step)];
  const ends = spanOf(term);
  const sides = ["least", "most"];

  // Rounded for reading, the ends of a survey's longitudes would be one number.
  const shownEnd = (side) => (Math.abs(shown(range[side]) - range[side]) > step ? [min, max][side] : shown(range[side]));

  const tallest = Math.max(1, ...histogram);
  const bars = histogram.map((images) => {
    const bar = el("i", { title: images.toLocaleString("en") });
    bar.style.height = images ? `${Math.max(5, (100 * images) / tallest)}%` : 0;
    return bar;
  });
  const shade = () => {
    const [least, most] = boxes.map((box, side) => (box.value === "" ? range[side] : Number(box.value)));
    const width = (range[1] - range[0]) / bars.length;
    bars.forEach((bar, n) => bar.classList.toggle("out", range[0] + (n + 1) * width < least || range[0] + n * width > most));
  };
  const apply = () => setSpan(term, ...boxes.map((box) => (box.value === "" ? "" : Number(box.value))));

  const boxes = sides.map((side, n) =>
    el("input", {
      type: "number", step: "any", value: ends[n], placeholder: shownEnd(n), onchange: apply,
      "aria-label": `${name}, ${side}`, "data-key": `${term} ${side}`,
    }),
  );
  const handles = sides.map((side, n) =>
    el("input", {
      type: "range", min, max, step, value: ends[n] || [min, max][n], onchange: apply,
      "aria-label": `${name}, ${side}, slider`, "data-key": `${term} ${side} slider`,
      oninput({ target }) {
        target.value = (n ? Math.max : Math.min)(target.valueAsNumber, handles[1 - n].valueAsNumber);
        boxes[n].value = target.valueAsNumber === [min, max][n] ? "" : target.value;
        shade();
      },
    }),
  );
  handles[0].classList.toggle("above", handles[0].valueAsNumber > (min + max) / 2); // Or it could get stuck under the other.
  shade();
  return el("div.range", {}, el("div.bars", {}, bars), el("div.handles", {}, handles), el("div.ends", {}, boxes[0], "to", boxes[1]));
}
