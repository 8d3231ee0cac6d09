// Shows the playback's text, and highlights the part that is being spoken.

import { byId, write } from "./dom.js";

let shown = [];

export function showTranscript(playback) {
  const { text, state, span, heardEnd } = playback;
  const wanted = [text, state, span?.start, span?.end, heardEnd];
  if (wanted.every((part, index) => part === shown[index])) return;
  shown = wanted;

  let { start, end } = span ?? { start: 0, end: 0 };
  if (state === "done") start = end = text.length;
  // After an interruption, what stays dark is what was heard.
  else if (state !== "playing") start = end = heardEnd;
  write("said", text.slice(0, start));
  write("saying", text.slice(start, end));
  write("unsaid", text.slice(end));

  // `scrollIntoView` would scroll the whole page as well.
  const box = byId("transcript");
  box.scrollTop = byId("saying").offsetTop - box.clientHeight / 2;
}
