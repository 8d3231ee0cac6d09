"""An estimate of where the listener is, for the shard's scheduler."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_JITTER_BUFFER_S = 0.1
"""A player is taken to start this late, so that being late by less is not a stall."""
_BLOCKED_S = 0.5
_UNREAD_S = 5
"""The least audio that it takes to fill the buffers on the way to a client."""


class Playback:
    """Assumes a player that starts at once, and waits whenever it runs dry."""

    def __init__(self) -> None:
        self._dry_at: float | None = None
        self._buffer_s = _JITTER_BUFFER_S

    @property
    def slack_s(self) -> float | None:
        """Audio sent but not yet played. None until some has been sent."""
        return None if self._dry_at is None else max(self._dry_at - time.monotonic(), 0)

    def start_again(self) -> None:
        """The listener ran dry for want of text, which is no stall."""
        self._dry_at, self._buffer_s = None, _JITTER_BUFFER_S

    def sent(self, audio_s: float) -> float:
        """Returns how long the listener had been without sound."""
        now = time.monotonic()
        late_s = 0 if self._dry_at is None else max(now - self._dry_at, 0)
        self._dry_at = now + (self.slack_s or 0) + audio_s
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
            self._dry_at = now + min(slack_s, max(self.slack_s or 0, _UNREAD_S))
