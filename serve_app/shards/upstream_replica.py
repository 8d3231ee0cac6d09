"""A replica that forwards segments to other servers. Its capacity is their request slots."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass

from engines.contract import Audio, Done, Segment, Started
from engines.upstream import BusyError, UpstreamEngine, UpstreamError
from serve_app.redis_link import RedisLink
from serve_app.settings import Settings
from serve_app.shards.admission import Admission
from serve_app.shards.base_replica import UPKEEP_S, BaseReplica, Job
from serve_app.shards.interface import Refused, ReplicaLostError
from serve_app.shards.upstream_slots import SharedSlots
from serve_app.shards.upstreams import Upstream, Upstreams

_FIRST_BACKOFF_S, _LONGEST_BACKOFF_S = 0.02, 0.5
_RETRY_AFTER_S = 2


@dataclass(frozen=True)
class _SlotCost:
    rtf: float


class UpstreamReplica(BaseReplica):
    """An upstream cannot pause a segment, so each listener keeps a slot for its whole utterance."""

    def __init__(
        self,
        engine: UpstreamEngine,
        shard: str,
        settings: Settings,
        fleet_size: Callable[[], int] | None = None,
    ) -> None:
        """`fleet_size` is given where the shard can have other replicas."""
        self._engine, self._wait_s = engine, settings.admission.wait_s
        self._shared = SharedSlots(redis := _redis_of(settings), engine.concurrency)
        divide_among = None if redis else fleet_size
        probe_s = settings.liveness.probe_s
        self._upstreams = Upstreams(engine, shard, probe_s, self._shared, divide_among)
        admission = Admission(settings.admission, divide_among, has_room=self._has_room)
        cost = _SlotCost(1 / (engine.concurrency * len(engine.urls)))
        super().__init__(admission, cost, [shard], engine.capabilities.sample_rate)
        self._background_segments = 0
        """How many segments with no listener are using a slot."""
        self._has_started = False

    async def start(self) -> None:
        """Succeeds even if every upstream is down, since one may take many minutes to load."""
        self._watching = asyncio.create_task(self._watch())
        await self._upstreams.wait_until_tested()
        self._has_started = True

    async def ready(self) -> bool:
        return self._has_started and bool(self._upstreams.slots)

    async def serve_until_broken(self) -> None:
        await self._watching

    def release(self, lease: str) -> None:
        super().release(lease)
        self._give_back_slots()

    def _give_back_slots(self) -> None:
        self._shared.keep_only(held.claim.lease for held in self._capacity.listeners())

    async def _watch(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._upstreams.watch())
                tasks.create_task(self._shared.maintain())
                while True:
                    self._upkeep(ready=await self.ready())
                    self._give_back_slots()
                    self._upstreams.notify()
                    await asyncio.sleep(UPKEEP_S)
        finally:
            await self._engine.close()

    def _require_ready(self) -> None:
        self._upstreams.require_one()

    @property
    def _free_slots(self) -> int:
        return self._upstreams.slots - len(self._capacity.listeners()) - self._background_segments

    def _has_room(self) -> bool:
        # With every upstream down, queued streams are admitted so that they fail at once.
        return not self._upstreams.slots or self._free_slots > 0

    @contextmanager
    def _running(self, segment: Segment, job: Job) -> Iterator[None]:
        task = asyncio.create_task(self._run(segment, job))
        try:
            yield
        finally:
            task.cancel()

    async def _run(self, segment: Segment, job: Job) -> None:
        try:
            if segment.preview:
                job.post(Started(b""))
            is_done = segment.preview or await self._try_upstreams(segment, job)
            job.post(Done() if is_done else Refused(_RETRY_AFTER_S))
        except Exception as error:
            job.post(error)
        finally:
            self._admission.review()
            self._give_back_slots()

    async def _try_upstreams(self, segment: Segment, job: Job) -> bool:
        """Returns False if the upstreams stayed busy for as long as a new stream may wait."""
        claim, usage = job.reservation.claim, job.usage
        busy: set[Upstream] = set()
        give_up_at, backoff_s = time.monotonic() + self._wait_s, _FIRST_BACKOFF_S

        def may_start() -> bool:
            return claim.listener or self._free_slots > self._admission.queued(claim.shard)

        while True:
            held_url = self._shared.url_of(claim.lease)
            if (upstream := await self._upstreams.choose(busy, may_start, held_url)) in busy:
                if not claim.admitted and time.monotonic() >= give_up_at:
                    return False
                await asyncio.sleep(backoff_s)
                backoff_s = min(2 * backoff_s, _LONGEST_BACKOFF_S)
                busy.clear()
                continue
            try:
                await self._forward(upstream, segment, job)
                return True
            except UpstreamError as error:
                if isinstance(error, BusyError) and not usage.audio_s:
                    busy.add(upstream)
                    continue
                self._upstreams.record_failure(upstream, error, claim.trace.request_id)
                if usage.audio_s or upstream.state != "down":
                    await self._upstreams.wait_until_known()
                    raise ReplicaLostError("Its upstream failed.") from None

    async def _forward(self, upstream: Upstream, segment: Segment, job: Job) -> None:
        claim, began = job.reservation.claim, time.monotonic()
        headers = {**claim.trace.parent, "x-request-id": claim.trace.request_id or claim.lease}
        self._background_segments += not claim.listener
        try:
            with self._upstreams.using(upstream), self._shared.new_holder() as request:
                # A listener keeps its slot between segments, for as long as it keeps its lease.
                holder = claim.lease if claim.listener else request
                if not await self._shared.take(upstream.url, holder, is_listener=claim.listener):
                    raise BusyError("Other replicas are using all of its slots.")
                async with aclosing(self._engine.speak(upstream.url, segment, headers)) as windows:
                    async for samples in windows:
                        if not job.usage.audio_s:
                            job.post(Started(b""))
                        job.post(Audio(samples))
                        job.usage.compute_s = time.monotonic() - began
        finally:
            self._background_segments -= not claim.listener


def _redis_of(settings: Settings) -> RedisLink | None:
    url, password = (
        secret.get_secret_value() if secret else None
        for secret in (settings.redis_url, settings.redis_password)
    )
    return RedisLink(url, password) if url else None
