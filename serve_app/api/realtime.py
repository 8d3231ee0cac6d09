"""`/v1/realtime`: OpenAI's Realtime socket, which here reads its input aloud.

Only the parts of its messages that bear on reading aloud are declared. The rest is ignored.
"""

import base64
import secrets
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, WebSocket
from pydantic import BaseModel, Field, StringConstraints

from engines.contract import Delivery
from serve_app.api.bodies import Instructions, SampleRate, Speed, VoiceName, validate
from serve_app.api.connection import Connection, Fields, WebSocketConnection
from serve_app.api.context import NEEDS_KEY
from serve_app.api.errors import Failure
from serve_app.api.session import SocketSession, SocketUtterance
from serve_app.audio.formats import AudioFormat
from serve_app.speech.errors import InvalidRequestError, check_length, quoted
from serve_app.speech.events import AudioChunk, Finished, SpeechEvent
from serve_app.speech.request import SpeechRequest, default_sample_rate

MAX_WAITING_RESPONSES = 256
_HEAD_START_S = 5
"""The next response starts once this one has sent so much. Responses are most often the sentences
of one answer: if all began at once, each would count as a listener and slow the first."""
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


class SessionFields(BaseModel):
    audio: Audio = Audio()
    instructions: Instructions = None

    @property
    def delivery(self) -> Delivery:
        """Pipecat puts the user's instructions after this label. The rest is meant for an LLM."""
        return Delivery((self.instructions or "").partition("Delivery instructions: ")[2] or None)


class SessionUpdate(BaseModel):
    session: SessionFields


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


class Response(SessionFields):
    input: list[Item] | None = None
    metadata: Annotated[dict[_Short, _Short], Field(max_length=16)] | None = None


class ResponseCreate(BaseModel):
    response: Response = Response()


class ResponseCancel(BaseModel):
    response_id: str | None = None


class _NotActiveError(InvalidRequestError):
    code = "response_cancel_not_active"


router = APIRouter(dependencies=[NEEDS_KEY])


@router.websocket("/v1/realtime")
async def realtime(socket: WebSocket) -> None:
    await _Session(WebSocketConnection(socket)).run()


class _Session(SocketSession):
    most_waiting = MAX_WAITING_RESPONSES

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._id = new_id("sess")
        self._output = Output()
        self._pending_text = ""
        """The text that has been added to the conversation since its last response."""
        self._event_id: str | None = None
        """Of the message that is being handled, for an error to refer to."""
        self._describe("session.created")

    async def on_message(self, fields: Fields) -> None:
        self._event_id = given[:512] if isinstance(given := fields.get("event_id"), str) else None
        match fields.get("type"):
            case "response.create":
                self._respond(validate(ResponseCreate, fields).response)
            case "response.cancel":
                wanted = validate(ResponseCancel, fields).response_id
                active = (one for one in self.utterances if isinstance(one, RealtimeUtterance))
                if not await self.cancel(one for one in active if wanted in (None, one.id)):
                    raise _NotActiveError("No such response is under way.", "response_id")
            case "session.update":
                self._output = self._checked(validate(SessionUpdate, fields).session.audio.output)
                self._describe("session.updated")
            case "conversation.item.create":
                self._add(validate(ItemCreate, fields).item)
            case kind:
                message = f"This server only reads text aloud, and has no {quoted(str(kind))}."
                raise InvalidRequestError(message, "type")
        self._event_id = None

    def on_error(self, failure: Failure) -> None:
        self.post(event("error", error={**failure.body()["error"], "event_id": self._event_id}))
        self._event_id = None

    def _respond(self, response: Response) -> None:
        output = self._checked(response.audio.output)
        if response.input is not None:
            text = "\n\n".join(item.text for item in response.input)
            check_length(text, self.limits.text_chars)
        elif text := self._pending_text:
            self._pending_text = ""
        else:
            raise InvalidRequestError("Put the text to read in response.input.", "response.input")
        self.start(RealtimeUtterance(self, text, output, response.metadata, response.delivery))

    def _add(self, item: Item) -> None:
        check_length(
            unread := f"{self._pending_text}\n\n{item.text}".lstrip(), self.limits.text_chars
        )
        self._pending_text = unread
        added = {"id": new_id("item"), "type": "message", "role": "user", **item.model_dump()}
        for kind in ("conversation.item.added", "conversation.item.done"):
            self.post(event(kind, item=added))

    def _checked(self, changes: Output) -> Output:
        output = self._output.updated(changes)
        self.pipeline.catalogue.choose(output.voice, None, "")
        return output

    def _describe(self, kind: str) -> None:
        session = {"id": self._id, "object": "realtime.session", "type": "realtime"}
        sound = {"output_modalities": ["audio"], "audio": {"output": self._output.model_dump()}}
        self.post(event(kind, session=session | sound))


