// Speaks each utterance of the JSON argument, and prints a JSON line for each event or error.

import WebSocket from "ws";
import { Client } from "../../../serve_app/client/index.js";

const { url, options, texts } = JSON.parse(process.argv[2]);
const print = (line) => console.log(JSON.stringify(line));
const fieldsOf = (error) => ({ ...error, message: error.message });

async function* slowly(tokens) {
  for (const token of tokens) yield await new Promise((wake) => setTimeout(wake, 2, token));
}

const client = new Client(url, { ...options, WebSocket });
try {
  for (const text of texts) {
    for await (const event of client.speak(Array.isArray(text) ? slowly(text) : text)) {
      const data = event.data && Buffer.from(event.data).toString("base64");
      const sliced = "start" in event ? [text].flat().join("").slice(event.start, event.end) : null;
      print({ ...event, data, sliced, error: event.error && fieldsOf(event.error) });
    }
  }
} catch (error) {
  print({ type: "thrown", error: fieldsOf(error) });
} finally {
  client.close();
}
