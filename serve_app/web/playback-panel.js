// The playback panel. It shows the current playback's transcript, figures and timeline.

import { byId, write } from "./dom.js";
import { showError } from "./errors.js";
import { save } from "./files.js";
import { Playback } from "./playback.js";
import { drawTimeline } from "./timeline.js";
import { showTranscript } from "./transcript.js";

/** Redraws are infrequent, to leave the cores to a server on the same machine. */
const REDRAW_MS = 50;
const ENDINGS = { done: "Done", stopped: "Stopped", failed: "Failed" };
const NO_DEVICE = "The browser is not playing sound. Check that it has a sound device, and may use it.";

let playback = null;
/** The playbacks that follow the one that is shown. */
let queue = [];
/** A playback to save once all of its audio has arrived. */
let toSave = null;
let timer = null;

/** `event` is the click or key press that starts it. Text that is `typed` waits for earlier text. */
export function beginPlayback(text, event, { typed = false, after } = {}) {
  if (!after) stop();
  showError(null);
  const onChange = () => {
    if (toSave === own && own.isWhole) download(own);
    timer ??= setTimeout(show, REDRAW_MS);
  };
  const own = new Playback(text, { beganMs: event.timeStamp, typed, after, onChange });
  own.signal.addEventListener("abort", () => {
    if (own.error) showError(own.error);
    show();
  });
  if (after) queue = [...queue.filter((each) => !each.signal.aborted), own];
  else [playback, queue] = [own, []];
  write("status", status());
  // Defer drawing, so that the request is sent first.
  setTimeout(show);
  return own;
}

export function stop() {
  for (const each of [playback, ...queue]) each?.stop();
}

function show() {
  while (playback.state === "done" && queue.length) playback = queue.shift();
  clearTimeout(timer);
  timer = playback.state === "playing" ? setTimeout(show, REDRAW_MS) : null;
  playback.readClock();
  write("status", status());
  write("playback-note", note());
  write("download", downloadLabel());
  byId("download").disabled = !playback.hasAudio;
  showTranscript(playback);
  showFigures(playback.chunks.length ? playback : null);
  // A server on the same machine needs the cores most before the first sound.
  if (playback.state !== "waiting") draw();
}

function status() {
  if (playback.signal.aborted) return ENDINGS[playback.state];
  if (playback.isRetrying) return "Waiting for the server";
  const hasRunDry = !playback.isWhole && playback.heard >= playback.duration;
  return playback.state === "waiting" || hasRunDry || playback.lacksDevice ? "Waiting" : "Playing";
}

function note() {
  if (playback.lacksDevice) return NO_DEVICE;
  return playback.skipped.length ? `This voice could not say: ${playback.skipped.join(", ")}` : "";
}

function downloadLabel() {
  if (playback.isWhole || !playback.hasAudio) return "Download";
  if (playback.signal.aborted) return "Download the incomplete audio";
  return toSave === playback ? "Will download when complete" : "Download";
}

function download(wanted) {
  toSave = wanted.isWhole || wanted.signal.aborted ? null : wanted;
  if (!toSave) save(wanted.file());
}

function showFigures(shown) {
  const ms = (seconds) => (seconds == null ? "–" : `${Math.round(seconds * 1000)} ms`);
  const buffer = shown?.state === "playing" ? shown.duration - shown.heard : 0;
  write("duration", shown ? `${shown.duration.toFixed(1)} s` : "–");
  write("first-byte", ms(shown?.firstByte));
  write("first-playback", ms(shown?.firstPlayback));
  write("rtf", shown ? shown.rtf.toFixed(2) : "–");
  write("buffer", shown ? `${buffer.toFixed(1)} s` : "–");
  write("underruns", shown ? String(shown.underruns) : "–");
  byId("underruns").classList.toggle("failure", shown?.underruns > 0);
}

const draw = () => drawTimeline(byId("timeline"), playback);

byId("download").onclick = () => {
  download(playback);
  show();
};
new ResizeObserver(draw).observe(byId("timeline"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
