"""The drill of a cache hit's speed."""

import json
import statistics
import time
from collections.abc import AsyncIterator
from contextlib import closing
from http.client import HTTPConnection

from loadtest.drills.listeners import spread_ms
from loadtest.drills.stage import Finding, staged
from loadtest.errors import LoadtestError

_PROMPT = "Thank you for calling. Please hold while I look up your account."
_PAIRS = 500
_MOST_TIMES = 3


async def cache(ray: bool) -> AsyncIterator[Finding]:
    """A hit's first byte beside that of `/health/live`, in turns on one connection."""
    body = json.dumps({"input": _PROMPT, "response_format": "pcm", "cache": True})
    async with staged({"languages": "en"}, ray=ray) as stage:
        # The plainest client, since its own time is in both figures and would flatter the ratio.
        with closing(HTTPConnection(stage.url.removeprefix("http://"))) as connection:
            _first_byte_s(connection, body, expect=None)
            pairs = [
                (_first_byte_s(connection, None, None), _first_byte_s(connection, body, "hit"))
                for _ in range(_PAIRS)
            ]
    live_s, hit_s = zip(*pairs, strict=True)
    times = statistics.median(hit_s) / statistics.median(live_s)
    yield Finding("/health/live", spread_ms(live_s))
    yield Finding("A hit", spread_ms(hit_s))
    yield Finding("Ratio of the medians", f"{times:.2f}", times <= _MOST_TIMES)


def _first_byte_s(connection: HTTPConnection, body: str | None, expect: str | None) -> float:
    method, path = ("POST", "/v1/audio/speech") if body else ("GET", "/health/live")
    began = time.perf_counter()
    connection.request(method, path, body and body.encode())
    response = connection.getresponse()
    response.read(1)
    first_byte_s = time.perf_counter() - began
    response.read()
    if response.status != 200 or expect not in (None, response.getheader("X-Cache")):
        raise LoadtestError(f"{path} gave {response.status}, {response.getheader('X-Cache')}.")
    return first_byte_s
