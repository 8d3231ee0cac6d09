"""What every dialect translates a response from."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Protocol

from serve_app.speech.request import SpeechRequest


@dataclass(frozen=True)
class SegmentStarted:
    start: int
    end: int
    """The segment is `text[start:end]`."""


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


SpeechEvent = SegmentStarted | AudioChunk | SegmentDone | Finished


class Speaks(Protocol):
    """The pipeline, or something that stands in front of it."""

    def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]: ...
