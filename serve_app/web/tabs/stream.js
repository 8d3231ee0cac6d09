// The Stream tab: the whole text at once, played as it is made.

import { speechFields, supports } from "../options.js";
import { beginPlayback } from "../playback-panel.js";
import { byId } from "../dom.js";
import { speechSnippets } from "../snippets.js";
import { Utterance } from "../utterance.js";

export const labels = () => ["Speak", "Stop"];
export const text = () => byId("stream-text").value;

/** The snippets use HTTP, which is simpler for a program that has all of its text. */
export const snippets = () =>
  speechSnippets({ input: text(), ...speechFields(), response_format: "wav" });

export function run(event) {
  const options = { timed: supports("timings") };
  // Split by sentence as HTTP does, so that this matches the copied code and the benchmark.
  const fields = { ...speechFields(), split_granularity: "sentence" };
  new Utterance(beginPlayback("", event), fields, options).write(text()).finish();
}
