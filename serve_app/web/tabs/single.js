// The Single tab: one complete file over HTTP, played once it has all come.

import { post } from "../api.js";
import { speechFields, supports } from "../options.js";
import { beginPlayback } from "../playback-panel.js";
import { byId } from "../dom.js";
import { formatOptions, fromBase64 } from "../files.js";
import { speechSnippets } from "../snippets.js";

byId("single-format").append(...formatOptions());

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
    const response = await post(route, body, playback.signal);
    playback.noteFirstByte();
    const audio = timed ? withWords(await response.json(), playback) : await response.blob();
    const file = new File([audio], `speech.${body.response_format}`, { type: audio.type });
    await playback.playFile(file);
  } catch (error) {
    playback.fail(error);
  }
}

function withWords({ audio, audio_format: type, timestamps }, playback) {
  const spanOf = (w) => ({ from: w.start_time, start: w.text_start, end: w.text_end });
  playback.spans = timestamps.map(spanOf);
  return new Blob([fromBase64(audio)], { type });
}
