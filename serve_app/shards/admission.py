"""The queue in front of a replica's ledger. Being in the replica, it is right for any ingress."""

import asyncio
import bisect
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from serve_app.settings import AdmissionSettings
from serve_app.shards.capacity import CapacityTracker, RtfMeter
from serve_app.shards.interface import Claim, Refused

_SHORTEST_STAY_S = 0.25
_RETRY_AFTER_S = (1, 30)


@dataclass(eq=False)
class _Waiter:
    claim: Claim
    meter: RtfMeter
    since: float
    admitted: asyncio.Event = field(default_factory=asyncio.Event)


class Admission:
    def __init__(
        self,
        settings: AdmissionSettings,
        fleet_size: Callable[[], int] | None = None,
        capacity: CapacityTracker | None = None,
    ) -> None:
        """`fleet_size` is given where the shard can have other replicas."""
        self.capacity = capacity or CapacityTracker(time.monotonic)
        self._settings = settings
        self._fleet_size = fleet_size
        self._queue: list[_Waiter] = []

    @property
    def _share(self) -> float:
        size = max(self._fleet_size(), 1) if self._fleet_size else 1
        return self._settings.utilisation * max(size - self._settings.spare_replicas, 1) / size

    def has_spare_time(self) -> bool:
        """Not if listeners were admitted on the strength of one another's slack."""
        return self.capacity.fits(self._share)

    async def enter(self, claim: Claim, meter: RtfMeter) -> Refused | None:
        """Wait for a lease. Whoever calls this must release it, even if cancelled."""
        if not claim.listener:
            # It takes nothing from listeners, so only the number of such requests is limited.
            if self.capacity.leases(listeners=False).total() > self._settings.queue:
                return Refused(_RETRY_AFTER_S[1])
            self.capacity.hold(claim, meter)
            return None

        left_s = self._settings.wait_s - claim.waited_s
        if len(self._queue) >= self._settings.queue and not claim.waited_s:
            left_s = 0
        # In a fleet it stays for ever longer spells, and looks for room elsewhere between them.
        stay_s = min(max(claim.waited_s, _SHORTEST_STAY_S), left_s) if self._fleet_size else left_s
        if await self._wait(_Waiter(claim, meter, time.monotonic() - claim.waited_s), stay_s):
            return None
        final = stay_s >= left_s
        if final:
            self.capacity.echo(claim.shard, meter, claim.audio_s)
        shortest_s, longest_s = _RETRY_AFTER_S
        return Refused(min(max(self.capacity.soonest_end_s(), shortest_s), longest_s), final)

    def review(self) -> None:
        """Admit from the head of the queue. Call it whenever room may have been made."""
        while self._queue and self._fits(head := self._queue[0]):
            self.capacity.hold(head.claim, head.meter)
            self._queue.pop(0).admitted.set()

    def queued(self, shard: str) -> int:
        return sum(waiter.claim.shard == shard for waiter in self._queue)

    def load(self, shard: str | None = None) -> float:
        """Replicas' worth of compute: owed to listeners, queued, or lately refused."""
        queued = sum(one.meter.rtf for one in self._queue if shard in (None, one.claim.shard))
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
        return self.capacity.fits(self._share, [(waiter.meter, waiter.claim.audio_s)])
