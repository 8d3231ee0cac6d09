"""The events of a response. Every dialect translates these into its own messages."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from serve_app.speech.request import SpeechRequest


class TimedWord(NamedTuple):
    """`text[start:end]`, and when it is heard."""

    start: int
    end: int
    start_s: float
    end_s: float


class Skipped(NamedTuple):
    """A part of the caller's text that the voice could not say. The field names are the API's."""

    text: str
    text_start: int
    text_end: int


@dataclass(frozen=True)
class SegmentStarted:
    start: int
    end: int
    """The segment is `text[start:end]`."""
    at_s: float = 0
    """Where it starts in the response's audio."""
    words: tuple[TimedWord, ...] = ()
    """Timed from the start of the segment, if the request asked for timings."""
    pause_after_s: float = field(default=0, compare=False)

    def words_in_response(self) -> list[TimedWord]:
        """The words, timed from the start of the response."""
        at_s = self.at_s
        return [w._replace(start_s=at_s + w.start_s, end_s=at_s + w.end_s) for w in self.words]


@dataclass(frozen=True)
class AudioChunk:
    data: bytes
    """Never empty. A response's chunks join into one stream of its format."""


@dataclass(frozen=True)
class SegmentDone:
    pass


@dataclass(frozen=True)
class Finished:
    """The last event of a response that is complete."""

    duration_s: float
    skipped: tuple[Skipped, ...] = ()

    @property
    def report(self) -> dict[str, list[dict[str, object]]]:
        """The fields that a socket adds to its last message. Empty if nothing was skipped."""
        return {"skipped": [one._asdict() for one in self.skipped]} if self.skipped else {}


SpeechEvent = SegmentStarted | AudioChunk | SegmentDone | Finished


@dataclass
class Degradation:
    """How a response differs from what was asked for. A degraded response is not cached."""

    fallback_voice: str | None = None
    """The voice that spoke while the shard was down."""
    restarts: int = 0
    """Sentences that the listener heard begin again after a failover."""


class Synthesiser(Protocol):
    """Anything that speaks requests: the pipeline, the pipeline behind a quota, or a server."""

    def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]: ...
