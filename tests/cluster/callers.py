"""Load that is always in the middle of a stream, and that never tries a request twice."""

import asyncio
import itertools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect as connect_socket

from loadtest.client import Response, Target, connect, speak
from loadtest.drills.listeners import paragraphs
from loadtest.measure import measure
from loadtest.player import Arrival
from tests.support.server import answer, wait_until


@dataclass
class Heard:
    http: list = field(default_factory=list)
    socket: list = field(default_factory=list)
    reconnections: int = 0

    def wait_for_more(self):
        before = len(self.http), len(self.socket)
        wait_until(lambda: len(self.http) > before[0] and len(self.socket) > before[1], 200)


def target(url, key, voice="af_heart"):
    return Target("service", url, "tts-1", voice, key)


def say(url, key, text, voice="af_heart"):
    async def once():
        async with connect(service := target(url, key, voice)) as client:
            return await speak(client, service, text)

    return asyncio.run(once())


def faults(responses):
    heard = map(measure, responses)
    return [one for one in heard if one.outcome != "complete" or one.truncation]


@contextmanager
def calling(url, key):
    """The benchmark's client on a keep-alive connection, and a socket. Neither may fail."""
    heard, stop = Heard(), threading.Event()
    with ThreadPoolExecutor() as pool:
        callers = [
            pool.submit(lambda: asyncio.run(_over_http(target(url, key), heard, stop))),
            pool.submit(_over_sockets, url, key, heard, stop),
        ]
        try:
            heard.wait_for_more()
            yield heard
            heard.wait_for_more()
        finally:
            stop.set()
            for caller in callers:
                caller.result()
    print(f"{len(heard.http)} by HTTP, {len(heard.socket)} on {heard.reconnections + 1} sockets")
    assert faults(heard.http + heard.socket) == []


async def _over_http(service, heard, stop):
    async with connect(service) as client:
        for text in itertools.cycle(paragraphs(2)):
            if stop.is_set():
                return
            heard.http.append(response := await speak(client, service, text))
            await asyncio.sleep(0.1 if response.pcm else 1)


def _over_sockets(url, key, heard, stop):
    address, texts = f"{url.replace('http', 'ws')}/v1/tts/stream", itertools.cycle(paragraphs(1))
    headers = {"Authorization": f"Bearer {key}"}
    while not stop.is_set():
        with connect_socket(address, additional_headers=headers, proxy=None) as socket:
            while not stop.is_set() and (response := _ask(socket, next(texts))):
                heard.socket.append(response)
                time.sleep(0.1)
        heard.reconnections += not stop.is_set()


def _ask(socket, text):
    """None if the server asked for a reconnection before it began to answer."""
    try:
        socket.send(json.dumps({"text": text, "format": "pcm"}))
        first = socket.recv(120)
    except ConnectionClosed as closed:
        assert closed.rcvd and closed.rcvd.code == 1012, closed
        return None
    frames, last = answer(socket, first)
    assert last["type"] == "end", last
    pcm = b"".join(frames)
    return Response(text, "complete", 200, "", pcm, (Arrival(0, len(pcm)),), 0)
