"""Onset as a library: text to speech in the caller's process, with no server."""

from importlib.metadata import version

from engines.contract import EngineError
from onset_tts.asynchronous import AsyncOnset
from onset_tts.options import Options
from onset_tts.results import Chunk, Speech, Voice, Word
from onset_tts.synchronous import Onset
from serve_app.settings import SettingsError
from serve_app.speech.errors import (
    InvalidRequestError,
    OverloadedError,
    SpeechError,
    TooLargeError,
    UnknownVoiceError,
)
from serve_app.speech.events import Skipped
from serve_app.speech.preview import Previewed

__version__ = version("onset-tts")
__all__ = [
    "AsyncOnset",
    "Chunk",
    "EngineError",
    "InvalidRequestError",
    "Onset",
    "Options",
    "OverloadedError",
    "Previewed",
    "SettingsError",
    "Skipped",
    "Speech",
    "SpeechError",
    "TooLargeError",
    "UnknownVoiceError",
    "Voice",
    "Word",
]
