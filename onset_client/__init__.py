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

__all__ = [
    "Audio",
    "Client",
    "Discard",
    "Event",
    "ProtocolError",
    "SentenceDone",
    "SentenceStarted",
    "ServerError",
    "Skipped",
    "Word",
    "Words",
]
