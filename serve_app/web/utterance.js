// One utterance on the duplex socket: passes its text to the client, and its events to its playback.

import { RATE } from "./audio.js";
import { InputError } from "./errors.js";
import { client } from "./socket.js";

/** A person leaves longer between words than a language model does. */
const TYPING_PAUSE_MS = 1500;

export class Utterance {
  #playback;
  #unread = [];
  #isFinished = false;
  #wake = () => {};

  /** `fields` are the voice and so on. It is `timed` if the voice gives word timings. */
  constructor(playback, fields, { timed, typed = false }) {
    this.#playback = playback;
    const config = {
      ...fields,
      sample_rate: RATE,
      word_timestamps: timed,
      ...(typed && { flush_after_ms: TYPING_PAUSE_MS }),
      // A cache hit's figures would say nothing about synthesis.
      cache: false,
    };
    playback.takeSpeaker();
    this.#speak(config).catch((error) => playback.fail(error));
    playback.signal.addEventListener("abort", () => {
      this.finish();
      if (!playback.hasAudio) return;
      // The time that a person takes to type does not belong in the server's metrics.
      const firstPlaybackS = typed ? null : playback.firstPlayback;
      client.report({ firstPlaybackS, underruns: playback.underruns });
    });
  }

  write(text) {
    this.#unread.push(text);
    this.#wake();
    this.#playback.addText(text);
    return this;
  }

  finish() {
    this.#isFinished = true;
    this.#wake();
  }

  async #speak(config) {
    const playback = this.#playback;
    const events = client.speak(this.#tokens(), { config, signal: playback.signal });
    for await (const event of events) playback.addEvent(event);
    if (!playback.hasAudio) throw new InputError("The text has nothing to say.");
    playback.complete();
  }

  async *#tokens() {
    while (this.#unread.length || !this.#isFinished) {
      if (this.#unread.length) yield this.#unread.shift();
      else await new Promise((wake) => (this.#wake = wake));
    }
  }
}
