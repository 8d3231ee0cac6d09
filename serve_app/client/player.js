// Gapless playback. Each piece starts on the exact frame of the audio clock where the last ends.
// A `frame` counts on that clock, and an `offset` counts samples of the utterance's audio.

/** @import { SpeechEvent, Word } from "./events.js" */

/**
 * Audio that has been scheduled.
 * @typedef {object} Piece
 * @property {Float32Array<ArrayBuffer>} samples
 * @property {number} offsetS Its place in the utterance's audio.
 * @property {number} dueInS How long from now until it plays.
 * @property {number} stallS The silence before it, if it came late and caused an underrun.
 */

/**
 * @typedef {object} Heard
 * @property {number} seconds How much of the audio has come out of the speaker.
 * @property {number} end `text.slice(0, end)` has been heard in full: to a word if there are word
 *   timings, and otherwise to a sentence.
 * @property {Word[]} words The words that have been heard in full.
 * @property {{ start: number, end: number } | null} current The word that began last, or without
 *   word timings the sentence.
 */

/**
 * @typedef {object} PlayerOptions
 * @property {AudioNode} [destination] By default, the context's.
 * @property {Player} [after] An earlier utterance's player. This one starts where that one ends.
 * @property {number} [beganMs] The `performance.now()` from which `firstPlaybackS` counts.
 * @property {boolean} [waitsForText] If true, a gap between sentences is not an underrun.
 */

/**
 * A word or a sentence, with its place in the text, and in seconds of the utterance's audio.
 * @typedef {{ start: number, end: number, fromS: number, toS: number, word?: Word }} Mark
 */

/** The audio thread works ahead in blocks, so a piece scheduled any sooner would start late. */
const LEAD_S = 0.02;
const BLOCK_FRAMES = 128;
/** The longer lead after an underrun, since a stream that had one is likely to have more. */
const RECOVERY_S = 0.1;
/** -40 dBFS, as in the benchmark, so that leading silence does not count as playback. */
const AUDIBLE = 0.01;
const FULL_SCALE = 32768;
/** Reading `outputLatency` sometimes freezes the page for good in Firefox 153 with PulseAudio. */
const IS_FIREFOX = /\bFirefox\//.test(globalThis.navigator?.userAgent ?? "");

/** Plays one utterance. */
export class Player {
  /** How often the audio ran out before more came. */
  underruns = 0;
  #context;
  #rate;
  #options;
  #beganMs;
  /** @type {{ frame: number, offset: number, length: number }[]} */
  #pieces = [];
  /**
   * Those that have yet to end, each with its offset.
   * @type {Map<AudioBufferSourceNode, number>}
   */
  #sources = new Map();
  /** @type {Mark[]} */
  #marks = [];
  /** @type {Mark | null} */
  #sentence = null;
  #sentenceOffset = 0;
  /** @type {number | null} */
  #audibleFrame = null;
  /** @type {number | null} */
  #firstPlaybackS = null;
  /**
   * The offset at which playback ended.
   * @type {number | null}
   */
  #endedAt = null;
  /** @type {(() => void)[]} */
  #finishers = [];

  /**
   * @param {BaseAudioContext} context It must run at the audio's own sample rate, by default
   *   24,000, because pieces that are resampled one by one click at the joins.
   * @param {PlayerOptions} [options]
   */
  constructor(context, options = {}) {
    this.#context = context;
    this.#rate = context.sampleRate;
    this.#options = { ...options };
    this.#beganMs = options.beganMs ?? performance.now();
  }

  /** The length of the audio so far, played or not. */
  get durationS() {
    return this.#length / this.#rate;
  }

