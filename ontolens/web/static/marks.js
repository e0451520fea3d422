// Marking hits relevant or irrelevant. An image may stand in several columns, and has one mark.
import { $, api, el } from "./base.js";

const KINDS = [[true, "Relevant", "✓"], [false, "Irrelevant", "✗"]];

export class Marks {
  /** `query` is {like} or {upload}, and `where` the filter in force. */
  constructor(query, where, marks) {
    Object.assign(this, { query, where, marks: new Map(Object.entries(marks)), saved: Promise.resolve() });
  }

  buttons(name) {
    return el("div.marks", {}, KINDS.map(([relevant, label, sign]) =>
      el("button", { class: label.toLowerCase(), title: label, "aria-label": `${label}: ${name}`, onclick: () => this.toggle(name, relevant) }, sign),
    ));
  }

  /** One after another, so that quick clicks are stored in their order. A mark shows once it is stored. */
  toggle(image, clicked) {
    const store = async () => {
      const relevant = this.marks.get(image) === clicked ? null : clicked;
      await api("/api/marks", { method: "PUT", json: { ...this.query, image, relevant, where: this.where } });
      this.marks.set(image, relevant);
      this.draw($("#results"));
    };
    this.saved = this.saved.then(store, store);
  }

  draw(within) {
    for (const column of within.querySelectorAll(".ranking")) {
      const marks = [...column.querySelectorAll(".tile")].map((tile) => {
        const mark = this.marks.get(tile.dataset.name) ?? null;
        tile.dataset.relevant = mark;
        tile.querySelectorAll(".marks button").forEach((button, n) => button.setAttribute("aria-pressed", mark === KINDS[n][0]));
        return mark;
      });
      const [relevant, irrelevant, unmarked] = [true, false, null].map((kind) => marks.filter((each) => each === kind).length);
      $(".tally", column).textContent = relevant + irrelevant ? ` · ✓ ${relevant}  ✗ ${irrelevant}  unmarked ${unmarked}` : "";
    }
  }
}
