"""The compute that a replica has promised to listeners, and whether it can promise more."""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from serve_app.shards.interface import Claim

LEASE_GRACE_S = 5
"""A lease lapses this long after its listener ran dry without asking for the next segment."""
_LONGEST_ECHO_S = 30
_MOST_ECHOES = 10_000
_METER_HALF_LIFE_S = 20


class RtfMeter:
    """An engine's real-time factor: compute time over audio time, for the latest audio."""

    def __init__(self) -> None:
        self._compute_s = self._audio_s = 0.0

    @property
    def rtf(self) -> float:
        return self._compute_s / self._audio_s if self._audio_s else 0

    def record(self, compute_s: float, audio_s: float) -> None:
        kept = 0.5 ** (audio_s / _METER_HALF_LIFE_S)
        self._compute_s = kept * self._compute_s + compute_s
        self._audio_s = kept * self._audio_s + audio_s


@dataclass
class _Promise:
    claim: Claim
    meter: RtfMeter
    audio_s: float
    dry_at: float | None
    paused_at: float | None = None
    """Set between segments."""


class CapacityTracker:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._promises: dict[str, _Promise] = {}
        self._echoes: deque[tuple[float, str, float]] = deque(maxlen=_MOST_ECHOES)
        """Demand that holds no lease: until when, on which shard, and at what RTF."""

    def hold(self, claim: Claim, meter: RtfMeter) -> None:
        """Begin or renew a lease, as a segment begins."""
        dry_at = None if claim.slack_s is None else self._clock() + claim.slack_s
        self._promises[claim.lease] = _Promise(claim, meter, claim.audio_s, dry_at)

    def produced(self, lease: str, audio_s: float) -> None:
        if promise := self._promises.get(lease):
            promise.dry_at = self._clock() + self._slack_s(promise) + audio_s
            promise.audio_s = max(promise.audio_s - audio_s, 0)

    def segment_done(self, lease: str) -> None:
        if (promise := self._promises.get(lease)) is None:
            return
        promise.paused_at = self._clock()
        if promise.claim.last:
            self.release(lease)
            if promise.claim.listener:
                self.echo(promise.claim.shard, promise.meter, self._slack_s(promise))

    def release(self, lease: str) -> None:
        self._promises.pop(lease, None)

    def echo(self, shard: str, meter: RtfMeter, audio_s: float) -> None:
        """Count as load a listener that is playing finished audio, or was turned away."""
        self._echoes.append((self._clock() + min(audio_s, _LONGEST_ECHO_S), shard, meter.rtf))

    def expire(self) -> None:
        now = self._clock()
        for lease, promise in list(self._promises.items()):
            if promise.paused_at is not None:
                dry_at = promise.dry_at if promise.claim.listener else None
                if now > max(promise.paused_at, dry_at or 0) + LEASE_GRACE_S:
                    self.release(lease)

    def fits(self, share: float, newcomers: Iterable[tuple[RtfMeter, float]] = ()) -> bool:
        """Whether `share` of the time keeps every listener fed, with these streams added.

        A listener needs nothing until its slack has run out, and then its RTF until its audio
        ends. Earliest-deadline-first meets every deadline exactly if the work that falls due by
        any time fits in that time. So a stream that is far ahead leaves room for a short one.
        """
        streams = [(self._slack_s(p), p.audio_s, p.meter.rtf) for p in self._listeners()]
        streams += [(0, audio_s, meter.rtf) for meter, audio_s in newcomers]
        if len(streams) < 2:
            # However slow the engine is, it does its best for one.
            return True
        changes = [(slack_s, rtf) for slack_s, _, rtf in streams]
        changes += [(slack_s + audio_s, -rtf) for slack_s, audio_s, rtf in streams]
        due_s = rate = previous_s = 0.0
        for at_s, change in sorted(changes):
            due_s += rate * (at_s - previous_s)
            if due_s > share * at_s:
                return False
            rate, previous_s = rate + change, at_s
        return True

    def someone_is_about_to_ask(self, within_s: float, slack_s: float) -> bool:
        """Whether a listener with less than `slack_s` finished a segment within `within_s`."""
        since = self._clock() - within_s
        return any(
            p.paused_at is not None and p.paused_at > since and self._slack_s(p) < slack_s
            for p in self._listeners()
        )

    def soonest_end_s(self) -> float:
        return min((p.audio_s for p in self._listeners()), default=0)

    def leases(self, *, listeners: bool = True) -> Counter[str]:
        """By shard. Without `listeners`, only those of work that has none."""
        claims = (promise.claim for promise in self._promises.values())
        return Counter(claim.shard for claim in claims if listeners or not claim.listener)

    def load(self, shard: str | None = None) -> float:
        now = self._clock()
        demands = [(p.claim.shard, p.meter.rtf) for p in self._listeners()]
        demands += [(name, rtf) for until, name, rtf in self._echoes if until > now]
        return sum(rtf for name, rtf in demands if shard in (None, name))

    def _listeners(self) -> Iterable[_Promise]:
        return (promise for promise in self._promises.values() if promise.claim.listener)

    def _slack_s(self, promise: _Promise) -> float:
        return 0 if promise.dry_at is None else max(promise.dry_at - self._clock(), 0)