  /** Seconds from `beganMs` until the first audible sample was due. It is null until then. */
  get firstPlaybackS() {
    if (this.#endedAt === null) this.#noteFirstPlayback();
    return this.#firstPlaybackS;
  }

  /**
   * Takes each event of `Client.speak`.
   * @param {SpeechEvent} event
   * @returns {Piece | null} What was scheduled, if the event had audio.
   */
  add(event) {
    if (this.#endedAt !== null) return null;
    switch (event.type) {
      case "sentence":
        if (event.format !== "pcm" || event.sampleRate !== this.#rate) {
          const given = `${event.format} at ${event.sampleRate} Hz`;
          throw new RangeError(`The player needs pcm at ${this.#rate} Hz, but got ${given}.`);
        }
        this.#sentenceOffset = this.#length;
        this.#sentence = { start: event.start, end: event.end, fromS: this.durationS, toS: Infinity };
        this.#marks.push(this.#sentence);
        break;
      case "words":
        this.#addWords(event.words);
        break;
      case "audio":
        return this.addSamples(fromPcm(event.data));
      case "sentenceDone":
        this.#endSentence();
        break;
      case "discard":
        this.#dropSentence();
        break;
    }
    return null;
  }

  /**
   * Schedules samples at the context's rate, such as those of a decoded file.
   * @param {Float32Array<ArrayBuffer>} samples
   * @returns {Piece | null} Null if there are none, or playback has ended.
   */
  addSamples(samples) {
    if (this.#endedAt !== null || !samples.length) return null;
    const [context, rate, offset] = [this.#context, this.#rate, this.#length];
    const buffer = context.createBuffer(1, samples.length, rate);
    buffer.copyToChannel(samples, 0);
    const source = context.createBufferSource();
    source.buffer = buffer;
    source.connect(this.#options.destination ?? context.destination);
    source.onended = () => {
      source.disconnect();
      if (this.#sources.delete(source)) this.#endIfFinished();
    };
    const { frame, gap } = this.#place();
    source.start(frame / rate);
    this.#sources.set(source, offset);
    this.#pieces.push({ frame, offset, length: samples.length });

    const isExcused = this.#options.waitsForText && offset === this.#sentenceOffset;
    const stallS = isExcused ? 0 : gap / rate;
    if (stallS) this.underruns += 1;
    if (this.#audibleFrame === null) {
      const index = samples.findIndex((sample) => Math.abs(sample) >= AUDIBLE);
      if (index >= 0) this.#audibleFrame = frame + index;
    }
    return { samples, offsetS: offset / rate, dueInS: frame / rate - context.currentTime, stallS };
  }

  /**
   * What has come out of the speaker. Once playback has ended, this no longer changes.
   * @returns {Heard}
   */
  heard() {
    const seconds = (this.#endedAt ?? this.#heardOffset()) / this.#rate;
    /** @type {Heard} */
    const heard = { seconds, end: 0, words: [], current: null };
    for (const { start, end, fromS, toS, word } of this.#marks) {
      if (fromS < seconds) heard.current = { start, end };
      if (toS > seconds) continue;
      // A sentence that was discarded and sent again repeats its first words.
      if (word && end > heard.end) heard.words.push(word);
      heard.end = Math.max(heard.end, end);
    }
    return heard;
  }

  /**
   * Says that no more audio will come. Resolves once all of it has played, or at `stop`.
   * @returns {Promise<void>}
   */
  finish() {
    return new Promise((resolve) => {
      if (this.#endedAt !== null) return resolve();
      this.#finishers.push(resolve);
      this.#endIfFinished();
    });
  }

  /**
   * Silences the player for good, as at a barge-in.
   * @returns {Heard}
   */
  stop() {
    if (this.#endedAt === null) this.#end(this.#heardOffset());
    return this.heard();
  }

  get #length() {
    const last = this.#pieces.at(-1);
    return last ? last.offset + last.length : 0;
  }

  /**
   * The frame at which this player and those before it fall silent.
   * @returns {number}
   */
  get #endFrame() {
    const last = this.#endedAt === null && this.#pieces.at(-1);
    if (last) return last.frame + last.length;
    return this.#options.after ? this.#options.after.#endFrame : 0;
  }

  /** The next piece's frame. If it is late, `gap` is the frames of silence before it. */
  #place() {
    const [now, due] = [Math.ceil(this.#context.currentTime * this.#rate), this.#endFrame];
    if (due >= now + BLOCK_FRAMES) return { frame: due, gap: 0 };
    const isFirst = !this.#pieces.length;
    const frame = now + Math.round((isFirst ? LEAD_S : RECOVERY_S) * this.#rate);
    return { frame, gap: isFirst ? 0 : frame - due };
  }

  #heardOffset() {
    const context = /** @type {AudioContext} */ (this.#context);
    const latencyS = IS_FIREFOX ? 0 : context.outputLatency || 0;
    return this.#offsetAt(context.currentTime - latencyS);
  }

  /** @param {number} timeS A time on the audio clock. */
  #offsetAt(timeS) {
    const frame = Math.round(timeS * this.#rate);
    const piece = this.#pieces.findLast((piece) => piece.frame <= frame);
    return piece ? piece.offset + Math.min(frame - piece.frame, piece.length) : 0;
  }

  /** @param {Word[]} words */
  #addWords(words) {
    const atS = this.#sentenceOffset / this.#rate;
    // A sentence with timed words is never `current`. Its mark stays last, and only adds its
    // closing punctuation to what was heard.
    if (this.#sentence && words.length) this.#sentence.fromS = Infinity;
    const sentence = this.#sentence ? this.#marks.splice(-1) : [];
    for (const word of words) {
      const { start, end, startS, endS } = word;
      this.#marks.push({ start, end, fromS: atS + startS, toS: atS + endS, word });
    }
    this.#marks.push(...sentence);
  }

  #endSentence() {
    const endS = this.durationS;
    // This ends the sentence's mark, and any word whose rounded end lies just beyond the audio.
    for (let i = this.#marks.length - 1; this.#marks[i]?.toS > endS; i--) this.#marks[i].toS = endS;
    this.#sentence = null;
  }

  /** Removes what has not been played of the current sentence. Earlier sentences play on. */
  #dropSentence() {
    const cut = Math.max(this.#sentenceOffset, this.#offsetAt(this.#context.currentTime));
    this.#silenceFrom(this.#sentenceOffset);
    this.#pieces = this.#pieces.filter((piece) => piece.offset < cut);
    const last = this.#pieces.at(-1);
    if (last) last.length = cut - last.offset;
    this.#marks = this.#marks.filter((mark) => mark.toS <= this.durationS);
    if ((this.#audibleFrame ?? 0) >= (last ? last.frame + last.length : 0)) this.#audibleFrame = null;
    this.#sentence = null;
  }

  /** @param {number} firstOffset */
  #silenceFrom(firstOffset) {
    for (const [source, offset] of this.#sources) {
      if (offset < firstOffset) continue;
      source.stop();
      this.#sources.delete(source);
    }
  }

  #noteFirstPlayback() {
    if (this.#firstPlaybackS !== null || this.#audibleFrame === null) return;
    // Wait until the frame has played: a clock that is still starting would give too low a time.
    const agoS = this.#context.currentTime - this.#audibleFrame / this.#rate;
    if (agoS >= 0) this.#firstPlaybackS = (performance.now() - this.#beganMs) / 1000 - agoS;
  }

  #endIfFinished() {
    this.#noteFirstPlayback();
    if (this.#finishers.length && !this.#sources.size) this.#end(this.#length);
  }

  /** @param {number} offset */
  #end(offset) {
    this.#noteFirstPlayback();
    this.#endedAt = offset;
    // Otherwise a long conversation's players would all be kept in memory by the last.
    if (this.#endFrame <= this.#context.currentTime * this.#rate) this.#options.after = undefined;
    this.#silenceFrom(0);
    for (const resolve of this.#finishers.splice(0)) resolve();
  }
}

/** @param {Uint8Array} bytes */
function fromPcm(bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const samples = new Float32Array(bytes.length >> 1);
  for (let i = 0; i < samples.length; i++) samples[i] = view.getInt16(2 * i, true) / FULL_SCALE;
  return samples;
}
