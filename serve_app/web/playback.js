// One utterance, from the click to its last sample: its text, its audio and its figures.
// Times are seconds since the click, and a figure is null until it is known.

import { Player } from "../client/player.js";
import { RATE, decode, startAudio } from "./audio.js";
import { wavOf } from "./files.js";

const DEVICE_START_S = 3;

/** The playbacks that are using the speaker, or waiting their turn at it. */
const speaking = new Set();

/** Stops all sound, and returns whether there was any. */
export function silence() {
  const wasSpeaking = speaking.size > 0;
  for (const playback of speaking) playback.stop();
  return wasSpeaking;
}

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
  /** The index up to which the text has been heard in full. */
  heardEnd = 0;
  elapsed = 0;
  /** Whether all of the audio has arrived. */
  isWhole = false;
  isRetrying = false;
  /** The parts of the text that the voice could not say. */
  skipped = [];

  #player;
  #ending = new AbortController();
  #file = null;
  #beganMs;
  #onChange;
  #context = startAudio();
  #waitsItsTurn;

  /**
   * If the text is `typed`, a gap that was spent waiting for the next sentence is excused.
   * `after` is an earlier playback, at whose end this one starts.
   */
  constructor(text, { beganMs, typed, after, onChange = () => {} }) {
    this.text = text;
    this.#beganMs = beganMs;
    this.#onChange = onChange;
    this.#waitsItsTurn = Boolean(after);
    this.#player = new Player(this.#context, { beganMs, waitsForText: typed, after: after?.#player });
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

  /** Whether audio has long been ready, and the browser has not started a sound device for it. */
  get lacksDevice() {
    const waitedS = this.chunks.length && this.elapsed - this.chunks[0].arrived;
    return this.#context.state !== "running" && waitedS > DEVICE_START_S;
  }

  file() {
    const name = this.isWhole ? "speech.wav" : "speech-incomplete.wav";
    return this.#file ?? wavOf(this.chunks.map((chunk) => chunk.samples), RATE, name);
  }

  /** Stops any other sound, unless this playback waits its turn. */
  takeSpeaker() {
    if (!this.#waitsItsTurn) silence();
    speaking.add(this);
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
    if (event.type === "skipped") this.skipped.push(event.text);
    this.isRetrying = event.type === "retry";
    this.#onChange();
  }

  async playFile(file) {
    const arrived = this.#now();
    this.signal.throwIfAborted();
    [this.#file, this.isWhole] = [file, true];
    this.takeSpeaker();
    this.#record(arrived, this.#player.addSamples(await decode(file)));
    this.complete();
  }

  /** Records that no more audio will come. */
  complete() {
    this.isWhole = true;
    this.#onChange();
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
    ({ seconds: this.heard, end: this.heardEnd, current: this.span } = this.#player.heard());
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
    speaking.delete(this);
    this.#ending.abort();
    this.#onChange();
  }
}
