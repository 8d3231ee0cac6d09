"""A stream's deadline, which the ingress, admission and the scheduler all keep in this form."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

JITTER_BUFFER_S = 0.1
"""A player is assumed to start this late, so audio that is late by less is not a stall."""
_BLOCKED_S = 0.5
_UNREAD_S = 5
"""The least audio that it takes to fill the buffers on the way to a client."""


def heartbeat_interval_s(slack_s: float | None) -> float:
    """How often a replica must show that it is alive, for a listener with this much to play."""
    return 0.25 if slack_s is None else min(max(slack_s / 10, 0.04), 1)


class Deadline:
    """The time at which a listener will have played all the audio made for it so far."""

    def __init__(
        self, slack_s: float | None = None, clock: Callable[[], float] | None = None
    ) -> None:
        self._clock = clock or time.monotonic
        self.at = None if slack_s is None else self._clock() + slack_s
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


class Playback(Deadline):
    """The ingress's deadline, for a player that starts at once and waits whenever it runs dry."""

    _buffer_s = JITTER_BUFFER_S

    def start_again(self) -> None:
        """Call this if the listener ran dry because no text came, which is not a stall."""
        self.at, self._buffer_s = None, JITTER_BUFFER_S

    def sent(self, audio_s: float) -> float:
        """Returns how long the listener had been without sound."""
        late_s = self.extend(audio_s)
        stall_s = max(late_s - self._buffer_s, 0)
        self._buffer_s = max(self._buffer_s - late_s, 0)
        return stall_s

    @contextmanager
    def sending(self, audio_s: float) -> Iterator[float]:
        """`sent`, for a send that may block. A client that is not reading has not run dry."""
        stall_s, began = self.sent(audio_s), time.monotonic()
        slack_s = self.slack_s or 0
        yield stall_s
        if (now := time.monotonic()) - began > _BLOCKED_S:
            self.at = now + min(slack_s, max(self.slack_s or 0, _UNREAD_S))
