"""A stream's deadline, which the ingress, admission and the scheduler all keep in this form."""

import time
from collections.abc import Callable


class Deadline:
    """The time at which a listener will have played all the audio made for it so far."""

    def __init__(
        self, slack_s: float | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._clock = clock
        self.at = None if slack_s is None else clock() + slack_s
        """None until the listener has had some audio."""

    @property
    def slack_s(self) -> float | None:
        """The audio that the listener has left to play, or None if it has had none."""
        return None if self.at is None else max(self.at - self._clock(), 0)

    def extend(self, audio_s: float) -> float:
        """Adds audio, and returns how late it is. A player that ran dry does not skip ahead."""
        now = self._clock()
        due_at = now if self.at is None else self.at
        self.at = max(due_at, now) + audio_s
        return max(now - due_at, 0)
