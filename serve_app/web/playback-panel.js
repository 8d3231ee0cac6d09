// The playback panel. It shows the current playback's transcript, figures and timeline.

import { byId, showError, write } from "./dom.js";
import { save } from "./files.js";
import { Playback } from "./playback.js";
import { drawTimeline } from "./timeline.js";
import { showTranscript } from "./transcript.js";

/** Redraws are infrequent, to leave the cores to a server on the same machine. */
const REDRAW_MS = 50;
const STATES = {
  waiting: "Waiting",
  playing: "Playing",
  done: "Done",
  stopped: "Stopped",
  failed: "Failed",
};

let playback = null;
let isMeasured = true;
let timer = null;

/** `event` is the click or key press that starts it. Audio fetched earlier is not `measured`. */
export function beginPlayback(text, event, { measured = true, typed = false } = {}) {
  stop();
  showError(null);
  const onChange = () => (timer ??= setTimeout(show, REDRAW_MS));
  const own = new Playback(text, { beganMs: event.timeStamp, typed, onChange });
  own.signal.addEventListener("abort", () => {
    if (own.error) showError(own.error);
    show();
  });
  [playback, isMeasured] = [own, measured];
  write("status", STATES[own.state]);
  // Defer drawing, so that the request is sent first.
  setTimeout(show);
  return own;
}

export const stop = () => playback?.stop();

function show() {
  clearTimeout(timer);
  timer = playback.state === "playing" ? setTimeout(show, REDRAW_MS) : null;
  playback.readClock();
  write("status", STATES[playback.state]);
  byId("download").disabled = !playback.hasAudio;
  showTranscript(playback);
  showFigures(isMeasured && playback.chunks.length ? playback : null);
  // A server on the same machine needs the cores most before the first sound.
  if (playback.state !== "waiting") draw();
}

function showFigures(shown) {
  const ms = (seconds) => (seconds == null ? "–" : `${Math.round(seconds * 1000)} ms`);
  const buffer = shown?.state === "playing" ? shown.duration - shown.heard : 0;
  write("first-byte", ms(shown?.firstByte));
  write("first-playback", ms(shown?.firstPlayback));
  write("rtf", shown ? shown.rtf.toFixed(2) : "–");
  write("buffer", shown ? `${buffer.toFixed(1)} s` : "–");
  write("underruns", shown ? String(shown.underruns) : "–");
  byId("underruns").classList.toggle("failure", shown?.underruns > 0);
}

const draw = () => drawTimeline(byId("timeline"), isMeasured ? playback : null);

byId("download").onclick = () => save(playback.file());
new ResizeObserver(draw).observe(byId("timeline"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
