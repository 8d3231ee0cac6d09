"""What `Client.speak` yields and raises. Offsets count characters of the whole utterance."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SentenceStarted:
    text: str
    start: int
    end: int
    sample_rate: int


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    start_s: float
    """From the start of its sentence's audio."""
    end_s: float


@dataclass(frozen=True)
class Words:
    """With `word_timestamps`. It comes before the audio of these words."""

    words: tuple[Word, ...]


@dataclass(frozen=True)
class Audio:
    data: bytes


@dataclass(frozen=True)
class SentenceDone:
    """All of its audio has arrived."""


@dataclass(frozen=True)
class Discard:
    """The sentence was cut short, so drop what is left of it. If it can be, it is sent again."""


@dataclass(frozen=True)
class Skipped:
    """The voice could not say this part of the text. These come last, and are rare."""

    text: str
    start: int
    end: int


Event = SentenceStarted | Words | Audio | SentenceDone | Discard | Skipped


class ProtocolError(Exception):
    """Messages came out of order, or bytes were missing."""


class ServerError(Exception):
    def __init__(self, message: str, status: int, retry_after_s: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after_s = retry_after_s
