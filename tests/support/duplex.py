"""A bare client of the duplex socket, which hides nothing that the server sends."""

import json
from contextlib import contextmanager

from tests.support.server import KEY

PATH = "/v1/audio/speech/stream"


class Wire:
    def __init__(self, socket):
        self.socket = socket

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def write(self, *deltas):
        for delta in deltas:
            self.send("input.text", text=delta)

    def receive(self):
        message = self.socket.recv(120)
        return (
            {"type": "bytes", "data": message}
            if isinstance(message, bytes)
            else json.loads(message)
        )

    def until(self, kind):
        messages = [self.receive()]
        while messages[-1]["type"] != kind:
            messages.append(self.receive())
        return messages

    def say(self, *deltas):
        self.write(*deltas)
        self.send("input.done")
        return self.until("session.done")

    def is_quiet(self):
        self.send("ping")
        return self.receive() == {"type": "pong"}


@contextmanager
def duplex(server, key=KEY, **config):
    with server.socket(key, path=PATH) as socket:
        wire = Wire(socket)
        wire.send("session.config", **{"response_format": "pcm", "stream_audio": True, **config})
        yield wire


def of(messages, kind, field):
    return [message[field] for message in messages if message["type"] == kind]


def sentences(messages):
    return of(messages, "audio.start", "sentence_text")


def audio(messages):
    return b"".join(of(messages, "bytes", "data"))
