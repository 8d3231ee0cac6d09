"""A shard's upstream servers: which of them are up, and which have room."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from engines.contract import RejectedError, Voice
from engines.upstream import BusyError, UnreachableError, UpstreamEngine, UpstreamError
from serve_app.shards.interface import ShardDownError
from serve_app.shards.probe import probe_for
from serve_app.shards.upstream_slots import SharedSlots
from serve_app.telemetry import metrics

logger = logging.getLogger(__name__)

_RETRY_S = 1


@dataclass(eq=False)
class Upstream:
    url: str
    state: Literal["up", "suspect", "down"] = "suspect"
    """A suspect upstream is being tested, and gets only the work that no other can take."""
    active: int = 0
    answered_at: float = -math.inf
    busy_since: float = math.inf
    idle_test: asyncio.Task[str | None] | None = None
    """The routine test of an unused upstream. It is cancelled if a request needs its slot."""
    failed: asyncio.Event = field(default_factory=asyncio.Event)


class Upstreams:
    def __init__(
        self,
        engine: UpstreamEngine,
        shard: str,
        probe_s: float,
        shared: SharedSlots | None = None,
        divide_among: Callable[[], int] | None = None,
    ) -> None:
        """`divide_among` counts the replicas, where they use the upstreams with no shared count."""
        self._engine, self._shard, self._probe_s = engine, shard, probe_s
        self._shared = shared or SharedSlots(None, engine.concurrency)
        self._divide_among = divide_among
        self._all = list(map(Upstream, engine.urls))
        self._changed = asyncio.Event()

    @property
    def slots(self) -> int:
        return self._slots_each * sum(one.state != "down" for one in self._all)

    @property
    def _slots_each(self) -> int:
        replicas = max(self._divide_among(), 1) if self._divide_among else 1
        return max(self._engine.concurrency // replicas, 1)

    def notify(self) -> None:
        """Wakes every task that waits for a slot or a change of state."""
        self._changed.set()
        self._changed.clear()

    async def wait_until_tested(self) -> None:
        while any(one.state == "suspect" for one in self._all):
            await self._changed.wait()

    async def wait_until_known(self) -> None:
        """Waits until some upstream is known to be up, or all are known to be down."""
        while self.slots and all(one.state != "up" for one in self._all):
            await self._changed.wait()

    def require_one(self) -> None:
        if not self.slots:
            raise ShardDownError("None of its upstreams answers.")

    async def choose(
        self, busy: Collection[Upstream], may_start: Callable[[], bool], held_url: str | None = None
    ) -> Upstream:
        """Waits for an upstream with a free slot. Enter `using` before the next await."""

        def rank(one: Upstream) -> tuple[float, ...]:
            return one in busy, one.state != "up", one.url != held_url, one.active, one.answered_at

        while True:
            self.require_one()
            usable = [one for one in self._all if one.state != "down"] if may_start() else []
            if free := [one for one in usable if one.active < self._slots_each]:
                return min(free, key=rank)
            for one in usable:
                if one.idle_test:
                    one.idle_test.cancel()
            await self._changed.wait()

    @contextmanager
    def using(self, upstream: Upstream) -> Iterator[None]:
        upstream.active += 1
        try:
            yield
            upstream.answered_at, upstream.busy_since = time.monotonic(), math.inf
        finally:
            upstream.active -= 1
            self.notify()

    def record_failure(self, upstream: Upstream, error: UpstreamError, request_id: str) -> None:
        logger.warning("Request %s failed at the upstream %s. %s", request_id, upstream.url, error)
        metrics.UPSTREAM_FAILURES.labels(self._shard).inc()
        if upstream.state == "up":
            # An upstream that is serving other requests is not down, only slow to answer this one.
            is_down = isinstance(error, UnreachableError) and not upstream.active
            self._set(upstream, "down" if is_down else "suspect")
            upstream.failed.set()

    async def watch(self) -> None:
        await asyncio.gather(*map(self._watch, self._all))

    async def _watch(self, upstream: Upstream) -> None:
        """Tests the upstream after a failure, and whenever it has been unused for `probe_s`."""
        reported = None
        while True:
            upstream.failed.clear()
            is_stale = (
                time.monotonic() > upstream.answered_at + self._probe_s and not upstream.active
            )
            if is_stale or upstream.state != "up":
                problem = await self._tested(upstream)
                self._set(upstream, "down" if problem else "up")
                if problem and problem != reported:
                    logger.error("The upstream %s is down. %s", upstream.url, problem)
                elif reported and not problem:
                    logger.info("The upstream %s is up", upstream.url)
                reported = problem
            with suppress(TimeoutError):
                async with asyncio.timeout(_RETRY_S):
                    await upstream.failed.wait()

    async def _tested(self, upstream: Upstream) -> str | None:
        async with asyncio.TaskGroup() as tasks:
            test = tasks.create_task(self._find_problem(upstream))
            upstream.idle_test = test if upstream.state == "up" else None
        return None if test.cancelled() else test.result()

    async def _find_problem(self, upstream: Upstream) -> str | None:
        try:
            with self._shared.new_holder() as holder:
                # A routine test needs a free slot. If there is none, another replica is using it.
                if upstream.state != "up" or await self._shared.take(upstream.url, holder):
                    with self.using(upstream):
                        await self._speak_in_any_voice(upstream.url)
        except BusyError as error:
            # Busy usually means healthy, but an account that is out of credit also answers busy.
            upstream.busy_since = min(upstream.busy_since, time.monotonic())
            return str(error) if time.monotonic() > upstream.busy_since + self._probe_s else None
        except Exception as error:
            return str(error) if isinstance(error, UpstreamError | RejectedError) else repr(error)
        return None

    async def _speak_in_any_voice(self, url: str) -> None:
        """One voice that the upstream lacks, such as a clone not yet uploaded, is not an outage."""
        voices: dict[str, Voice] = {}
        for voice in self._engine.capabilities.voices:
            voices.setdefault(voice.id, voice)
        refusals = []
        for voice in voices.values():
            segment = replace(probe_for(voice), delivery=self._engine.probe_delivery)
            try:
                async with aclosing(self._engine.speak(url, segment, {})) as windows:
                    async for _ in windows:
                        pass
                return
            except RejectedError as refusal:
                refusals.append(refusal)
        raise refusals[0]

    def _set(self, upstream: Upstream, state: Literal["up", "suspect", "down"]) -> None:
        upstream.state = state
        metrics.UPSTREAMS_DOWN.labels(self._shard).set(sum(u.state == "down" for u in self._all))
        self.notify()
