"""Tells which voice says each part of a text that has voice tags."""

import asyncio
import math
from dataclasses import dataclass
from typing import Self

from serve_app.speech.request import SpeechRequest
from serve_app.text.markup import Markup
from serve_app.text.options import DialectOptions
from serve_app.text.parsed import ParsedText
from serve_app.text.splitting import word_after


@dataclass(frozen=True)
class SpeakerLabels:
    first_voice: str | None
    parsed: ParsedText | None
    """None if the request does not allow voice tags."""

    @classmethod
    async def of(cls, request: SpeechRequest) -> Self:
        """Call it once the pipeline has accepted the request, whose markup is then valid."""
        options = request.text_options
        if not (isinstance(options, DialectOptions) and options.voice_tags):
            return cls(request.voice, None)
        markup = Markup(options, math.inf)
        await asyncio.to_thread(markup.read, request.text, is_whole=True)
        return cls(request.voice, markup.parsed)

    def at(self, start: int) -> dict[str, str | None]:
        """The `voice` field for the first word from `start` on. Empty without voice tags."""
        if not (parsed := self.parsed):
            return {}
        position, _ = parsed.plain_of(start, start)
        word = word_after(parsed.plain, position) or position
        return {
            "voice": parsed.marks[parsed.marks_before(word) - 1].style.voice or self.first_voice
        }
