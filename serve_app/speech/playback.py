"""An estimate of where the listener is, for the shard's scheduler."""

import time


class Playback:
    """Assumes a player that starts at once, and waits whenever it runs dry."""

    def __init__(self) -> None:
        self._dry_at: float | None = None

    @property
    def slack_s(self) -> float | None:
        """Audio sent but not yet played. None until some has been sent."""
        return None if self._dry_at is None else max(self._dry_at - time.monotonic(), 0)

    def sent(self, audio_s: float) -> None:
        self._dry_at = time.monotonic() + (self.slack_s or 0) + audio_s
