"""Compares first sound in the vendors' dialects with that on Onset's own routes."""

import base64
import json
import random
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import httpx
import numpy as np
from websockets.asyncio.client import connect

from loadtest.drills.listeners import paragraphs
from loadtest.drills.server import ENGLISH, Count, Finding, Ray, running_server
from loadtest.player import Arrival, first_sound_s, to_samples

_MAX_EXTRA_S = 0.015
_VOICE = "af_heart"
_ELEVENLABS = f"/v1/text-to-speech/{_VOICE}"
_DEEPGRAM = f"speak?model={_VOICE}&encoding=linear16"
_CARTESIA = {
    "voice": _VOICE,
    "output_format": {"container": "raw", "encoding": "pcm_s16le", "sample_rate": 24_000},
    "add_timestamps": True,
}


@dataclass(frozen=True)
class _Route:
    name: str
    path: str
    messages: Callable[[str], list[dict[str, Any]]]
    """What is sent for a text. Over HTTP, the one message is the body."""
    audio_field: str | None = None
    """The JSON field that has the audio in base64. None if audio comes as bytes."""


def _turn(text: str) -> list[dict[str, Any]]:
    return [{"type": "Speak", "text": text}, {"type": "Flush"}]


# The first of each kind is Onset's own.
_HTTP = (
    _Route("OpenAI", "/v1/audio/speech", lambda t: [{"input": t, "response_format": "pcm"}]),
    _Route("ElevenLabs", f"{_ELEVENLABS}/stream?output_format=pcm_24000", lambda t: [{"text": t}]),
    _Route(
        "ElevenLabs with timestamps",
        f"{_ELEVENLABS}/stream/with-timestamps?output_format=pcm_24000",
        lambda t: [{"text": t}],
        "audio_base64",
    ),
    _Route("Cartesia", "/tts/bytes", lambda t: [{"transcript": t, **_CARTESIA}]),
    _Route("Cartesia events", "/tts/sse", lambda t: [{"transcript": t, **_CARTESIA}], "data"),
    _Route("Deepgram", f"/v1/{_DEEPGRAM}&container=none", lambda t: [{"text": t}]),
)
_SOCKETS = (
    _Route(
        "Duplex",
        "/v1/audio/speech/stream",
        lambda t: [
            {"type": "session.config", "response_format": "pcm", "stream_audio": True},
            {"type": "input.text", "text": t},
            {"type": "input.done"},
        ],
    ),
    *(
        _Route(
            f"ElevenLabs {route}",
            f"{_ELEVENLABS}/{route}?output_format=pcm_24000",
            lambda t: [{"text": " "}, {"text": t, "flush": True}],
            "audio",
        )
        for route in ("stream-input", "multi-stream-input")
    ),
    _Route("Cartesia", "/tts/websocket", lambda t: [{"transcript": t, **_CARTESIA}], "data"),
    _Route("Deepgram v1", f"/v1/{_DEEPGRAM}", _turn),
    _Route("Deepgram v2", f"/v2/{_DEEPGRAM}", _turn),
)

_Timed = AsyncGenerator[tuple[float, bytes]]
"""Pieces of audio, each with the time since the text was sent."""


async def vendors(ray: Ray = False, rounds: Count = 2) -> AsyncIterator[Finding]:
    """Time first sound on each vendor's routes and on Onset's own, line by line in random order."""
    shuffle = random.Random(0).sample
    async with (
        running_server(ENGLISH, ray=ray) as server,
        httpx.AsyncClient(base_url=server.url, trust_env=False, timeout=60) as http,
    ):
        for kind, routes, speak in (("HTTP", _HTTP, _post), ("socket", _SOCKETS, _converse)):
            times_s: dict[_Route, list[float]] = defaultdict(list)
            for text in paragraphs(1) * rounds:
                for route in shuffle(routes, len(routes)):
                    times_s[route].append(await _first_sound_s(speak(http, route, text)))
                    await server.wait_until(lambda: not server.metric("live_streams"))
            own_s = np.array(times_s[routes[0]])
            yield Finding(f"{routes[0].name}, {kind}", f"{np.median(own_s) * 1000:.0f} ms")
            for route in routes[1:]:
                extra_s = float(np.median(times_s[route] - own_s))
                ratio = np.median(times_s[route] / own_s)
                value = f"{extra_s * 1000:+.1f} ms, {ratio:.2f} times"
                yield Finding(f"{route.name}, {kind}", value, extra_s <= _MAX_EXTRA_S)


async def _first_sound_s(pieces: _Timed) -> float:
    """Hangs up once there is sound."""
    pcm, arrivals = bytearray(), []
    async with aclosing(pieces):
        async for at_s, piece in pieces:
            pcm += piece
            arrivals.append(Arrival(at_s, len(pcm)))
            if pcm and (found_s := first_sound_s(arrivals, to_samples(bytes(pcm)))) is not None:
                return found_s
    return np.inf


async def _post(http: httpx.AsyncClient, route: _Route, text: str) -> _Timed:
    began = time.monotonic()
    async with http.stream("POST", route.path, json=route.messages(text)[0]) as response:
        response.raise_for_status()
        async for part in response.aiter_lines() if route.audio_field else response.aiter_bytes():
            yield time.monotonic() - began, _audio(route, part)


async def _converse(http: httpx.AsyncClient, route: _Route, text: str) -> _Timed:
    url = str(http.base_url).replace("http", "ws", 1).rstrip("/") + route.path
    async with connect(url, proxy=None, compression=None, max_queue=None) as socket:
        await (await socket.ping())
        began = time.monotonic()
        for message in route.messages(text):
            await socket.send(json.dumps(message))
        async for part in socket:
            yield time.monotonic() - began, _audio(route, part)


def _audio(route: _Route, part: str | bytes) -> bytes:
    if isinstance(part, bytes):
        return part
    part = part.removeprefix("data: ")
    fields = json.loads(part) if part.startswith("{") else {}
    return base64.b64decode(fields.get(route.audio_field) or "")
