// Keeps an utterance's whole text as it is written, since a retry may send any of it again.

import { Condition } from "./waiting.js";

const LONE_SURROGATES = /\p{Surrogate}/gu;
const HALF_CHARACTER_AT_END = /[\ud800-\udbff]$/;

export class TextBuffer {
  text = "";
  /**
   * The index in `text` at which each token ends.
   * @type {number[]}
   */
  tokenEnds = [];
  isWhole = false;
  /**
   * What the source threw. The text ends there.
   * @type {{ error: unknown } | null}
   */
  failure = null;
  changed = new Condition();

  /**
   * @param {string | AsyncIterable<string>} source
   * @param {AbortSignal} signal Stops the reading, and closes the source.
   */
  constructor(source, signal) {
    if (typeof source === "string") {
      this.#add(source);
      this.isWhole = true;
    } else {
      this.#read(source[Symbol.asyncIterator](), signal);
    }
  }

  /**
   * Returns a function from the server's offsets, which count code points from index `origin`, to
   * string indices. Offsets come nearly in order, so it steps from the last one.
   * @param {number} origin
   * @returns {(offset: number) => number}
   */
  indexer(origin) {
    let [points, index] = [0, origin];
    /** @param {number} at */
    const width = (at) => ((this.text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);
    return (offset) => {
      for (; points < offset && index < this.text.length; points++) index += width(index);
      for (; points > offset && index > origin; points--) index -= width(index - 2);
      return index;
    };
  }

  /**
   * @param {AsyncIterator<string>} tokens
   * @param {AbortSignal} signal
   */
  async #read(tokens, signal) {
    // Nobody is left to be told of an error in the source's own cleanup.
    const close = () => Promise.resolve().then(() => tokens.return?.()).catch(() => {});
    signal.addEventListener("abort", close);
    let held = "";
    try {
      while (!signal.aborted) {
        const { done, value } = await tokens.next();
        if (done) break;
        if (typeof value !== "string") throw new TypeError("Each token must be a string.");
        // A token may end in the first half of an emoji, which cannot be sent alone.
        const token = held + value;
        held = HALF_CHARACTER_AT_END.exec(token)?.[0] ?? "";
        this.#add(token.slice(0, token.length - held.length));
      }
      signal.removeEventListener("abort", close);
    } catch (error) {
      this.failure = { error };
    }
    this.#add(held);
    this.isWhole = true;
    this.changed.notify();
  }

  /** @param {string} token */
  #add(token) {
    if (!token) return;
    this.text += token.replace(LONE_SURROGATES, "\ufffd");
    this.tokenEnds.push(this.text.length);
    this.changed.notify();
  }
}
