// The client against the real server at ONSET_URL.

import assert from "node:assert/strict";
import test from "node:test";
import WebSocket from "ws";
import { Client } from "../../../serve_app/client/index.js";

const ENDLESS = "Fine. Then hang up on it.";

/** A client, with a record of its sockets and of the messages that it sent. */
function open(context, config = {}) {
  const [sockets, sent] = [[], []];
  class Recording extends WebSocket {
    constructor(...given) {
      super(...given);
      sockets.push(this);
    }

    send(data) {
      sent.push(JSON.parse(data));
      super.send(data);
    }
  }
  const { ONSET_URL: url, ONSET_API_KEY: apiKey } = process.env;
  const options = { apiKey, WebSocket: Recording, config: { voice: "hum", ...config } };
  const client = new Client(`${url}/v1/`, options);
  context.after(() => client.close());
  return { client, sockets, count: (type) => sent.filter((m) => m.type === type).length };
}

async function sentences(events, into = []) {
  for await (const event of events) if (event.type === "sentence") into.push(event.text);
  return into;
}

test("leaving the loop interrupts, closes the source and keeps the socket", async (context) => {
  const { client, sockets, count } = open(context);
  let isClosed = false;
  async function* tokens() {
    try {
      yield ENDLESS;
      for (;;) yield await new Promise((wake) => setTimeout(wake, 5, " on"));
    } finally {
      isClosed = true;
    }
  }
  for await (const event of client.speak(tokens())) if (event.type === "sentenceDone") break;
  assert.deepEqual(await sentences(client.speak("Ja.")), ["Ja."]);
  assert.deepEqual([isClosed, sockets.length, count("input.cancel")], [true, 1, 1]);
});

test("an abort cancels at once, even while nobody reads the events", async (context) => {
  const { client, count } = open(context);
  const stop = new AbortController();
  const events = client.speak(ENDLESS, { signal: stop.signal });
  await events.next();
  stop.abort();
  assert.equal(count("input.cancel"), 1);
  assert.deepEqual(await sentences(client.speak("Ja.")), ["Ja."]);
  await assert.rejects(events.next(), { name: "AbortError" });
});

test("utterances take turns, and one that is aborted while it waits is left out", async (context) => {
  const { client } = open(context);
  const [stop, said] = [new AbortController(), []];
  const outcomes = Promise.allSettled([
    sentences(client.speak("Eins. Zwei."), said),
    sentences(client.speak("Nie.", { signal: stop.signal }), said),
    sentences(client.speak("Drei."), said),
  ]);
  stop.abort();
  assert.deepEqual((await outcomes).map((o) => o.status), ["fulfilled", "rejected", "fulfilled"]);
  assert.deepEqual(said, ["Eins.", "Zwei.", "Drei."]);
});

test("a refused configuration is thrown, and the earlier voice says nothing", async (context) => {
  const { client, sockets } = open(context);
  const said = await sentences(client.speak("Eins."));
  const refused = sentences(client.speak("Nie.", { config: { voice: "nobody" } }), said);
  await assert.rejects(refused, { status: 404, code: "voice_not_found" });
  assert.deepEqual(await sentences(client.speak("Zwei."), said), ["Eins.", "Zwei."]);
  assert.equal(sockets.length, 1);
});

test("if the source throws, its text so far is spoken first", async (context) => {
  const { client } = open(context);
  async function* tokens() {
    yield "Eins.";
    throw new Error("The LLM failed.");
  }
  const said = [];
  await assert.rejects(sentences(client.speak(tokens()), said), /The LLM failed/);
  assert.deepEqual(said, ["Eins."]);
});

test("a flood of tokens stays within the server's message rate", async (context) => {
  const { client, sockets, count } = open(context);
  async function* tokens() {
    yield* `Eins.${" ".repeat(20_000)}Zwei.`;
  }
  assert.deepEqual(await sentences(client.speak(tokens())), ["Eins.", "Zwei."]);
  assert.equal(sockets.length, 1);
  assert.ok(count("input.text") < 5000);
});

test("a text with nothing to say ends with no events", async (context) => {
  const { client } = open(context);
  for (const text of ["", " ", " 😀"]) assert.deepEqual(await sentences(client.speak(text)), []);
});

test("each utterance takes one report, and a wild one harms no other", async (context) => {
  const { client } = open(context);
  assert.equal(client.report({ underruns: 1 }), false);
  await sentences(client.speak("Eins."));
  assert.equal(client.report({ firstPlaybackS: 1e9, underruns: -1 }), true);
  assert.equal(client.report({ underruns: 1 }), false);
  assert.deepEqual(await sentences(client.speak("Zwei.")), ["Zwei."]);
});

test("closing ends the utterance that speaks and those that wait", async (context) => {
  const { client } = open(context);
  await client.connect();
  const both = [sentences(client.speak(ENDLESS)), sentences(client.speak("Nie."))];
  client.close();
  await Promise.all(both.map((one) => assert.rejects(one, /The client is closed/)));
  await assert.rejects(client.connect(), /The client is closed/);
});
