// The playback panel. It holds one take at a time, and shows it as it plays.

import { byId, showError, write } from "./dom.js";
import { save } from "./files.js";
import { wake } from "./player.js";
import { Take } from "./take.js";
import { drawTimeline } from "./timeline.js";
import { showTranscript } from "./transcript.js";

/** Seldom enough to leave the cores to a server on the same machine. */
const REDRAW_MS = 50;
const STATES = {
  waiting: "Waiting",
  playing: "Playing",
  done: "Done",
  stopped: "Stopped",
  failed: "Failed",
};

let take = null;
let isMeasured = true;
let timer = null;

/** `event` is the click or key that asked for it. Audio already at hand is not `measured`. */
export function begin(text, event, { measured = true } = {}) {
  stop();
  wake();
  showError(null);
  const own = new Take(text, event.timeStamp, () => (timer ??= setTimeout(show, REDRAW_MS)));
  own.signal.addEventListener("abort", () => {
    if (own.error) showError(own.error);
    show();
  });
  [take, isMeasured] = [own, measured];
  // Not at once, so that the request leaves first.
  queueMicrotask(show);
  return own;
}

export const stop = () => take?.stop();

function show() {
  clearTimeout(timer);
  timer = take.state === "playing" ? setTimeout(show, REDRAW_MS) : null;
  take.readClock();
  write("status", STATES[take.state]);
  byId("download").disabled = !take.hasAudio;
  showTranscript(take);
  showFigures(isMeasured && take.chunks.length ? take : null);
  // A server on the same machine needs the cores most before the first sound.
  if (take.state !== "waiting") draw();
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

const draw = () => drawTimeline(byId("timeline"), isMeasured ? take : null);

byId("download").onclick = () => save(take.file());
new ResizeObserver(draw).observe(byId("timeline"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
