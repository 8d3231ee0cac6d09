"""A replica's queue of streams that want a lease. It is in the replica, so ingresses share it."""

import asyncio
import bisect
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from serve_app.settings import AdmissionSettings
from serve_app.shards.capacity import CapacityTracker, reserved_s
from serve_app.shards.cost import StreamCost
from serve_app.shards.deadline import Deadline
from serve_app.shards.demand import Demand, Stream
from serve_app.shards.interface import Claim, Refused

_SHORTEST_STAY_S = 0.25
_LONGEST_STAY_S = 2
_SEARCH_S = 0.25
"""How long a stream that has begun looks for a replica with room for all the rest of it."""
_RESUME_S = 1
"""The same, for one that is silent anyway, as when its LLM has only now gone on."""
_RETRY_AFTER_S = (1, 30)


@dataclass(eq=False)
class _Waiter:
    claim: Claim
    cost: StreamCost
    since: float
    deadline: Deadline
    admitted: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def place(self) -> tuple[bool, float]:
        return not self.claim.admitted, self.since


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

    def has_spare_time(self) -> bool:
        """Whether work with no listener can run without delaying a live stream."""
        return self.capacity.fits(self._settings.utilisation)

    async def enter(self, claim: Claim, cost: StreamCost) -> Refused | None:
        """Renews a lease or waits for one. The caller must release it, even if it is cancelled."""
        if not claim.listener:
            # Such work runs only in spare time, so only the number of requests is limited.
            is_full = self.capacity.leases(listeners=False).total() > self._settings.queue
            if is_full and not claim.admitted:
                return Refused(_RETRY_AFTER_S[1])
        elif not claim.admitted:
            return await self._enter_new(claim, cost)
        elif not self.capacity.covers(claim, cost):
            return await self._enter_again(claim, cost)
        self.capacity.reserve(claim, cost)
        return None

    def review(self) -> None:
        """Admits those that fit, in order. Call it whenever capacity may have been freed.

        A new stream may pass a longer one that does not fit, unless that has begun.
        """
        too_long_s, demand = math.inf, None
        for waiter in list(self._queue):
            if waiter.claim.admitted or reserved_s(waiter.claim) < too_long_s:
                if self._admit(waiter, demand := demand or self.capacity.demand()):
                    demand = None
                else:
                    too_long_s = 0 if waiter.claim.admitted else reserved_s(waiter.claim)

    def queued(self, shard: str) -> int:
        return sum(waiter.claim.shard == shard for waiter in self._queue)

    def load(self, shard: str | None = None) -> float:
        """The compute that is reserved, queued or was lately refused, counted in replicas."""
        queued = sum(one.cost.rtf for one in self._queue if shard in (None, one.claim.shard))
        return self.capacity.load(shard) + queued

    async def _enter_new(self, claim: Claim, cost: StreamCost) -> Refused | None:
        left_s = self._settings.wait_s - claim.waited_s
        if len(self._queue) >= self._settings.queue and not claim.waited_s:
            left_s = 0
        # In a fleet, a stream tries one replica after another, and waits longer at each.
        stay_s = min(max(claim.waited_s, _SHORTEST_STAY_S), left_s) if self._fleet_size else left_s
        if await self._wait(claim, cost, stay_s):
            return None
        final = stay_s >= left_s
        if final:
            self.capacity.record_demand(claim.shard, cost, claim.audio_s)
        shortest_s, longest_s = _RETRY_AFTER_S
        return Refused(min(max(self.capacity.soonest_end_s(), shortest_s), longest_s), final)

    async def _enter_again(self, claim: Claim, cost: StreamCost) -> Refused | None:
        """For a stream that has begun, and whose lease expired or was at another replica."""
        self.capacity.release(claim.lease)
        stay_s = min(claim.waited_s, _LONGEST_STAY_S) if self._fleet_size else None
        return None if await self._wait(claim, cost, stay_s) else Refused(0, final=False)

    async def _wait(self, claim: Claim, cost: StreamCost, stay_s: float | None) -> bool:
        waiter = _Waiter(claim, cost, time.monotonic() - claim.waited_s, Deadline(claim.slack_s))
        bisect.insort(self._queue, waiter, key=lambda other: other.place)
        try:
            if claim.admitted:
                # Hundreds may arrive at once from a lost replica, so only this one is tested.
                self._admit(waiter, self.capacity.demand())
            elif not self._queue[0].claim.admitted:
                self.review()
            with suppress(TimeoutError):
                async with asyncio.timeout(stay_s):
                    await waiter.admitted.wait()
            return waiter.admitted.is_set()
        finally:
            if not waiter.admitted.is_set():
                self._queue.remove(waiter)

    def _admit(self, waiter: _Waiter, demand: Demand) -> bool:
        """A stream that has begun gets a lease for one segment, if the rest of it does not fit."""
        claim, slack_s, rtf = waiter.claim, waiter.deadline.slack_s or 0, waiter.cost.rtf
        has_begun = claim.admitted and claim.has_begun
        share = self._share_for_begun_streams if has_begun else self._share_for_new_streams
        if self._has_room:
            is_whole = bool(slack_s) or self._has_room()
        else:
            is_whole = demand.fits(share, Stream(slack_s, reserved_s(claim), rtf))
        if not is_whole:
            segment = Stream(slack_s, claim.segment_s, rtf)
            settles = has_begun and self._settles_for_a_segment(waiter)
            if not (settles and demand.fits(share, segment)):
                return False
            claim = replace(claim, audio_s=claim.segment_s, is_open_ended=False)
        # A listener that has run dry starts afresh, so that it cannot stall others.
        reservation = self.capacity.reserve(replace(claim, slack_s=slack_s or None), waiter.cost)
        reservation.is_for_one_segment = not is_whole
        self._queue.remove(waiter)
        waiter.admitted.set()
        return True

    def _settles_for_a_segment(self, waiter: _Waiter) -> bool:
        search_s = _SEARCH_S if self._fleet_size else 0
        patience_s = _RESUME_S if waiter.claim.slack_s is None else search_s
        return time.monotonic() >= waiter.since + patience_s and not self._has_room

    @property
    def _share_for_begun_streams(self) -> float:
        """They may take the room that is kept for lost replicas, and half of the safety margin."""
        return (1 + self._settings.utilisation) / 2

    @property
    def _share_for_new_streams(self) -> float:
        size = max(self._fleet_size(), 1) if self._fleet_size else 1
        return self._settings.utilisation * max(size - self._settings.spare_replicas, 1) / size
