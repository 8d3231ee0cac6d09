// Is type-checked against the installed package, and never run.

import { Client, ServerError, type Config, type SpeechEvent } from "onset-client";
import { Player, type Heard } from "onset-client/player";
import WebSocket from "ws";

const config: Config = { voice: "af_heart", split_granularity: "sentence" };
const client = new Client("http://127.0.0.1:8000", { WebSocket, config });
new Client("/", { WebSocket: globalThis.WebSocket });
const player = new Player(new AudioContext({ sampleRate: 24_000 }));

try {
  for await (const event of client.speak("Hello.", { signal: AbortSignal.timeout(1000) })) {
    player.add(event satisfies SpeechEvent);
    if (event.type === "audio") new Blob([event.data]);
    // @ts-expect-error Only some events have audio.
    event.data;
  }
} catch (error) {
  if (error instanceof ServerError) error.status satisfies number;
}
player.stop() satisfies Heard;
client.report(player);

// @ts-expect-error A text is a string, or an async iterable of them.
client.speak(5);
// @ts-expect-error There is no such way to split.
client.speak("Hello.", { config: { split_granularity: "word" } });
