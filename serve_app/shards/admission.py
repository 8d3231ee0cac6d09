"""A replica's queue of new streams. It lives in the replica, so all ingresses share it."""

import asyncio
import bisect
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from serve_app.settings import AdmissionSettings
from serve_app.shards.capacity import CapacityTracker, StreamCost
from serve_app.shards.interface import Claim, Refused

_SHORTEST_STAY_S = 0.25
_RETRY_AFTER_S = (1, 30)


@dataclass(eq=False)
class _Waiter:
    claim: Claim
    cost: StreamCost
    since: float
    admitted: asyncio.Event = field(default_factory=asyncio.Event)


class Admission:
    def __init__(
        self,
        settings: AdmissionSettings,
        fleet_size: Callable[[], int] | None = None,
        capacity: CapacityTracker | None = None,
        has_room: Callable[[], bool] | None = None,
    ) -> None:
        """`fleet_size` is given where the shard can have other replicas.

        `has_room` replaces the test of deadlines, for a replica whose limit is not compute.
        """
        self._has_room = has_room
        self.capacity = capacity or CapacityTracker(time.monotonic)
        self._settings = settings
        self._fleet_size = fleet_size
        self._queue: list[_Waiter] = []

    @property
    def _share(self) -> float:
        size = max(self._fleet_size(), 1) if self._fleet_size else 1
        return self._settings.utilisation * max(size - self._settings.spare_replicas, 1) / size

    def has_spare_time(self) -> bool:
        """Whether work with no listener can run without delaying a live stream."""
        return self.capacity.fits(self._share)

    async def enter(self, claim: Claim, cost: StreamCost) -> Refused | None:
        """Waits for a lease. The caller must release it, even if it is cancelled meanwhile."""
        if not claim.listener:
            # Such work runs only in spare time, so only the number of requests is limited.
            if self.capacity.leases(listeners=False).total() > self._settings.queue:
                return Refused(_RETRY_AFTER_S[1])
            self.capacity.reserve(claim, cost)
            return None

        left_s = self._settings.wait_s - claim.waited_s
        if len(self._queue) >= self._settings.queue and not claim.waited_s:
            left_s = 0
        # In a fleet, a stream tries one replica after another, and waits longer at each.
        stay_s = min(max(claim.waited_s, _SHORTEST_STAY_S), left_s) if self._fleet_size else left_s
        if await self._wait(_Waiter(claim, cost, time.monotonic() - claim.waited_s), stay_s):
            return None
        final = stay_s >= left_s
        if final:
            self.capacity.record_demand(claim.shard, cost, claim.audio_s)
        shortest_s, longest_s = _RETRY_AFTER_S
        return Refused(min(max(self.capacity.soonest_end_s(), shortest_s), longest_s), final)

    def review(self) -> None:
        """Admits from the head of the queue. Call it whenever capacity may have been freed."""
        while self._queue and self._fits(head := self._queue[0]):
            self.capacity.reserve(head.claim, head.cost)
            self._queue.pop(0).admitted.set()

    def queued(self, shard: str) -> int:
        return sum(waiter.claim.shard == shard for waiter in self._queue)

    def load(self, shard: str | None = None) -> float:
        """The compute that is reserved, queued or was lately refused, counted in replicas."""
        queued = sum(one.cost.rtf for one in self._queue if shard in (None, one.claim.shard))
        return self.capacity.load(shard) + queued

    async def _wait(self, waiter: _Waiter, stay_s: float) -> bool:
        bisect.insort(self._queue, waiter, key=lambda other: other.since)
        try:
            self.review()
            with suppress(TimeoutError):
                async with asyncio.timeout(stay_s):
                    await waiter.admitted.wait()
            return waiter.admitted.is_set()
        finally:
            if not waiter.admitted.is_set():
                self._queue.remove(waiter)
                self.review()

    def _fits(self, waiter: _Waiter) -> bool:
        if self._has_room:
            return self._has_room()
        return self.capacity.fits(self._share, [(waiter.cost, waiter.claim.audio_s)])