class RealtimeUtterance(SocketUtterance):
    """One response, from `response.created` to `response.done`."""

    text_field = "input"
    may_be_blank = True
    """A client that cuts an answer into sentences may send a blank one."""
    survives_drain = True

    def __init__(
        self,
        session: SocketSession,
        text: str,
        output: Output,
        metadata: dict[str, str] | None,
        delivery: Delivery | None = None,
    ) -> None:
        super().__init__(session)
        self.id = new_id("resp")
        self._request = request = replace(output.request(text), delivery=delivery or Delivery())
        sample_bytes = 2 if request.format is AudioFormat.PCM else 1
        self._head_start_bytes = _HEAD_START_S * request.sample_rate * sample_bytes
        self._about: Fields = {"id": self.id, "object": "realtime.response", "metadata": metadata}
        self._about["audio"] = {"output": output.model_dump(include={"voice", "format"})}
        self._part = {"item_id": new_id("item"), "content_index": 0}
        self._post_response("response.created", "in_progress", output=[])

    async def request(self) -> SpeechRequest:
        empty = {"type": "audio", "transcript": ""}
        self._post("response.output_item.added", item=self._item("in_progress", []))
        self._post("response.content_part.added", **self._part, part=empty)
        self._post("response.output_audio_transcript.delta", **self._part, delta=self._request.text)
        return self._request

    async def on_event(self, event: SpeechEvent) -> None:
        if isinstance(event, AudioChunk):
            delta = base64.b64encode(event.data).decode()
            self._post("response.output_audio.delta", **self._part, delta=delta)
            self._head_start_bytes -= len(event.data)
            if self._head_start_bytes <= 0:
                self.lets_next_start.set()

    def on_complete(self, finished: Finished) -> None:
        text, part = self._request.text, self._part
        item = self._item("completed", [{"type": "output_audio", "transcript": text}])
        self._post("response.output_audio.done", **part)
        self._post("response.output_audio_transcript.done", **part, transcript=text)
        self._post("response.content_part.done", **part, part={"type": "audio", "transcript": text})
        self._post("response.output_item.done", item=item)
        usage = {"input_tokens": len(text), "output_tokens": 0, "total_tokens": len(text)}
        fields = {"output": [item], "usage": usage, **finished.report}
        self._post_response("response.done", "completed", **fields)

    async def on_error(self, failure: Failure) -> None:
        self._end("failed", error=failure.body()["error"])

    def on_cancel(self) -> None:
        self._end("cancelled", reason="client_cancelled")

    def _end(self, status: str, **why: Any) -> None:
        details = {"type": status, **why}
        self._post_response("response.done", status, output=[], status_details=details)

    def _item(self, status: str, content: list[dict[str, str]]) -> Fields:
        kind = {"object": "realtime.item", "type": "message", "role": "assistant"}
        return {"id": self._part["item_id"], **kind, "status": status, "content": content}

    def _post(self, kind: str, **fields: Any) -> None:
        self.post(event(kind, response_id=self.id, output_index=0, **fields))

    def _post_response(self, kind: str, status: str, **fields: Any) -> None:
        self.post(event(kind, response={**self._about, "status": status, **fields}))


def event(kind: str, **fields: Any) -> dict[str, Any]:
    return {"type": kind, "event_id": new_id("event"), **fields}


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"
