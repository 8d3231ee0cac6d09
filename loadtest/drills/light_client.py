"""A client for a local Onset that costs little CPU, so that one core can run 1,000 listeners."""

import asyncio
import json
import time
from contextlib import suppress

import httptools
import httpx

from loadtest.client import Outcome, Response, outcome_of
from loadtest.player import Arrival

_TIMEOUT_S = 300


async def speak(url: str, text: str, voice: str) -> Response:
    """Like `loadtest.client.speak` on a new connection: the same request, and the same record."""
    address, loop = httpx.URL(url), asyncio.get_running_loop()
    fields = {"model": "tts-1", "voice": voice, "input": text, "response_format": "pcm"}
    body = json.dumps(fields | {"cache": False}).encode()
    head = (
        f"POST /v1/audio/speech HTTP/1.1\r\nHost: {address.netloc.decode()}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    reader = _Reader()
    with suppress(OSError):
        transport, _ = await loop.create_connection(
            lambda: reader, address.host, address.port or 80
        )
        try:
            transport.write(head.encode() + body)
            await asyncio.wait_for(reader.ended.wait(), _TIMEOUT_S)
        finally:
            transport.close()
    return reader.response(text)


class _Reader(asyncio.Protocol):
    """Records one response. The parser calls the methods whose names start with `on_`."""

    def __init__(self) -> None:
        self.ended = asyncio.Event()
        self._parser = httptools.HttpResponseParser(self)
        self._status: int | None = None
        self._body = bytearray()
        self._arrivals: list[Arrival] = []
        self._is_complete = False
        self._sent_at = time.perf_counter()

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def connection_lost(self, error: Exception | None) -> None:
        self.ended.set()

    def on_headers_complete(self) -> None:
        self._status = self._parser.get_status_code()

    def on_body(self, data: bytes) -> None:
        self._body += data
        self._arrivals.append(Arrival(time.perf_counter() - self._sent_at, len(self._body)))

    def on_message_complete(self) -> None:
        self._is_complete = True
        self.ended.set()

    def response(self, text: str) -> Response:
        status, total_s = self._status, time.perf_counter() - self._sent_at
        if status is None:
            return Response(text, "error", None, "No response came.", b"", (), total_s)
        if status != 200:
            detail = f"HTTP {status}: {self._body[:300].decode(errors='replace')}"
            return Response(text, outcome_of(status), status, detail, b"", (), total_s)
        outcome: Outcome = "complete" if self._is_complete else "aborted"
        pcm = bytes(self._body)
        # The parser refers back to this object, which therefore waits for the garbage collector.
        self._body.clear()
        return Response(text, outcome, 200, "", pcm, (*self._arrivals,), total_s)
