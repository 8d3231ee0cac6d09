// Shows the playback's text, and highlights the part that is being spoken.

import { byId, write } from "./dom.js";

let shown = [];

export function showTranscript(playback) {
  const { heard, spans } = playback;
  const span = heard > 0 ? spans.findLast((s) => s.from <= heard) : undefined;
  const wanted = [playback.text, playback.state, span];
  if (wanted.every((part, index) => part === shown[index])) return;
  shown = wanted;

  // The server counts code points, where a string's own indices count an emoji as two.
  const points = Array.from(playback.text);
  let { start, end } = span ?? { start: 0, end: 0 };
  if (playback.state === "done") start = end = points.length;
  // After an interruption, what stays dark is what was heard.
  else if (playback.state !== "playing") start = end;
  write("said", points.slice(0, start).join(""));
  write("saying", points.slice(start, end).join(""));
  write("unsaid", points.slice(end).join(""));

  // `scrollIntoView` would scroll the whole page as well.
  const box = byId("transcript");
  box.scrollTop = byId("saying").offsetTop - box.clientHeight / 2;
}
