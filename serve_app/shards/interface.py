"""What the pipeline needs of a shard, in either of its forms."""

from collections.abc import AsyncGenerator
from typing import Protocol

from engines.contract import Event, Segment


class ShardUnavailableError(Exception):
    """No replica can do the work now. One may later."""


class Shard(Protocol):
    async def ready(self) -> bool:
        """Whether a replica that has finished its warm-up synthesis is there."""

    def speak(self, segment: Segment, slack_s: float | None) -> AsyncGenerator[Event]:
        """Closing the generator stops the work.

        `slack_s` is how much unplayed audio the listener has, or None if it has had none yet.
        It is a duration, not a time, because the machines' clocks differ.
        """
