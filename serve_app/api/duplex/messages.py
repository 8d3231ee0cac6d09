"""What a client of the duplex socket may send."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from serve_app.api.bodies import ANY_CASE
from serve_app.api.openai_speech import SpeechFields
from serve_app.audio.formats import AudioFormat
from serve_app.speech.text_stream import PAUSE_S


class Config(SpeechFields):
    response_format: AudioFormat = AudioFormat.WAV
    stream_audio: bool = False
    word_timestamps: bool = False
    split_granularity: Annotated[Literal["none", "sentence", "clause"], ANY_CASE] = "clause"
    flush_after_ms: Annotated[float, Field(ge=20, le=60_000)] = PAUSE_S * 1000


class Text(BaseModel):
    text: str


class PlaybackReport(BaseModel):
    first_playback_ms: Annotated[float, Field(ge=0, le=600_000)] | None = None
    underruns: Annotated[int, Field(ge=0, le=10_000)] = 0
