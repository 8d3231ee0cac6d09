"""An async client for Onset's duplex socket. It needs only the `websockets` package."""

from onset_client.client import Client
from onset_client.events import (
    Audio,
    Discard,
    Event,
    ProtocolError,
    SentenceDone,
    SentenceStarted,
    ServerError,
    Skipped,
    Word,
    Words,
)
from onset_client.timeline import Heard, Timeline

__all__ = [
    "Audio",
    "Client",
    "Discard",
    "Event",
    "Heard",
    "ProtocolError",
    "SentenceDone",
    "SentenceStarted",
    "ServerError",
    "Skipped",
    "Timeline",
    "Word",
    "Words",
]
