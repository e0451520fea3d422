// A rater's pairs: the one on show, those loaded ahead of it, and those that can still be undone.

import { el } from "./base.js";
import { ask, pause, reason } from "./judge-link.js";

const HELD = 3;
const MOST_UNDONE = 20;
const MOST_WAITING = 50; // As many tickets as the server takes at once.
const QUIET_SKIPS = 10;

export class Deck {
  pairs = [];
  behind = [];
  /** The rater's count of judgments, once the server has told it. */
  judged = null;
  trouble = "";
  #outbox;
  #onchange;
  #isFilling = false;

  constructor(rater, outbox, onchange) {
    this.rater = rater;
    this.#outbox = outbox;
    this.#onchange = onchange;
  }

  judge(winner) {
    const pair = this.pairs.shift();
    this.judged += 1;
    this.behind.push(pair);
    if (this.behind.length > MOST_UNDONE) this.behind.shift().pictures.forEach(({ src }) => URL.revokeObjectURL(src));
    this.#outbox.post("votes", { ticket: pair.ticket, attempt: pair.attempt, rater: this.rater, winner });
    this.fill();
  }

  undo() {
    const pair = this.behind.pop();
    this.judged -= 1;
    this.pairs.unshift(pair);
    this.#outbox.post("undo", { ticket: pair.ticket, attempt: pair.attempt++ });
  }

  /** One draw at a time, so that each knows of those before it. */
  async fill() {
    if (this.#isFilling) return;
    this.#isFilling = true;
    for (let skips = 0; this.pairs.length < HELD; ) {
      try {
        const pair = await this.#draw();
        this.pairs.push(pair);
        [this.trouble, skips] = ["", 0];
        this.#onchange();
      } catch (error) {
        const isUnshowable = error.status === 410 || error.name === "EncodingError";
        if (isUnshowable && ++skips <= QUIET_SKIPS) continue;
        this.trouble = isUnshowable ? "Many of this study's images cannot be shown. Please tell its owner." : reason(error);
        this.#onchange();
        await pause();
      }
    }
    this.#isFilling = false;
  }

  async #draw() {
    const unsent = this.#outbox.letters.map(({ body }) => body).filter(({ rater }) => rater === this.rater);
    const waiting = [...new Set([...unsent, ...this.pairs].map(({ ticket }) => ticket))].slice(-MOST_WAITING);
    const { ticket, judged } = await (await ask("pairs", { rater: this.rater, waiting })).json();
    this.judged ??= judged;
    const blobs = await Promise.all(["left", "right"].map(async (side) => (await ask(`pairs/${ticket}/${side}`)).blob()));
    return { ticket, attempt: 0, pictures: await Promise.all(blobs.map(decoded)) };
  }
}

async function decoded(blob, side) {
  const picture = el("img", { src: URL.createObjectURL(blob), alt: side ? "Right image" : "Left image", draggable: "false" });
  await picture.decode();
  return picture;
}
