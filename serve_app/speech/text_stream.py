"""A text that may still be arriving. It hands out each sentence once that is complete."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace

from serve_app.settings import Limits
from serve_app.speech.errors import InvalidRequestError, TooLargeError
from serve_app.text.boundaries import Boundary, spoken_length
from serve_app.text.markup import Markup
from serve_app.text.options import ALL_ON, TextOptions
from serve_app.text.parsed import MarkupError
from serve_app.text.segmentation import next_sentence
from serve_app.text.sentence import Cursor, Sentence
from serve_app.text.splitting import has_words
from serve_app.text.unfinished import finished_chars

PAUSE_S = 0.5
UNFINISHED_S = 3
"""A last word or amount that may be incomplete waits this much longer than the rest."""
_OPENING_LENGTH = 30
"""The first so many letters are split at clauses. They play while a whole sentence is made."""
_NOTICE_S = 1.5
"""How long before the listener runs dry the next sentence must be sent to the shard."""
_STEPS = 50
"""Markup is read this many marks at a time, so as not to block the event loop."""


class TextStream:
    def __init__(
        self,
        limits: Limits,
        options: TextOptions = ALL_ON,
        *,
        by_clause: bool = True,
        pause_s: float = PAUSE_S,
    ) -> None:
        """After `pause_s` with no new text, the whole words so far get spoken."""
        self.text = ""
        """The text as it was written, with its markup."""
        self.is_whole = False
        self._markup = Markup(options, limits.pause_s)
        self.parsed = self._markup.parsed
        self._limit_chars = limits.text_chars
        self._by_clause = by_clause
        self._pause_s = pause_s
        self._cursor = Cursor()
        self._flushed_chars = 0
        self._flushes: deque[tuple[int, bool]] = deque()
        """Those not yet parsed: the length of the text at each, and whether it is forced."""
        self._cuts: deque[int] = deque()
        """Where in the plain text each parsed flush ends a sentence."""
        self._written_at = time.monotonic()
        """When text last came. Hidden text, such as a tool call, does not count."""
        self._changed = asyncio.Event()
        self._error: Exception | None = None

    @classmethod
    def of(cls, text: str, limits: Limits, options: TextOptions) -> "TextStream":
        """A text that has ended. It is parsed now, so any mistake in its markup is raised here."""
        stream = cls(limits, options, by_clause=False)
        stream.text, stream.is_whole = text, True
        stream._read(None)
        return stream

    def add(self, text: str) -> None:
        if len(self.text) + len(text) > self._limit_chars:
            message = f"The text is over the limit of {self._limit_chars:,} characters."
            self.fail(TooLargeError(message, "text"))
        elif text and not self._error:
            self.text += text
            if not self._markup.is_hiding:
                self._written_at = time.monotonic()
            self._changed.set()

    def flush(self, *, force: bool = True) -> None:
        """Ends a sentence here, so that the text so far is spoken with no wait for more.

        Without `force`, it does nothing inside markup that is still open.
        """
        if self._flushes and self._flushes[-1][0] == len(self.text):
            force |= self._flushes.pop()[1]
        self._flushes.append((len(self.text), force))
        self._changed.set()

    def finish(self) -> None:
        self.is_whole = True
        self._changed.set()

    def fail(self, error: Exception) -> None:
        """Makes the next `peek` raise the error."""
        self._error = error
        self._changed.set()

    @property
    def is_hiding(self) -> bool:
        """Whether the text so far ends inside something unspoken, such as a reasoning block."""
        return self._markup.is_hiding

    @property
    def chars_left(self) -> int:
        return len(self.parsed.plain) - self._cursor.position

    @property
    def has_more(self) -> bool:
        """Whether words remain in the text that was known when `peek` last returned."""
        return has_words(self.parsed.plain, self._cursor.position)

    def may_go_on_within(self, slack_s: float) -> bool:
        """Whether more text could come in time for a listener with this much to play."""
        is_stalled = self._until_pause_s <= 0 and not self.has_more
        return not self.is_whole and not (is_stalled and slack_s < _NOTICE_S)

    def written(self, sentence: Sentence) -> tuple[int, int]:
        return self.parsed.written_with_markup(sentence.start, sentence.end, self._markup.position)

    async def finished(self) -> None:
        while not self.is_whole:
            await self._change(None)

    async def wait_for_text(self) -> bool:
        """Waits for more text, and parses it. Returns False at once if it has ended or paused."""
        if self.is_whole or self._until_pause_s <= 0:
            return False
        await self._change(self._until_pause_s)
        await self._catch_up()
        return True

    async def peek(self, slack_s: float | None = None) -> Sentence | None:
        """Waits for the next sentence, or None after the last. `slack_s` is the listener's."""
        # While the listener has audio to play, a pause in the writing need not break a sentence.
        needed_at = time.monotonic() + (slack_s or 0) - _NOTICE_S
        while True:
            await self._catch_up()
            if (sentence := self._next()) or self.is_whole:
                return sentence
            wait_s = max(self._until_pause_s, needed_at - time.monotonic())
            if not (self.has_more or self._awaits_closing_mark):
                await self._change(None)
            elif wait_s > 0:
                await self._change(wait_s)
            else:
                await self._flush_after_pause()

    def take(self, sentence: Sentence) -> None:
        self._cursor = sentence.next_cursor

    async def _flush_after_pause(self) -> None:
        """Releases the complete words now, and a last one only after a much longer pause."""
        plain = self.parsed.plain
        if has_words(plain[self._cursor.position : (finished := finished_chars(plain))]):
            self._flushed_chars = finished
        elif (wait_s := self._until_pause_s + UNFINISHED_S) > 0:
            await self._change(wait_s)
        else:
            if self._awaits_closing_mark:
                self._read(None, as_whole=True)
            self._flushed_chars = len(self.parsed.plain)

    @property
    def _awaits_closing_mark(self) -> bool:
        """Whether words are held back after a mark such as * or `. Half of a tag is never said."""
        held = self.text[self._markup.position :]
        is_tag = held.lstrip().startswith(("<", "[", "◁"))
        return has_words(held) and not (is_tag or self._markup.is_hiding)

    async def _catch_up(self) -> None:
        was_hiding, known_chars = self._markup.is_hiding, len(self.parsed.plain)
        while self._read(_STEPS):  # noqa: ASYNC110
            await asyncio.sleep(0)
        if was_hiding and (not self._markup.is_hiding or len(self.parsed.plain) > known_chars):
            self._written_at = time.monotonic()

    def _read(self, most_steps: int | None, *, as_whole: bool = False) -> bool:
        if self._error:
            raise self._error
        try:
            if self._flushes:
                self._read_to_flush(most_steps)
                return True
            is_whole = self.is_whole or as_whole
            return self._markup.read(self.text, is_whole=is_whole, most_steps=most_steps)
        except MarkupError as error:
            self._error = InvalidRequestError(str(error), "text")
            raise self._error from None

    def _read_to_flush(self, most_steps: int | None) -> None:
        end, force = self._flushes[0]
        if self._markup.read(text := self.text[:end], is_whole=False, most_steps=most_steps):
            return
        if force or not has_words(text, self._markup.position):
            if self._markup.read(text, is_whole=True, most_steps=most_steps):
                return
            self._cuts.append(len(self.parsed.plain))
        self._flushes.popleft()

    def _next(self) -> Sentence | None:
        parsed, cursor = self.parsed, self._cursor
        said = parsed.plain[: min(cursor.position, _OPENING_LENGTH)]
        by_clause = self._by_clause and spoken_length(said) < _OPENING_LENGTH
        while self._cuts:
            if sentence := self._next_before(self._cuts[0], by_clause):
                return sentence
            self._cuts.popleft()
        return next_sentence(
            parsed, cursor, len(parsed.plain), is_whole=self.is_whole, by_clause=by_clause
        ) or self._next_before(self._flushed_chars, by_clause)

    def _next_before(self, end: int, by_clause: bool) -> Sentence | None:
        sentence = next_sentence(self.parsed, self._cursor, end, is_whole=True, by_clause=by_clause)
        is_mid_sentence = sentence and self.parsed.plain[sentence.end - 1].isalnum()
        return (
            replace(sentence, boundary=Boundary.WORD) if sentence and is_mid_sentence else sentence
        )

    @property
    def _until_pause_s(self) -> float:
        return self._written_at + self._pause_s - time.monotonic()

    async def _change(self, within_s: float | None) -> None:
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(within_s):
                await self._changed.wait()
