// One utterance on the duplex socket: sends its text, and adds audio and words to its playback.

import { fromBase64, fromPcm } from "./files.js";
import { RATE } from "./player.js";
import { connection } from "./socket.js";

/** A person leaves longer between words than a language model does. */
const TYPING_PAUSE_MS = 1500;

export class Utterance {
  #connection = connection();
  #playback;
  #timed;
  #typed;
  #sentenceFrom = 0;

  /** `fields` are the voice and so on. It is `timed` if the voice gives word timings. */
  constructor(playback, fields, { timed, typed = false }) {
    [this.#playback, this.#timed, this.#typed] = [playback, timed, typed];
    this.#connection.listener = this;
    this.#connection.send("session.config", {
      ...fields,
      response_format: "pcm",
      sample_rate: RATE,
      stream_audio: true,
      word_timestamps: timed,
      flush_after_ms: typed ? TYPING_PAUSE_MS : null,
      // A cache hit's figures would say nothing about synthesis.
      cache: false,
    });
    playback.signal.addEventListener("abort", () => this.#end());
  }

  write(text) {
    this.#connection.send("input.text", { text });
    this.#playback.addText(text);
    return this;
  }

  finish() {
    this.#connection.send("input.done");
  }

  onMessage(message) {
    const playback = this.#playback;
    switch (message.type) {
      case "audio.start":
        this.#sentenceFrom = playback.duration;
        if (!this.#timed) this.#mark(message, 0);
        break;
      case "audio.chunk":
        for (const word of message.timestamps ?? []) this.#mark(word, word.start_ms / 1000);
        this.#play(fromBase64(message.audio_b64).buffer);
        break;
      case "binary":
        this.#play(message.data);
        break;
      case "session.done":
        this.#connection.listener = null;
        if (playback.hasAudio) playback.complete();
        else playback.fail(new Error("The text has nothing to say."));
        break;
      case "error":
        playback.fail(new Error(message.message));
        break;
    }
  }

  onLoss(error) {
    this.#playback.fail(error);
  }

  #mark({ text_start: start, text_end: end }, seconds) {
    this.#playback.spans.push({ from: this.#sentenceFrom + seconds, start, end });
  }

  #play(pcm) {
    const opensSentence = this.#playback.duration === this.#sentenceFrom;
    this.#playback.addAudio(fromPcm(pcm), { mayBeLate: this.#typed && opensSentence });
  }

  #end() {
    const { firstPlayback, underruns, hasAudio } = this.#playback;
    if (this.#connection.listener === this) this.#connection.cancel();
    if (!hasAudio) return;
    // The time that a person takes to type does not belong in the server's metrics.
    const ms = this.#typed || firstPlayback === null ? null : firstPlayback * 1000;
    this.#connection.send("playback.report", { first_playback_ms: ms, underruns });
  }
}
