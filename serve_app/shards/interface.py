"""What the pipeline needs of a shard, in either of its forms."""

import uuid
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Protocol

from engines.contract import Event, Segment
from serve_app.telemetry.traces import Trace


class ShardUnavailableError(Exception):
    """No replica can do the work now. One may later."""


class ShardDownError(ShardUnavailableError):
    """And nothing says that one soon will. A caller who has heard nothing is not kept waiting."""


class ReplicaLostError(ShardUnavailableError):
    """The replica died or hung while it had the segment, which may be why."""


@dataclass(frozen=True)
class Claim:
    """What an utterance asks of a replica, sent with each of its segments.

    It says everything, so that a replica that has never seen the utterance can take it over.
    Times are durations, because the machines' clocks differ.
    """

    shard: str = ""
    lease: str = field(default_factory=lambda: uuid.uuid4().hex)
    slack_s: float | None = None
    """The listener's unplayed audio, or None if it has had none yet."""
    audio_s: float = 0
    """An estimate of the audio that is still to be made, this segment's included."""
    last: bool = True
    listener: bool = True
    admitted: bool = True
    waited_s: float = 0
    """In other replicas' queues."""
    trace: Trace = field(default_factory=Trace)


@dataclass(frozen=True)
class Admitted:
    """Comes before the events of a segment whose claim was not yet admitted."""


@dataclass(frozen=True)
class Refused:
    """Comes in place of them."""

    retry_after_s: float
    final: bool = True
    """If not, the utterance has time left to wait at another replica."""


Reply = Event | Admitted | Refused


class Lease(Protocol):
    """One utterance's dealings with a shard."""

    def speak(self, segment: Segment, claim: Claim) -> AsyncGenerator[Reply]:
        """Closing the generator stops the work, and gives back the capacity."""

    def release(self, claim: Claim) -> None:
        """The utterance has ended before its last segment did."""


class Shard(Protocol):
    """One that also has `lease() -> Lease` is spoken to through that, and controls admission."""

    async def ready(self) -> bool:
        """Whether a replica that has finished its warm-up synthesis is there."""

    def speak(self, segment: Segment, slack_s: float | None) -> AsyncGenerator[Event]:
        """A lone segment, which is never refused. Closing the generator stops the work."""


def lease_on(shard: Shard) -> Lease:
    lease: Lease = shard.lease() if hasattr(shard, "lease") else _Unmetered(shard)
    return lease


@dataclass(frozen=True)
class _Unmetered:
    shard: Shard

    def speak(self, segment: Segment, claim: Claim) -> AsyncGenerator[Reply]:
        return self.shard.speak(segment, claim.slack_s)

    def release(self, claim: Claim) -> None:
        pass
