// The Single tab: one complete file over HTTP, played once it has all come.

import { call } from "../api.js";
import { speechFields, supports } from "../options.js";
import { beginPlayback } from "../playback-panel.js";
import { byId } from "../dom.js";
import { fromBase64 } from "../files.js";
import { speechSnippets } from "../snippets.js";

export const labels = () => ["Speak", "Stop"];
export const text = () => byId("single-text").value;
export const snippets = () => speechSnippets(request());

function request() {
  const response_format = byId("single-format").value;
  return { input: text(), ...speechFields(), response_format, stream: false };
}

export async function run(event) {
  const body = { ...request(), cache: false };
  const timed = supports("timings");
  const playback = beginPlayback(body.input, event);
  try {
    const route = timed ? "/dev/captioned_speech" : "/v1/audio/speech";
    const read = (response) => {
      playback.noteFirstByte();
      return timed ? response.json() : response.blob();
    };
    const answer = await call(route, { body, read, signal: playback.signal });
    const audio = timed ? withWords(answer, playback) : answer;
    const file = new File([audio], `speech.${body.response_format}`, { type: audio.type });
    await playback.playFile(file);
  } catch (error) {
    playback.fail(error);
  }
}

function withWords({ audio, audio_format: type, timestamps }, playback) {
  // The server counts code points, where a string's own indices count an emoji as two.
  const indices = [0];
  for (const point of playback.text) indices.push(indices.at(-1) + point.length);
  const words = timestamps.map((w) => ({
    text: w.word,
    start: indices[w.text_start],
    end: indices[w.text_end],
    startS: w.start_time,
    endS: w.end_time,
  }));
  playback.addEvent({ type: "words", words });
  return new Blob([fromBase64(audio)], { type });
}
