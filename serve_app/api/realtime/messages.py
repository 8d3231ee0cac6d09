"""The parts of OpenAI's Realtime messages that bear on reading aloud. The rest is ignored."""

import secrets
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StringConstraints

from engines.contract import Delivery
from serve_app.api.bodies import Instructions, SampleRate, Speed, VoiceName
from serve_app.audio.formats import AudioFormat
from serve_app.speech.request import SpeechRequest, default_sample_rate

_FORMATS = {
    "audio/pcm": AudioFormat.PCM,
    "audio/pcmu": AudioFormat.MULAW,
    "audio/pcma": AudioFormat.ALAW,
}
_Short = Annotated[str, StringConstraints(max_length=512)]


class Format(BaseModel):
    type: Literal["audio/pcm", "audio/pcmu", "audio/pcma"] = "audio/pcm"
    rate: SampleRate | None = None


class Output(BaseModel):
    voice: VoiceName = None
    speed: Speed = 1.0
    format: Format = Format(rate=24_000)

    def updated(self, changes: "Output") -> "Output":
        return self.model_copy(update={n: getattr(changes, n) for n in changes.model_fields_set})

    def request(self, text: str) -> SpeechRequest:
        format = _FORMATS[self.format.type]
        rate = self.format.rate or default_sample_rate(format)
        return SpeechRequest(text, self.voice, None, self.speed, format, rate)


class Audio(BaseModel):
    output: Output = Output()


class Session(BaseModel):
    audio: Audio = Audio()
    instructions: Instructions = None

    @property
    def delivery(self) -> Delivery:
        """The rest tells an LLM to read aloud. Pipecat puts the user's own after this label."""
        return Delivery((self.instructions or "").partition("Delivery instructions: ")[2] or None)


class SessionUpdate(BaseModel):
    session: Session


class Part(BaseModel):
    type: Literal["input_text", "output_text", "text"]
    text: str


class Item(BaseModel):
    content: list[Part]

    @property
    def text(self) -> str:
        return " ".join(part.text for part in self.content)


class ItemCreate(BaseModel):
    item: Item


class Response(Session):
    input: list[Item] | None = None
    metadata: Annotated[dict[_Short, _Short], Field(max_length=16)] | None = None


class ResponseCreate(BaseModel):
    response: Response = Response()


class ResponseCancel(BaseModel):
    response_id: str | None = None


def event(kind: str, **fields: Any) -> dict[str, Any]:
    return {"type": kind, "event_id": new_id("event"), **fields}


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"
