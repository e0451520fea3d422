// Votes and undos wait here, in the browser's storage, and are sent in order until the server acknowledges each.

import { toast } from "./base.js";
import { ask, pause, reason } from "./judge-link.js";

const FINAL_REFUSALS = [409, 410, 422]; // Sending these again could not help.

export class Outbox {
  /** Why the first in line has not gone through, if it has failed. */
  trouble = "";
  #key;
  #onchange;
  #unkept = null; // Stands in for the storage where that is full or turned off.
  #sending = null;

  constructor(series, onchange) {
    this.#key = `outbox ${series}`;
    this.#onchange = onchange;
    addEventListener("storage", onchange);
  }

  /** Read anew each time, since the study's other tabs share them. */
  get letters() {
    try {
      return this.#unkept ?? JSON.parse(localStorage.getItem(this.#key)) ?? [];
    } catch {
      return [];
    }
  }

  set letters(letters) {
    try {
      if (!this.#unkept) localStorage.setItem(this.#key, JSON.stringify(letters));
      else this.#unkept = letters;
    } catch {
      this.#unkept = letters;
    }
    this.#onchange();
  }

  get survivesReload() {
    return !this.#unkept;
  }

  post(path, body) {
    this.letters = [...this.letters, { path, body }];
    this.flush();
  }

  /** Resolves once nothing is left to send. */
  flush() {
    return (this.#sending ??= this.#sendAll().finally(() => (this.#sending = null)));
  }

  async #sendAll() {
    for (let letter; (letter = this.letters[0]); ) {
      try {
        await ask(letter.path, letter.body);
      } catch (error) {
        if (!FINAL_REFUSALS.includes(error.status)) {
          this.trouble = reason(error);
          this.#onchange();
          await pause();
          continue;
        }
        toast(`A judgment was not stored. ${error.message}`, true);
      }
      this.trouble = "";
      this.letters = this.letters.filter((each) => JSON.stringify(each) !== JSON.stringify(letter));
    }
  }
}
