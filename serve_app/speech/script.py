"""A text that may still be growing, and how much of it has been taken to be spoken."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from serve_app.speech.errors import TooLargeError
from serve_app.text.boundaries import spoken_length
from serve_app.text.splitting import Piece, has_words, next_piece

PAUSE_S = 0.5
_OPENING_LENGTH = 30
"""Clauses go singly until this much is out. It plays for long enough to finish a sentence."""
_NOTICE_S = 1.5
"""How long before the listener runs dry a piece must be asked for."""


class Script:
    def __init__(self, limit_chars: int, *, hurry: bool = True, pause_s: float = PAUSE_S) -> None:
        """After `pause_s` with no new text, what there is gets spoken."""
        self.text = ""
        self.is_whole = False
        self._limit_chars = limit_chars
        self._hurry = hurry
        self._pause_s = pause_s
        self._position = 0
        self._flushed_chars = 0
        self._written_at = time.monotonic()
        self._changed = asyncio.Event()
        self._error: Exception | None = None

    @classmethod
    def of(cls, text: str) -> "Script":
        script = cls(len(text), hurry=False)
        script.add(text)
        script.finish()
        return script

    def add(self, text: str) -> None:
        if len(self.text) + len(text) > self._limit_chars:
            message = f"The text is over the limit of {self._limit_chars:,} characters."
            self.fail(TooLargeError(message, "text"))
        elif text and not self._error:
            self.text += text
            self._written_at = time.monotonic()
            self._changed.set()

    def finish(self) -> None:
        self.is_whole = True
        self._changed.set()

    def fail(self, error: Exception) -> None:
        """Whoever next asks for a piece gets this in its place."""
        self._error = error
        self._changed.set()

    @property
    def chars_left(self) -> int:
        return len(self.text) - self._position

    @property
    def has_more(self) -> bool:
        """Of what is written so far."""
        return has_words(self.text, self._position)

    async def finished(self) -> None:
        while not self.is_whole:
            await self._change(None)

    async def outgrows(self, may_grow_into: Callable[[str], bool]) -> None:
        """Waits while the test holds, but no longer than the text keeps coming."""
        while not self.is_whole and may_grow_into(self.text) and self._until_pause_s > 0:
            await self._change(self._until_pause_s)

    async def peek(self, slack_s: float | None = None) -> Piece | None:
        """Waits for the next piece. None after the last. `slack_s` is the listener's."""
        # While the listener has plenty, a pause in the writing need not break a sentence.
        needed_at = time.monotonic() + (slack_s or 0) - _NOTICE_S
        while not (found := self._next()) and not self.is_whole:
            wait_s = max(self._until_pause_s, needed_at - time.monotonic())
            if not self.has_more:
                await self._change(None)
            elif wait_s > 0:
                await self._change(wait_s)
            else:
                self._flushed_chars = len(self.text)
        return found[0] if found else None

    def take(self) -> Piece:
        """The piece that `peek` has given."""
        found = self._next()
        assert found
        piece, self._position = found
        return piece

    def _next(self) -> tuple[Piece, int] | None:
        if self._error:
            raise self._error
        said = self.text[: min(self._position, _OPENING_LENGTH)]
        hurry = self._hurry and spoken_length(said) < _OPENING_LENGTH
        found = next_piece(self.text, self._position, is_whole=self.is_whole, hurry=hurry)
        return found or next_piece(self.text[: self._flushed_chars], self._position, hurry=hurry)

    @property
    def _until_pause_s(self) -> float:
        return self._written_at + self._pause_s - time.monotonic()

    async def _change(self, within_s: float | None) -> None:
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(within_s):
                await self._changed.wait()
