// Turns one attempt's messages into events, and checks their order and their byte counts.

import { ProtocolError, ServerError } from "./errors.js";

/** @import { SentenceStarted, SpeechEvent, Word } from "./events.js" */
/** @typedef {Record<string, any>} Message */

export class Checker {
  /**
   * The sentence whose audio is arriving.
   * @type {SentenceStarted | null}
   */
  sentence = null;
  isDone = false;
  #sentences = 0;
  #bytes = 0;
  #indexOf;

  /** @param {(offset: number) => number} indexOf Turns the server's offsets into string indices. */
  constructor(indexOf) {
    this.#indexOf = indexOf;
    /** Where the last complete sentence ends, and so where a retry begins. */
    this.finishedEnd = indexOf(0);
  }

  /**
   * @param {Message} message A binary frame is `{ type: "binary", data }`.
   * @returns {SpeechEvent[]}
   */
  read(message) {
    const { type } = message;
    if (type.startsWith("audio.")) {
      const isInOrder = (type === "audio.start") === (this.sentence === null);
      check(isInOrder && message.sentence_index === this.#sentences, `A stray ${type}.`);
    }
    switch (type) {
      case "audio.start": {
        const { sentence_text: text, format, sample_rate: sampleRate } = message;
        const span = this.#span(message);
        check(span.start >= this.finishedEnd, "A sentence came twice.");
        this.#bytes = 0;
        this.sentence = { type: "sentence", text, ...span, format, sampleRate };
        return [{ ...this.sentence }];
      }
      case "binary":
        return [this.#audio(message.data)];
      case "audio.chunk":
        if (!message.timestamps) return [this.#audio(fromBase64(message.audio_b64))];
        return [{ type: "words", words: message.timestamps.map(this.#word, this) }];
      case "audio.done": {
        check(message.total_bytes === this.#bytes, "A sentence lacks some bytes.");
        const isComplete = message.finish_reason === "complete";
        if (isComplete && this.sentence) this.finishedEnd = this.sentence.end;
        this.sentence = null;
        this.#sentences += 1;
        return [{ type: isComplete ? "sentenceDone" : "discard" }];
      }
      case "session.done": {
        const isWhole = !this.sentence && message.total_sentences === this.#sentences;
        check(isWhole, "The utterance lacks a sentence.");
        this.isDone = true;
        /** @type {Message[]} */
        const skipped = message.skipped ?? [];
        return skipped.map((part) => ({ type: "skipped", text: part.text, ...this.#span(part) }));
      }
      case "error": {
        const details = { code: message.error?.code, retryAfterS: message.retry_after_s };
        throw new ServerError(message.message, message.status, details);
      }
      default:
        return [];
    }
  }

  /**
   * @param {Uint8Array<ArrayBuffer>} data
   * @returns {SpeechEvent}
   */
  #audio(data) {
    check(this.sentence, "Audio came outside a sentence.");
    this.#bytes += data.length;
    return { type: "audio", data };
  }

  /** @param {Message} fields */
  #span(fields) {
    return { start: this.#indexOf(fields.text_start), end: this.#indexOf(fields.text_end) };
  }

  /**
   * @param {Message} fields
   * @returns {Word}
   */
  #word(fields) {
    const times = { startS: fields.start_ms / 1000, endS: fields.end_ms / 1000 };
    return { text: fields.word, ...this.#span(fields), ...times };
  }
}

/**
 * @param {unknown} condition
 * @param {string} problem
 */
function check(condition, problem) {
  if (!condition) throw new ProtocolError(problem);
}

/** @param {string} text */
function fromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}
