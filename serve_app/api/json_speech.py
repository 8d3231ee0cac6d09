"""The `text` form of `/v1/audio/speech`, which answers with the whole audio inside JSON."""

from collections.abc import AsyncGenerator
from typing import Annotated, Any, Literal

from pydantic import ConfigDict

from serve_app.api.bodies import ANY_CASE, Cache, SampleRate, Speed, TextFields, VoiceName
from serve_app.api.streaming import LiveResponse
from serve_app.audio.formats import AudioFormat, format_name
from serve_app.speech.events import Synthesiser
from serve_app.speech.recording import record
from serve_app.speech.request import SpeechRequest


class TextSpeech(TextFields):
    model_config = ConfigDict(
        title="JSON form",
        json_schema_extra={"examples": [{"text": "你好。", "language": "zh", "format": "wav"}]},
    )

    text: str
    voice: VoiceName = None
    language: str | None = None
    speed: Speed = 1.0
    format: Annotated[Literal["wav", "ogg", "pcm"], ANY_CASE] = "wav"
    sample_rate: SampleRate = 24_000
    cache: Cache = None

    def request(self) -> SpeechRequest:
        format = AudioFormat(format_name(self.format))
        sound = (self.voice, self.language, self.speed, format, self.sample_rate)
        return self.with_reading(SpeechRequest(self.text, *sound, self.cache))

    def summary(self, duration_s: float, request_id: str) -> dict[str, Any]:
        return {
            "format": self.format,
            "sample_rate": self.request().format.coded_rate(self.sample_rate),
            "duration_s": round(duration_s, 3),
            "request_id": request_id,
        }


def respond(body: TextSpeech, pipeline: Synthesiser, request_id: str) -> LiveResponse:
    async def document() -> AsyncGenerator[bytes]:
        async with record(pipeline, body.request()) as recording:
            summary = body.summary(recording.duration_s, request_id)
            for part in recording.in_json(summary, "audio_base64"):
                yield part

    return LiveResponse(document(), "application/json")
