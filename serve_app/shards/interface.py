"""The protocol between the pipeline and a shard, whether that runs in this process or on Ray."""

import uuid
from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass, field
from typing import Protocol

from engines.contract import Event, Segment
from serve_app.telemetry.traces import Trace


class ShardUnavailableError(Exception):
    """No replica can do the work now, but one may be able to later."""


class ShardDownError(ShardUnavailableError):
    """The shard is down and is not restarting, so a request with no audio yet fails at once."""


class ReplicaLostError(ShardUnavailableError):
    """The replica died or hung while it had the segment. The segment may be the cause."""


class EngineHungError(ReplicaLostError):
    """The replica is about to be replaced."""


@dataclass(frozen=True)
class Claim:
    """The capacity that an utterance needs. It is sent with each of the utterance's segments.

    A replica that has never seen the utterance can take it over from the claim alone.
    Times are durations, because the machines' clocks differ.
    """

    shard: str = ""
    lease: str = field(default_factory=lambda: uuid.uuid4().hex)
    """The ID under which a replica keeps the capacity reserved between segments."""
    slack_s: float | None = None
    """The listener's unplayed audio, or None if it has had none yet."""
    audio_s: float = 0
    """An estimate of the audio for the text that is known and unspoken, this segment included."""
    last: bool = True
    listener: bool = True
    admitted: bool = True
    """Whether any replica has admitted the utterance. If so, none may refuse it for good."""
    waited_s: float = 0
    """Time already spent in other replicas' queues."""
    trace: Trace = field(default_factory=Trace)
    segment_s: float = 0
    """This segment's part of `audio_s`."""
    is_open_ended: bool = False
    """Whether more text may arrive before the listener runs dry."""
    stretch: float = 1
    """The listener plays the engine's audio this many times as fast."""
    has_begun: bool = True
    """False until the listener has had some audio. A wait is then a late start, and not a gap."""


@dataclass(frozen=True)
class Admitted:
    """The first reply to a claim that had not been admitted before."""


@dataclass(frozen=True)
class Refused:
    """The replica has no room. No more replies follow."""

    retry_after_s: float
    final: bool = True
    """False if the utterance has time left to wait at another replica."""


@dataclass(frozen=True)
class TakenOver:
    """The replica fell silent. The following replies are another's, for the `Remainder`."""


Reply = Event | Admitted | Refused | TakenOver
Remainder = Callable[[], tuple[Segment, Claim]]
"""Returns the request that would continue a segment from the last reply that was read."""


class Shard(Protocol):
    async def ready(self) -> bool:
        """Whether the shard has a replica that has finished its warm-up synthesis."""

    def synthesise(
        self, segment: Segment, claim: Claim, remainder: Remainder | None = None
    ) -> AsyncGenerator[Reply]:
        """Ends with `Done` or `Refused`. Closing it early stops the work and ends the lease.

        With a `remainder`, the shard may have another replica take the segment over.
        """

    def release(self, lease: str) -> None:
        """Ends a lease when its utterance stops using the shard. Safe to repeat."""
