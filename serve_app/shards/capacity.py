"""The compute that a replica has reserved for listeners, and whether it has room for more."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from serve_app.shards.cost import StreamCost
from serve_app.shards.deadline import Deadline
from serve_app.shards.demand import Demand, Stream
from serve_app.shards.interface import Claim

LEASE_GRACE_S = 0.5
"""A lease expires this long after its listener ran dry without asking for the next segment."""
_OPEN_ENDED_S = 600
"""A text that is still arriving may go on for any time, so this much audio is reserved for it."""
_UNDERESTIMATE_S = 5
_MOST_COST_GROWTH = 1.25
_LONGEST_DEMAND_S = 30
_MOST_DEMANDS = 10_000


def reserved_s(claim: Claim) -> float:
    """The audio that a lease for this claim must cover."""
    return claim.audio_s + _OPEN_ENDED_S * claim.is_open_ended


@dataclass
class Reservation:
    claim: Claim
    cost: StreamCost
    deadline: Deadline
    audio_s: float
    """An estimate of the audio that is still to be made, for the text that is known."""
    paused_at: float | None = None
    """When the last segment ended, or None while one is being made."""
    is_for_one_segment: bool = False

    @property
    def slack_s(self) -> float:
        return self.deadline.slack_s or 0

    @property
    def reserved_s(self) -> float:
        return self.audio_s + _OPEN_ENDED_S * self.claim.is_open_ended

    def produced(self, audio_s: float) -> None:
        self.deadline.extend(audio_s)
        self.audio_s = max(self.audio_s - audio_s, 0)


class CapacityTracker:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._reservations: dict[str, Reservation] = {}
        self._demands: deque[tuple[float, str, float]] = deque(maxlen=_MOST_DEMANDS)
        """Load that holds no lease: until when, on which shard, and at what RTF."""

    def reserve(self, claim: Claim, cost: StreamCost) -> Reservation:
        """Begins or renews a lease, as a segment begins."""
        reservation = Reservation(claim, cost, Deadline(claim.slack_s, self._clock), claim.audio_s)
        self._reservations[claim.lease] = reservation
        return reservation

    def held(self, lease: str) -> Reservation | None:
        return self._reservations.get(lease)

    def covers(self, claim: Claim, cost: StreamCost) -> bool:
        """Whether the claim has a lease, and has not grown far longer or costlier than that."""
        if (held := self._reservations.get(claim.lease)) is None:
            return False
        is_longer = reserved_s(claim) > 2 * held.reserved_s + _UNDERESTIMATE_S
        return not is_longer and cost.rtf <= _MOST_COST_GROWTH * held.cost.rtf

    def segment_done(self, lease: str) -> None:
        if (done := self._reservations.get(lease)) is None:
            return
        done.paused_at = self._clock()
        if done.claim.last or done.is_for_one_segment:
            self.release(lease)
            if done.claim.last and done.claim.listener:
                self.record_demand(done.claim.shard, done.cost, done.slack_s)

    def release(self, lease: str) -> None:
        self._reservations.pop(lease, None)

    def record_demand(self, shard: str, cost: StreamCost, audio_s: float) -> None:
        """Counts as load a listener that is still playing finished audio, or was refused."""
        self._demands.append((self._clock() + min(audio_s, _LONGEST_DEMAND_S), shard, cost.rtf))

    def expire(self) -> None:
        now = self._clock()
        for lease, held in list(self._reservations.items()):
            if held.paused_at is not None:
                dry_at = held.deadline.at if held.claim.listener else None
                if now > max(held.paused_at, dry_at or 0) + LEASE_GRACE_S:
                    self.release(lease)

    def demand(self) -> Demand:
        return Demand(
            [Stream(one.slack_s, one.reserved_s, one.cost.rtf) for one in self.listeners()]
        )

    def fits(self, share: float, newcomers: Iterable[tuple[StreamCost, float]] = ()) -> bool:
        """Whether the listeners fit, together with new ones of these costs and lengths."""
        return self.demand().fits(share, *(Stream(0, s, cost.rtf) for cost, s in newcomers))

    def expects_segment(self, within_s: float, slack_s: float) -> bool:
        """Whether a listener with less than `slack_s` finished a segment within `within_s`."""
        since = self._clock() - within_s
        return any(
            held.paused_at is not None and held.paused_at > since and held.slack_s < slack_s
            for held in self.listeners()
        )

    def least_paused_slack_s(self) -> float:
        """The least slack of any listener that is between segments, as when it waits for text."""
        paused = (held for held in self.listeners() if held.paused_at is not None)
        return min((held.slack_s for held in paused), default=math.inf)

    def soonest_end_s(self) -> float:
        return min((held.audio_s for held in self.listeners()), default=0)

    def leases(self, *, listeners: bool = True) -> Counter[str]:
        """Counts the leases by shard. With `listeners` false, only those with no listener."""
        claims = (held.claim for held in self._reservations.values())
        return Counter(claim.shard for claim in claims if listeners or not claim.listener)

    def load(self, shard: str | None = None) -> float:
        now = self._clock()
        demands = [(held.claim.shard, held.cost.rtf) for held in self.listeners()]
        demands += [(name, rtf) for until, name, rtf in self._demands if until > now]
        return sum(rtf for name, rtf in demands if shard in (None, name))

    def listeners(self) -> list[Reservation]:
        return [held for held in self._reservations.values() if held.claim.listener]
