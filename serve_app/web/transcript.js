// The take's text, with a mark on what is being said.

import { byId, write } from "./dom.js";

let shown = [];

export function showTranscript(take) {
  const span = take.heard > 0 ? take.spans.findLast((s) => s.from <= take.heard) : undefined;
  const wanted = [take.text, take.state, span];
  if (wanted.every((part, index) => part === shown[index])) return;
  shown = wanted;

  // The server counts code points, where a string's own indices count an emoji as two.
  const points = Array.from(take.text);
  let { start, end } = span ?? { start: 0, end: 0 };
  if (take.state === "done") start = end = points.length;
  // After an interruption, what stays dark is what was heard.
  else if (take.state !== "playing") start = end;
  write("said", points.slice(0, start).join(""));
  write("saying", points.slice(start, end).join(""));
  write("unsaid", points.slice(end).join(""));

  // Not `scrollIntoView`, which would move the whole page under the reader.
  const box = byId("transcript");
  box.scrollTop = byId("saying").offsetTop - box.clientHeight / 2;
}
