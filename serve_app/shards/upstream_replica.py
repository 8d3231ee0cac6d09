"""A replica whose model is behind other servers. It has slots to give out, and not time."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import aclosing

from engines.contract import Audio, Done, Event, Segment, Started
from engines.upstream import BusyError, UpstreamEngine, UpstreamError
from serve_app.settings import Settings
from serve_app.shards.admission import Admission
from serve_app.shards.base_replica import UPKEEP_S, BaseReplica
from serve_app.shards.capacity import CapacityTracker, RtfMeter
from serve_app.shards.interface import Claim, Refused, ReplicaLostError
from serve_app.shards.model_runner import Usage
from serve_app.shards.upstreams import Upstream, Upstreams

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.02, 0.5
"""Between tries at upstreams that are busy."""
_RETRY_AFTER_S = 2

_Post = Callable[[Event | Refused | Exception], None]


class _Slots(CapacityTracker):
    """An upstream cannot be made to put a segment aside, so every listener keeps a slot."""

    def __init__(self, upstreams: Upstreams) -> None:
        super().__init__(time.monotonic)
        self._upstreams = upstreams
        self.unheard = 0
        """Segments under way that have no listener."""

    def fits(self, share: float, newcomers: Iterable[tuple[RtfMeter, float]] = ()) -> bool:
        # With every upstream down, whoever waits is let in to be told so.
        return not self._upstreams.slots or len(list(newcomers)) <= self.free

    @property
    def free(self) -> int:
        return self._upstreams.slots - len(list(self._listeners())) - self.unheard


class _Share(RtfMeter):
    def __init__(self, slots: int) -> None:
        super().__init__()
        self._slots = slots

    @property
    def rtf(self) -> float:
        return 1 / self._slots


class UpstreamReplica(BaseReplica):
    def __init__(self, engine: UpstreamEngine, shard: str, settings: Settings) -> None:
        self._engine, self._wait_s = engine, settings.admission.wait_s
        self._upstreams = Upstreams(engine, shard, settings.liveness.probe_s)
        self._slots = _Slots(self._upstreams)
        admission = Admission(settings.admission, capacity=self._slots)
        super().__init__(admission, _Share(self._upstreams.slots), [shard])
        self._has_started = False

    async def start(self) -> None:
        """An upstream that is down stops nothing. It may take many minutes to load."""
        self._watching = asyncio.create_task(self._watch())
        await self._upstreams.settled()
        self._has_started = True

    async def ready(self) -> bool:
        return self._has_started and bool(self._upstreams.slots)

    async def serve_until_broken(self) -> None:
        await self._watching

    async def _watch(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._upstreams.watch())
                while True:
                    self._keep_books(ready=await self.ready())
                    self._upstreams.announce()
                    await asyncio.sleep(UPKEEP_S)
        finally:
            await self._engine.close()

    def _require_ready(self) -> None:
        self._upstreams.require_one()

    async def _run(
        self, segment: Segment, claim: Claim, usage: Usage
    ) -> AsyncGenerator[Event | Refused]:
        # It holds one segment at most. So a client that reads slowly keeps no upstream waiting.
        outbox: asyncio.Queue[Event | Refused | Exception] = asyncio.Queue()
        fetching = asyncio.create_task(self._deliver(segment, claim, usage, outbox.put_nowait))
        try:
            event = None
            while not isinstance(event, Done | Refused):
                if isinstance(event := await outbox.get(), Exception):
                    raise event
                yield event
        finally:
            fetching.cancel()

    async def _deliver(self, segment: Segment, claim: Claim, usage: Usage, post: _Post) -> None:
        try:
            if segment.preview:
                post(Started(b""))
            elif not await self._fetch(segment, claim, usage, post):
                return post(Refused(_RETRY_AFTER_S))
            self._slots.segment_done(claim.lease)
            post(Done())
        except Exception as error:
            post(error)
        finally:
            self._admission.review()

    async def _fetch(self, segment: Segment, claim: Claim, usage: Usage, post: _Post) -> bool:
        """False if others kept the upstreams busy for as long as a new stream may wait."""
        busy: set[Upstream] = set()
        give_up_at, pause_s = time.monotonic() + self._wait_s, _FIRST_PAUSE_S

        def may_go() -> bool:
            return claim.listener or self._slots.free > self._admission.queued(claim.shard)

        while claim.admitted or not busy or time.monotonic() < give_up_at:
            if (upstream := await self._upstreams.choose(busy, may_go)) in busy:
                await asyncio.sleep(pause_s)
                pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
                busy.clear()
                continue
            try:
                await self._pass_on(upstream, segment, claim, usage, post)
                return True
            except UpstreamError as error:
                if isinstance(error, BusyError) and not usage.audio_s:
                    busy.add(upstream)
                    continue
                self._upstreams.blame(upstream, error, claim.trace.request_id)
                if usage.audio_s or upstream.state != "down":
                    await self._upstreams.verdict()
                    raise ReplicaLostError("Its upstream failed.") from None
        return False

    async def _pass_on(
        self, upstream: Upstream, segment: Segment, claim: Claim, usage: Usage, post: _Post
    ) -> None:
        headers = {**claim.trace.parent, "x-request-id": claim.trace.request_id or claim.lease}
        began, rate = time.monotonic(), self._engine.capabilities.sample_rate
        self._slots.unheard += not claim.listener
        try:
            with self._upstreams.using(upstream):
                async with aclosing(self._engine.speak(upstream.url, segment, headers)) as windows:
                    async for samples in windows:
                        if not usage.audio_s:
                            post(Started(b""))
                        post(Audio(samples))
                        usage.audio_s += len(samples) / rate
                        usage.compute_s = time.monotonic() - began
                        self._slots.produced(claim.lease, len(samples) / rate)
        finally:
            self._slots.unheard -= not claim.listener
