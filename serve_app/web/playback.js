// One utterance, from the click to its last sample: its text, its audio and its figures.
// Times are seconds since the click, and a figure is null until it is known.

import { Player } from "../client/player.js";
import { RATE, decode, startAudio } from "./audio.js";
import { wavOf } from "./files.js";

export class Playback {
  /** It changes to `playing`, and ends as `done`, `stopped` or `failed`. */
  state = "waiting";
  error = null;
  /** The word, or else the sentence, that began last: its `start` and `end` in the text. */
  span = null;
  /** Each has `samples`, `arrived`, `due`, `offset`, `length`, and `stall`, the gap before it. */
  chunks = [];
  firstByte = null;
  heard = 0;
  elapsed = 0;

  #player;
  #ending = new AbortController();
  #file = null;
  #beganMs;
  #onChange;

  /** If the text is `typed`, a gap that was spent waiting for the next sentence is excused. */
  constructor(text, { beganMs, typed, onChange }) {
    this.text = text;
    this.#beganMs = beganMs;
    this.#onChange = onChange;
    this.#player = new Player(startAudio(), { beganMs, waitsForText: typed });
  }

  /** Aborted when the playback ends, in whatever way. */
  get signal() {
    return this.#ending.signal;
  }

  get duration() {
    return this.#player.durationS;
  }

  get firstPlayback() {
    return this.#player.firstPlaybackS;
  }

  get underruns() {
    return this.#player.underruns;
  }

  get rtf() {
    return this.chunks.length ? this.chunks.at(-1).arrived / this.duration : null;
  }

  get hasAudio() {
    return Boolean(this.#file || this.chunks.length);
  }

  file() {
    return this.#file ?? wavOf(this.chunks.map((chunk) => chunk.samples), RATE);
  }

  addText(text) {
    this.text += text;
    this.#onChange();
  }

  noteFirstByte() {
    this.firstByte ??= this.#now();
  }

  /** Takes an event of the client's `speak`. */
  addEvent(event) {
    this.#record(this.#now(), this.#player.add(event));
    if (event.type === "discard") this.#forgetDropped();
  }

  async playFile(file) {
    const arrived = this.#now();
    this.#file = file;
    this.#record(arrived, this.#player.addSamples(await decode(file)));
    this.complete();
  }

  /** Records that no more audio will come. */
  complete() {
    this.#player.finish().then(() => this.#end("done"));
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
    ({ seconds: this.heard, current: this.span } = this.#player.heard());
  }

  #now() {
    return (performance.now() - this.#beganMs) / 1000;
  }

  #record(arrived, piece) {
    if (!piece) return;
    const { samples, offsetS: offset, dueInS, stallS: stall } = piece;
    const [due, length] = [this.#now() + dueInS, samples.length / RATE];
    this.chunks.push({ samples, arrived, due, offset, length, stall });
    this.firstByte ??= arrived;
    this.state = "playing";
    this.#onChange();
  }

  /** Keeps the timeline and the download to the audio that the player has kept. */
  #forgetDropped() {
    this.chunks = this.chunks.filter((chunk) => chunk.offset < this.duration);
    const last = this.chunks.at(-1);
    if (!last) return;
    last.length = this.duration - last.offset;
    last.samples = last.samples.subarray(0, Math.round(last.length * RATE));
  }

  #end(state, error = null) {
    if (this.signal.aborted) return;
    this.#player.stop();
    this.readClock();
    Object.assign(this, { state, error });
    this.#ending.abort();
    this.#onChange();
  }
}
