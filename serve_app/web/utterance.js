// One utterance on the duplex socket: text goes out, and audio and words come into its take.

import { fromBase64, fromPcm } from "./files.js";
import { RATE } from "./player.js";
import { connection } from "./socket.js";

/** A person leaves longer between words than a language model does. */
const TYPING_PAUSE_MS = 1500;

export class Utterance {
  #link = connection();
  #take;
  #timed;
  #typed;
  #sentenceFrom = 0;

  /** `fields` are the voice and so on. It is `timed` if the voice gives word timings. */
  constructor(take, fields, { timed, typed = false }) {
    [this.#take, this.#timed, this.#typed] = [take, timed, typed];
    this.#link.listener = this;
    this.#link.send("session.config", {
      ...fields,
      response_format: "pcm",
      sample_rate: RATE,
      stream_audio: true,
      word_timestamps: timed,
      flush_after_ms: typed ? TYPING_PAUSE_MS : null,
      // The figures of a replay would say nothing about the server.
      cache: false,
    });
    take.signal.addEventListener("abort", () => this.#end());
  }

  write(text) {
    this.#link.send("input.text", { text });
    this.#take.addText(text);
    return this;
  }

  finish() {
    this.#link.send("input.done");
  }

  onMessage(message) {
    const take = this.#take;
    switch (message.type) {
      case "audio.start":
        this.#sentenceFrom = take.duration;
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
        this.#link.listener = null;
        if (take.hasAudio) take.complete();
        else take.fail(new Error("The text has nothing to say."));
        break;
      case "error":
        take.fail(new Error(message.message));
        break;
    }
  }

  onLoss(error) {
    this.#take.fail(error);
  }

  #mark({ text_start: start, text_end: end }, seconds) {
    this.#take.spans.push({ from: this.#sentenceFrom + seconds, start, end });
  }

  #play(pcm) {
    const opensSentence = this.#take.duration === this.#sentenceFrom;
    this.#take.addAudio(fromPcm(pcm), { mayBeLate: this.#typed && opensSentence });
  }

  #end() {
    const { firstPlayback, underruns, hasAudio } = this.#take;
    if (this.#link.listener === this) this.#link.cancel();
    if (!hasAudio) return;
    // The time that a person takes to type does not belong in the server's metrics.
    const ms = this.#typed || firstPlayback === null ? null : firstPlayback * 1000;
    this.#link.send("playback.report", { first_playback_ms: ms, underruns });
  }
}
