"""What every dialect translates a response from."""

from dataclasses import dataclass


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
