// The query editor: a transparent textarea over a coloured copy of its text.

import { el, fill } from "./base.js";

const MOST_COLOURED = 20000;
const MOST_NUMBERED_LINES = 2000;
const TOKEN = new RegExp(
  [
    /(?<comment>#.*)/,
    /(?<string>"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?)/,
    /(?<variable>[?$][\p{L}\d_]+)/u,
    /(?<name><[^\s<>"?]*>|[\p{L}\d_-]{0,64}:[\p{L}\d_%-]*)/u,
    /(?<numeral>\d[\d.]*)/,
    /(?<keyword>[\p{L}\d_]+)/u,
    /./,
  ].map((each) => each.source).join("|"),
  "gsu",
);

function coloured(line) {
  return [...line.matchAll(TOKEN)].map(({ 0: text, groups }) => {
    const kind = Object.keys(groups).find((each) => groups[each]);
    return kind ? el(`span.${kind}`, {}, text) : text;
  });
}

export class Editor {
  constructor(area, painted) {
    this.area = area;
    this.painted = painted;
    area.addEventListener("input", () => this.paint());
    area.addEventListener("scroll", () => (area.scrollTop = 0));
  }

  get text() {
    return this.area.value;
  }

  set text(text) {
    this.area.value = text;
    this.paint();
  }

  paint() {
    const lines = this.text.split("\n");
    const rest = lines.splice(MOST_NUMBERED_LINES);
    if (rest.length) lines.push(rest.join("\n"));
    fill(this.painted, lines.map((line) => el("div", {}, this.text.length > MOST_COLOURED ? line : coloured(line))));
  }

  /** Both count from 1, and the column in code points. */
  pointAt(line, column) {
    const lines = this.text.split("\n", line);
    const before = [...lines.slice(0, -1), [...lines.at(-1)].slice(0, column - 1).join("")].join("\n").length;
    const word = this.text.slice(before).match(/^\S*/)[0];
    this.area.focus({ preventScroll: true });
    this.area.setSelectionRange(before, before + word.length);
    this.painted.children[line - 1]?.classList.add("faulty");
    this.painted.children[line - 1]?.scrollIntoView({ block: "nearest" });
  }
}
