// The Single tab: one complete file over HTTP, played once it has all come.

import { post } from "../api.js";
import { speechFields, supports } from "../choice.js";
import { begin } from "../deck.js";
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
  const take = begin(body.input, event);
  try {
    const route = timed ? "/dev/captioned_speech" : "/v1/audio/speech";
    const response = await post(route, body, take.signal);
    take.noteFirstByte();
    const audio = timed ? withWords(await response.json(), take) : await response.blob();
    await take.playFile(new File([audio], `speech.${body.response_format}`, { type: audio.type }));
  } catch (error) {
    take.fail(error);
  }
}

function withWords({ audio, audio_format: type, timestamps }, take) {
  take.spans = timestamps.map((w) => ({ from: w.start_time, start: w.text_start, end: w.text_end }));
  return new Blob([fromBase64(audio)], { type });
}
