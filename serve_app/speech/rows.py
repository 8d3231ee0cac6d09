"""The voice and format columns that prompts files and batch files share."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from serve_app.audio.formats import MAX_SPEED, MIN_SPEED, AudioFormat, format_of, supported_rate
from serve_app.speech.request import SpeechRequest, default_sample_rate

SYNONYMS = {"input": "text", "response_format": "format"}


class Sound(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    voice: str | None = None
    language: str | None = None
    speed: Annotated[
        float,
        Field(ge=MIN_SPEED, le=MAX_SPEED),
        BeforeValidator(lambda written: str(written).replace(",", ".")),
    ] = 1.0
    format: Annotated[AudioFormat, BeforeValidator(format_of)] | None = None
    sample_rate: Annotated[int, AfterValidator(supported_rate)] | None = None

    def request(self, text: str, format: AudioFormat) -> SpeechRequest:
        """The request has no listener, so it runs in spare time."""
        sound = (self.voice, self.language, self.speed, format)
        rate = self.sample_rate or default_sample_rate(format)
        return SpeechRequest(text, *sound, rate, listener=False)
