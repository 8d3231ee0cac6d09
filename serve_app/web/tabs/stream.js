// The Stream tab: the whole text at once, played as it is made.

import { speechFields, supports } from "../choice.js";
import { begin } from "../deck.js";
import { byId } from "../dom.js";
import { speechSnippets } from "../snippets.js";
import { Utterance } from "../utterance.js";

export const labels = () => ["Speak", "Stop"];
export const text = () => byId("stream-text").value;

/** Over HTTP, which is the simpler way for a program that has all of its text. */
export const snippets = () =>
  speechSnippets({ input: text(), ...speechFields(), response_format: "wav" });

export function run(event) {
  const options = { timed: supports("timings") };
  // Cut as HTTP cuts it, so that this sounds like the copied code, and compares with the benchmark.
  const fields = { ...speechFields(), split_granularity: "sentence" };
  new Utterance(begin("", event), fields, options).write(text()).finish();
}
