"""Drills for what is particular to Ray: the delay of its hops, and the loss of its processes."""

import asyncio
import statistics
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager, suppress

import psutil

from loadtest.client import connect, speak
from loadtest.drills.listeners import percentiles_ms, require_first_sound_s
from loadtest.drills.server import ENGLISH, Count, DrillServer, Finding, running_server
from loadtest.errors import LoadtestError
from loadtest.texts import read_corpus

_MAX_ADDED_S = 0.02
_BLOCK = 5
"""Lines in a turn. A turn must be much shorter than the time limits of Ray's health checks."""
_SETTLE_S = 1
_MAX_OUTAGE_S = 10
_GIVE_UP_S = 120
_RETRY_S = 0.1
_VICTIMS = {"Serve's proxy": "ProxyActor", "the ingress": "onset:ingress"}


async def ray_delay(rounds: Count = 3) -> AsyncIterator[Finding]:
    """Compare first sound under Ray and embedded, on each line of the English corpus."""
    lines = read_corpus("en")
    async with (
        running_server(ENGLISH, ray=False) as embedded,
        running_server(ENGLISH, ray=True) as on_ray,
    ):
        servers = [embedded, on_ray]
        times_s: dict[str, list[float]] = {server.url: [] for server in servers}
        for start in [*range(0, len(lines), _BLOCK)] * rounds:
            # The servers take turns to go first, so that a drift in the host's speed cancels out.
            servers.reverse()
            for server, other in (servers, servers[::-1]):
                with _suspended(other):
                    times_s[server.url] += await _turn(server, lines[start : start + _BLOCK])
    embedded_s, ray_s = times_s.values()
    added_s = [with_s - without_s for with_s, without_s in zip(ray_s, embedded_s, strict=True)]
    yield Finding("Embedded", percentiles_ms(embedded_s))
    yield Finding("On Ray", percentiles_ms(ray_s))
    met = statistics.median(added_s) <= _MAX_ADDED_S
    yield Finding(f"Added, in {len(added_s)} pairs", percentiles_ms(added_s), met)


async def _turn(server: DrillServer, lines: Sequence[str]) -> list[float]:
    """Times each line's first sound, once the server has caught up on its suspension."""
    async with connect(target := server.target()) as client:
        await asyncio.sleep(_SETTLE_S)
        await speak(client, target, "Ready.")
        return [require_first_sound_s(await speak(client, target, line)) for line in lines]


@contextmanager
def _suspended(server: DrillServer) -> Iterator[None]:
    """Ray's idle processes use CPU, which would otherwise slow the embedded server too."""
    processes = server.processes()
    try:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        yield
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


async def restarts(count: Count = 5) -> AsyncIterator[Finding]:
    """Kill Serve's proxy, then the ingress, and time how long it is until speech is served."""
    async with running_server({}, ray=True) as server:
        for name, title in _VICTIMS.items():
            outages_s = [await _outage_s(server, title) for _ in range(count)]
            value = f"median {statistics.median(outages_s):.1f} s, at most {max(outages_s):.1f}"
            met = max(outages_s) <= _MAX_OUTAGE_S
            yield Finding(f"From a kill of {name} to a whole response", value, met)


async def _outage_s(server: DrillServer, title: str) -> float:
    # The last replacement may answer before Serve has recorded it as started.
    await asyncio.sleep(_SETTLE_S)
    (victim,) = server.processes(title)
    began = time.monotonic()
    victim.kill()
    try:
        async with asyncio.timeout(_GIVE_UP_S):
            while (await server.speak("Yes.")).outcome != "complete":  # noqa: ASYNC110
                await asyncio.sleep(_RETRY_S)
    except TimeoutError:
        raise LoadtestError(f"No speech was served for {_GIVE_UP_S} s after a kill.") from None
    return time.monotonic() - began
