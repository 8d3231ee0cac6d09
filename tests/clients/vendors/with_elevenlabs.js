// ElevenLabs' JavaScript SDK. It takes the same arguments, and prints the same, as turns.py says.
import assert from "node:assert/strict";
import { buffer } from "node:stream/consumers";
import { ElevenLabsClient } from "@elevenlabs/elevenlabs-js";

const [baseUrl, apiKey] = process.argv.slice(2);
const client = new ElevenLabsClient({ baseUrl, apiKey, maxRetries: 0 });
const voice = "21m00Tcm4TlvDq8ikWAM";
const text = "Thank you for calling. Your total is $4.75 today.";
const asked = { text, modelId: "eleven_flash_v2_5", outputFormat: "pcm_24000" };

function heard(name, pcm, words = null) {
  console.log(JSON.stringify({ name, pcm: pcm.toString("base64"), words, rate: 24000 }));
}

const long = "This is a sentence that nobody will hear to its end. ".repeat(40);
const interrupted = await client.textToSpeech.stream(voice, { ...asked, text: long });
const reader = interrupted.getReader();
await reader.read();
await reader.cancel();

heard("stream after a barge-in", await buffer(await client.textToSpeech.stream(voice, asked)));

const audio = [];
const starts = [];
for await (const part of await client.textToSpeech.streamWithTimestamps(voice, asked)) {
  audio.push(Buffer.from(part.audioBase64, "base64"));
  starts.push(...(part.alignment?.characterStartTimesSeconds ?? []));
}
const words = [...text.matchAll(/\S+/g)].map((word) => [word[0], starts[word.index]]);
heard("stream with timestamps", Buffer.concat(audio), words);

assert.equal((await client.voices.search({ search: "heart" })).voices[0].voiceId, "af_heart");
assert.equal((await client.voices.get(voice)).voiceId, voice);
assert.ok((await client.models.list())[0].canDoTextToSpeech);
await assert.rejects(client.textToSpeech.convert(voice, { text: " " }), { statusCode: 422 });
