// One utterance, from the click to its last sample: its text, its audio and its figures.
// Times are seconds since the click, and a figure is null until it is known.

import { wavOf } from "./files.js";
import { RATE, Track, decode } from "./player.js";

/** -40 dBFS, as in the benchmark, so that leading silence does not count as playback. */
const AUDIBLE = 0.01;

export class Playback {
  /** It changes to `playing`, and ends as `done`, `stopped` or `failed`. */
  state = "waiting";
  error = null;
  /** The words, or else the sentences: `from` in seconds of audio, `start` and `end` in code points. */
  spans = [];
  /** Each has `arrived`, `due`, `offset`, `length`, and `stall`, the seconds of gap before it. */
  chunks = [];
  firstByte = null;
  firstPlayback = null;
  underruns = 0;
  heard = 0;
  elapsed = 0;

  #track = new Track(() => this.#endIfDone());
  #ending = new AbortController();
  #isComplete = false;
  #audibleFrame = null;
  #file = null;
  #beganMs;
  #onChange;

  constructor(text, beganMs, onChange) {
    this.text = text;
    this.#beganMs = beganMs;
    this.#onChange = onChange;
  }

  /** Aborted when the playback ends, in whatever way. */
  get signal() {
    return this.#ending.signal;
  }

  get duration() {
    return this.#track.length / RATE;
  }

  get rtf() {
    return this.chunks.length ? this.chunks.at(-1).arrived / this.duration : null;
  }

  get hasAudio() {
    return Boolean(this.#file || this.chunks.length);
  }

  file() {
    return this.#file ?? wavOf(this.#track.pieces.map((piece) => piece.buffer));
  }

  addText(text) {
    this.text += text;
    this.#onChange();
  }

  noteFirstByte() {
    this.firstByte ??= this.#now();
  }

  /** `mayBeLate` excuses a gap that was spent waiting for a person to type. */
  addAudio(samples, { mayBeLate = false, arrived = this.#now() } = {}) {
    if (this.signal.aborted || !samples.length) return;
    this.firstByte ??= arrived;
    const { frame, offset, gap } = this.#track.add(samples);
    const stall = mayBeLate ? 0 : gap / RATE;
    const due = this.#now() + this.#track.secondsUntil(frame);
    this.chunks.push({ arrived, due, offset: offset / RATE, length: samples.length / RATE, stall });
    if (stall) this.underruns += 1;
    if (this.#audibleFrame === null) {
      const index = samples.findIndex((sample) => Math.abs(sample) >= AUDIBLE);
      if (index >= 0) this.#audibleFrame = frame + index;
    }
    this.state = "playing";
    this.#onChange();
  }

  async playFile(file) {
    const arrived = this.#now();
    this.#file = file;
    this.addAudio(await decode(file), { arrived });
    this.complete();
  }

  /** Records that no more audio will come. */
  complete() {
    this.#isComplete = true;
    this.#endIfDone();
  }

  stop() {
    this.#end("stopped");
  }

  fail(error) {
    this.#end("failed", error);
  }

  readClock() {
    if (this.signal.aborted) return;
    this.elapsed = this.#now();
    this.heard = this.#track.heard();
    if (this.firstPlayback === null && this.#audibleFrame !== null) {
      // Wait until the frame has played: a clock that is still starting would give too low a time.
      const until = this.#track.secondsUntil(this.#audibleFrame);
      if (until <= 0) this.firstPlayback = this.elapsed + until;
    }
  }

  #now() {
    return (performance.now() - this.#beganMs) / 1000;
  }

  #endIfDone() {
    if (this.#isComplete && this.#track.isEmpty) this.#end("done");
  }

  #end(state, error = null) {
    if (this.signal.aborted) return;
    this.readClock();
    if (state === "done") this.heard = this.duration;
    Object.assign(this, { state, error });
    this.#track.stop();
    this.#ending.abort();
    this.#onChange();
  }
}
