"""Bare clients of the three vendors' sockets, which hide nothing that the server sends."""

import base64
import json
from contextlib import contextmanager
from urllib.parse import urlencode

from websockets.sync.client import connect

from tests.support.server import KEY

ELEVENLABS_VOICE = "21m00Tcm4TlvDq8ikWAM"
CARTESIA_VOICE = "f786b574-daa5-4673-aa0c-cbe3e8534c02"
RAW = {"container": "raw", "encoding": "pcm_s16le", "sample_rate": 24_000}


class Wire:
    def __init__(self, socket):
        self.socket = socket

    def send(self, **fields):
        self.socket.send(json.dumps(fields))

    def receive(self):
        message = self.socket.recv(60)
        return {"bytes": message} if isinstance(message, bytes) else json.loads(message)

    def until(self, **wanted):
        messages = [self.receive()]
        while not wanted.items() <= messages[-1].items():
            messages.append(self.receive())
        return messages


@contextmanager
def _wire(server, path, headers, query, **options):
    url = f"{server.url.replace('http', 'ws')}{path}?{urlencode(query)}"
    with connect(url, additional_headers=headers, proxy=None, max_size=None, **options) as socket:
        yield Wire(socket)


def elevenlabs(server, voice="hum", route="multi-stream-input", key=KEY, **query):
    headers = {"xi-api-key": key} if key else {}
    query = {"output_format": "pcm_24000", **query}
    return _wire(server, f"/v1/text-to-speech/{voice}/{route}", headers, query)


def cartesia(server, key=KEY, **query):
    return _wire(server, "/tts/websocket", {"X-API-Key": key} if key else {}, query)


def generation(context_id, transcript, goes_on=False, **fields):
    usual = {"voice": "hum", "output_format": RAW, "continue": goes_on}
    return {"context_id": context_id, "transcript": transcript, **usual, **fields}


def deepgram(server, version="v1", key=KEY, subprotocols=None, **query):
    headers = {"Authorization": f"Token {key}"} if key else {}
    query = {"model": "hum", **query}
    return _wire(server, f"/{version}/speak", headers, query, subprotocols=subprotocols)


def audio(messages, **wanted):
    """The audio in any vendor's messages, or in those that have the `wanted` fields."""
    chosen = (message for message in messages if wanted.items() <= message.items())
    return b"".join(
        message.get("bytes") or base64.b64decode(message.get("audio") or message.get("data") or "")
        for message in chosen
    )


def say_on_elevenlabs(server, text, voice="hum", key=KEY):
    with elevenlabs(server, voice, key=key) as wire:
        wire.send(text=" ", context_id="a")
        wire.send(text=f"{text} ", context_id="a", flush=True)
        wire.send(context_id="a", close_context=True)
        return wire.until(isFinal=True)


def say_on_cartesia(server, text, voice="hum", key=KEY):
    with cartesia(server, key) as wire:
        wire.send(**generation("a", f"{text} ", True, voice=voice))
        wire.send(**generation("a", " "))
        return wire.until(done=True)


def say_on_deepgram(server, text, voice="hum", key=KEY):
    with deepgram(server, key=key, model=voice) as wire:
        wire.send(type="Speak", text=f"{text} ")
        wire.send(type="Flush")
        return wire.until(type="Flushed")


SOCKETS = {
    "/v1/text-to-speech/{voice_id}/multi-stream-input": say_on_elevenlabs,
    "/tts/websocket": say_on_cartesia,
    "/v1/speak": say_on_deepgram,
}


def post_to_elevenlabs(
    server, text, voice="hum", key=KEY, route="/stream", format="pcm_24000", **more
):
    return server.http.post(
        f"/v1/text-to-speech/{voice}{route}",
        params={"output_format": format},
        json={"text": text, **more},
        headers={"Authorization": "", "xi-api-key": key},
    )


def post_to_cartesia(server, text, voice="hum", key=KEY, route="bytes", **more):
    body = {"transcript": text, "voice": {"mode": "id", "id": voice}, "output_format": RAW, **more}
    return server.http.post(
        f"/tts/{route}", json=body, headers={"Authorization": "", "X-API-Key": key}
    )


def post_to_deepgram(server, text, voice="hum", key=KEY, **query):
    query = {"model": voice, "encoding": "linear16", "container": "none", **query}
    headers = {"Authorization": f"Token {key}"}
    return server.http.post("/v1/speak", params=query, json={"text": text}, headers=headers)


POSTS = {
    "/v1/text-to-speech/{voice_id}/stream": post_to_elevenlabs,
    "/tts/bytes": post_to_cartesia,
    "/v1/speak": post_to_deepgram,
}
