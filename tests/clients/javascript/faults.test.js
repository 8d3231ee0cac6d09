// The client against a scripted server, for what the real one does rarely or never.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import test from "node:test";
import { WebSocket, WebSocketServer } from "ws";
import { Client } from "../../../serve_app/client/index.js";

const PLACE = { sentence_text: "a", text_start: 0, text_end: 1 };
const START = { type: "audio.start", sentence_index: 0, format: "pcm", sample_rate: 8000, ...PLACE };
const DONE = { type: "audio.done", sentence_index: 0, total_bytes: 2, finish_reason: "complete" };
const AUDIO = Buffer.from("ab");
const END = { type: "session.done", total_sentences: 1 };
const GOOD = [START, AUDIO, DONE, END];
const failure = (status, fields) => ({ type: "error", status, message: "No.", ...fields });

/**
 * Speaks to a server that answers each `input.done` with the next of `answers`. A number in an
 * answer is a close code. The first `refusals` requests, of any kind, get a proxy's 503.
 */
async function speak(context, answers, { refusals = 0, ...options } = {}) {
  const server = createServer((_, response) => {
    response.writeHead(refusals-- > 0 ? 503 : 422).end("<html>");
  });
  const verifyClient = (_, decide) => decide(refusals-- <= 0, 503);
  new WebSocketServer({ server, verifyClient }).on("connection", (socket) => {
    socket.on("message", (data) => {
      const { type } = JSON.parse(data);
      if (type === "ping") socket.send('{"type": "pong"}');
      if (type !== "input.done") return;
      for (const part of answers.length > 1 ? answers.shift() : answers[0]) {
        if (typeof part === "number") socket.close(part);
        else socket.send(part.type ? JSON.stringify(part) : part);
      }
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = new Client(`http://127.0.0.1:${server.address().port}`, { WebSocket, ...options });
  context.after(() => {
    client.close();
    server.close();
  });
  const events = [];
  for await (const event of client.speak("a")) events.push(event);
  return events;
}

const BROKEN = {
  "audio outside a sentence": [AUDIO],
  "a sentence inside another": [START, START],
  "missing bytes": [START, Buffer.from("a"), DONE],
  "a skipped sentence": [{ ...START, sentence_index: 1 }],
  "a repeated sentence": [START, AUDIO, DONE, { ...START, sentence_index: 1 }],
  "a missing last sentence": [START, AUDIO, DONE, { ...END, total_sentences: 2 }],
  "a message that is not JSON": ["<html>"],
};
for (const [name, answer] of Object.entries(BROKEN)) {
  test(`${name} is a protocol error`, (context) =>
    assert.rejects(speak(context, [answer]), { name: "ProtocolError" }));
}

test("429, 503 and a drain are retried, after the wait that the server asks for", async (context) => {
  const busy = failure(429, { retry_after_s: 0.07 });
  const events = await speak(context, [[busy], [START, AUDIO, failure(503)], [1012], GOOD]);
  const types = "retry sentence audio discard retry retry sentence audio sentenceDone";
  assert.equal(events.map((event) => event.type).join(" "), types);
  const causes = events.filter((e) => e.error).map(({ error }) => error.status ?? error.closeCode);
  assert.deepEqual([causes, events[0].waitS], [[429, 503, 1012], 0.07]);
});

test("a handshake that a proxy refuses is explained and retried", async (context) => {
  const [first, ...rest] = await speak(context, [GOOD], { refusals: 2 });
  assert.deepEqual([first.type, first.error.status, rest.length], ["retry", 503, 3]);
});

test("it gives up when its patience ends, or would end during the wait", async (context) => {
  await assert.rejects(speak(context, [[failure(503)]], { patienceS: 0.2 }), { status: 503 });
  const late = failure(429, { retry_after_s: 60 });
  await assert.rejects(speak(context, [[late]]), { status: 429, retryAfterS: 60 });
});

test("a message that is too big is not sent again", (context) =>
  assert.rejects(speak(context, [[1009], GOOD]), { closeCode: 1009, isRetryable: false }));

test("skipped text comes last", async (context) => {
  const skipped = [{ text: "a", text_start: 0, text_end: 1 }];
  const events = await speak(context, [[START, AUDIO, DONE, { ...END, skipped }]]);
  assert.deepEqual(events.at(-1), { type: "skipped", text: "a", start: 0, end: 1 });
});
