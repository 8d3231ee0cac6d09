"""Cartesia's text-to-speech API: bytes, server-sent events, and a socket with many contexts."""

import base64
import json
import time
import uuid
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import replace
from http import HTTPStatus
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Request, Response, WebSocket
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from serve_app.api.alignment import CLOSING_TAG, punctuated_words
from serve_app.api.bodies import (
    ANY_CASE,
    BitRate,
    SampleRate,
    Speed,
    Volume,
    documented,
    read_fields,
    validate,
)
from serve_app.api.connection import Fields, WebSocketConnection
from serve_app.api.context import caller_for, pipeline_of
from serve_app.api.contexts import (
    MAX_ID_CHARS,
    SILENT_S,
    Context,
    ContextSession,
    TooManyContextsError,
)
from serve_app.api.errors import Failure, failure_for
from serve_app.api.streaming import LiveResponse
from serve_app.api.vendors import (
    Vendor,
    VendorFields,
    audio_response,
    described_voice,
    listed_voices,
    query_fields,
)
from serve_app.audio.formats import AudioFormat
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.errors import InvalidRequestError, SpeechError
from serve_app.speech.events import AudioChunk, SegmentStarted, Synthesiser
from serve_app.speech.request import SpeechRequest

_ENCODINGS = {
    "pcm_s16le": AudioFormat.PCM,
    "pcm_f32le": AudioFormat.PCM_F32,
    "pcm_mulaw": AudioFormat.MULAW,
    "pcm_alaw": AudioFormat.ALAW,
}
_SPEEDS = {"slowest": 0.7, "slow": 0.85, "normal": 1, "fast": 1.2, "fastest": 1.4}
_GENDERS = {"female": "feminine", "male": "masculine"}


def _translate(failure: Failure, request_id: str) -> Failure:
    status = 400 if failure.status == 422 else failure.status
    body = {"error_code": failure.code, "title": HTTPStatus(status).phrase}
    body |= {"message": failure.message, "request_id": request_id}
    return replace(failure, status=status, vendor_body=body)


_VENDOR = Vendor("X-API-Key: KEY", _translate, "transcript", ("api_key", "access_token"))
router = APIRouter(tags=["Cartesia"], dependencies=[Depends(_VENDOR.check_access)])


def _named_speed(value: Any) -> Any:
    return _SPEEDS.get(value, value) if isinstance(value, str) else value


def _relative_speed(value: Any) -> Any:
    return (
        _SPEEDS["fastest"] ** value if isinstance(value, int | float) and abs(value) <= 1 else value
    )


NamedSpeed = Annotated[Speed, BeforeValidator(_named_speed)]


class Controls(BaseModel):
    """An older form. Its speed is a name, or a number from -1 to 1."""

    speed: Annotated[NamedSpeed, BeforeValidator(_relative_speed)] | None = None


class Voice(BaseModel):
    """One that is given as an embedding has no ID, and gets the default voice."""

    id: str | None = None
    controls: Controls | None = Field(None, validation_alias="__experimental_controls")


class OutputFormat(BaseModel):
    container: Annotated[Literal["raw", "wav", "mp3"], ANY_CASE] = "raw"
    encoding: Literal["pcm_s16le", "pcm_f32le", "pcm_mulaw", "pcm_alaw", "mp3"] | None = None
    sample_rate: SampleRate = 44_100
    bit_rate: BitRate | None = None

    @property
    def format(self) -> AudioFormat:
        if self.container == "mp3":
            return AudioFormat.MP3
        if self.encoding == "mp3":
            raise InvalidRequestError("MP3 needs the container mp3.", "output_format.container")
        return _ENCODINGS[self.encoding or "pcm_s16le"]


class GenerationConfig(BaseModel):
    speed: Speed | None = None
    volume: Volume | None = None


class Addressed(BaseModel):
    context_id: str | None = Field(None, max_length=MAX_ID_CHARS)


class Generation(VendorFields, Addressed):
    model_config = ConfigDict(
        title="Cartesia's form",
        json_schema_extra={
            "examples": [{"transcript": "Hello there.", "output_format": {"container": "raw"}}]
        },
    )

    transcript: str
    voice: Annotated[Voice, BeforeValidator(lambda v: {"id": v} if isinstance(v, str) else v)] = (
        Voice()
    )
    output_format: OutputFormat
    language: str | None = None
    locale: str | None = None
    speed: NamedSpeed | None = None
    generation_config: GenerationConfig = GenerationConfig()
    add_timestamps: bool = False
    max_buffer_delay_ms: int | None = None

    def request(self, catalogue: Catalogue) -> SpeechRequest:
        config, output, controls = self.generation_config, self.output_format, self.voice.controls
        speed = config.speed or self.speed or (controls and controls.speed) or 1
        sound = (self.voice.id, self.locale or self.language, speed, output.format)
        request = SpeechRequest(self.transcript, *sound, output.sample_rate)
        request = self.completed(replace(request, bit_rate=output.bit_rate), catalogue)
        return request if config.volume is None else replace(request, volume=config.volume)

    def streamed_request(self, catalogue: Catalogue) -> SpeechRequest:
        if self.output_format.container != "raw":
            message = "Only /tts/bytes has a container other than raw."
            raise InvalidRequestError(message, "output_format.container")
        return replace(self.request(catalogue), timings=self.add_timestamps)


class Messages:
    """The messages of one context, which are the same on the socket and as server-sent events."""

    def __init__(self, context_id: str | None, request_id: str) -> None:
        self._context_id, self._request_id = context_id, request_id
        self._flushes = 0
        self._last_chunk_at = time.monotonic()

    def chunk(self, audio: bytes) -> Fields:
        before, self._last_chunk_at = self._last_chunk_at, time.monotonic()
        step_ms = round((self._last_chunk_at - before) * 1000, 1)
        data = base64.b64encode(audio).decode()
        return self._message("chunk", data=data, step_time=step_ms, flush_id=self._flushes + 1)

    def timestamps(self, text: str, sentence: SegmentStarted) -> Fields:
        words = punctuated_words(text, sentence)
        timestamps = {
            "words": [CLOSING_TAG.sub("", text[word.start : word.end]) for word in words],
            "start": [round(word.start_s, 3) for word in words],
            "end": [round(word.end_s, 3) for word in words],
        }
        return self._message("timestamps", word_timestamps=timestamps, flush_id=self._flushes + 1)

    def flush_done(self) -> Fields:
        self._flushes += 1
        return self._message("flush_done", flush_done=True, flush_id=self._flushes)

    def done(self) -> Fields:
        return self._message("done", done=True, status_code=200)

    def error(self, failure: Failure) -> Fields:
        """Older clients read `error`, and newer ones `title` and `message`."""
        failure = _translate(failure, self._request_id)
        fields = {"status_code": failure.status, "error": failure.message}
        return self._message("error", done=True, **fields, **(failure.vendor_body or {}))

    def _message(self, kind: str, **fields: Any) -> Fields:
        usual = {"done": False, "status_code": 206, "context_id": self._context_id}
        return {"type": kind, **usual, **fields}


# Speech over HTTP


@router.post("/tts/bytes", response_class=Response, openapi_extra=documented(Generation))
async def tts_bytes(request: Request) -> Response:
    body = validate(Generation, await read_fields(request))
    speech = body.request(pipeline_of(request).catalogue)
    return audio_response(request, speech, in_wav=body.output_format.container == "wav")


@router.post("/tts/sse", response_class=Response, openapi_extra=documented(Generation))
async def tts_sse(request: Request) -> Response:
    """The socket's messages as server-sent events. The container must be `raw`."""
    body = validate(Generation, await read_fields(request))
    speech = body.streamed_request(pipeline_of(request).catalogue)
    messages = Messages(body.context_id, request.state.request_id)
    return LiveResponse(_server_sent(caller_for(request), speech, messages), "text/event-stream")


async def _server_sent(
    pipeline: Synthesiser, request: SpeechRequest, messages: Messages
) -> AsyncGenerator[bytes]:
    def event(message: Fields) -> bytes:
        return f"event: {message['type']}\ndata: {json.dumps(message)}\n\n".encode()

    # Timestamps wait for their audio, so that a failure before any audio gets its own status.
    unsent, has_audio = b"", False
    try:
        async with aclosing(pipeline.speak(request)) as events:
            async for item in events:
                if isinstance(item, SegmentStarted) and item.words:
                    unsent += event(messages.timestamps(request.text, item))
                elif isinstance(item, AudioChunk):
                    yield unsent + event(messages.chunk(item.data))
                    unsent, has_audio = b"", True
    except SpeechError as error:
        if has_audio:
            yield event(messages.error(failure_for(error, _VENDOR.text_field)))
        raise
    yield unsent + event(messages.done())


# Voices


class VoiceQuery(BaseModel):
    q: str = ""
    gender: str | None = None
    is_owner: bool | None = None
    limit: int = Field(100, ge=1, le=100)
    starting_after: str | None = None
    ending_before: str | None = None


@router.get("/voices")
@router.get("/voices/", include_in_schema=False)
async def voices(request: Request) -> Fields:
    """Takes `q`, `gender`, `is_owner`, `limit`, and `starting_after` or `ending_before`."""
    query = validate(VoiceQuery, query_fields(request))
    found = [_voice(voice) for voice in listed_voices(request, query.q)]
    found = [voice for voice in found if query.gender in (None, voice["gender"])]
    found = [voice for voice in found if query.is_owner in (None, voice["is_owner"])]
    # The SDK asks for the next page until it gets an empty one.
    if cursor := query.ending_before or query.starting_after:
        found = found[::-1] if query.ending_before else found
        ids = [voice["id"] for voice in found]
        found = found[ids.index(cursor) + 1 :] if cursor in ids else []
    page, has_more = found[: query.limit], len(found) > query.limit
    return {
        "data": page[::-1] if query.ending_before else page,
        "has_more": has_more,
        "next_page": page[-1]["id"] if has_more else None,
    }


@router.get("/voices/{voice_id}")
async def voice(request: Request, voice_id: str) -> Fields:
    """The voice that speaks for this ID."""
    return _voice(described_voice(request, voice_id))


def _voice(voice: Mapping[str, str]) -> Fields:
    return {
        "id": voice["id"],
        "name": voice["name"],
        "language": voice["language"].partition("-")[0],
        "locales": [{"locale": voice["language"], "is_native": True}],
        "gender": _GENDERS.get(voice["gender"], "gender_neutral"),
        "description": "",
        "tagline": "",
        "access": "public",
        "visibility": "all",
        "is_owner": bool(voice["owner"]),
        "is_public": True,
        "created_at": "1970-01-01T00:00:00Z",
    }


# The socket


class Continuation(BaseModel):
    """A context keeps the settings of its first message, so later ones need only these."""

    transcript: str = ""
    flush: bool = False


@router.websocket("/tts/websocket")
async def websocket(socket: WebSocket) -> None:
    await _Session(WebSocketConnection(socket)).run()


class _Session(ContextSession["_Context"]):
    async def on_message(self, fields: Fields) -> None:
        context_id = validate(Addressed, fields).context_id or str(uuid.uuid4())
        if fields.get("cancel"):
            # It gets no `done`, which the SDK would take for the end of the next context.
            await self.cancel_contexts(context_id)
            return
        known = self.open_context(context_id)
        try:
            context = known or _Context(self, context_id)
        except TooManyContextsError as error:
            self.post(self.messages(context_id).error(failure_for(error)))
            return
        earlier_failure = context.failure
        async with context.failing():
            if not known:
                context.begin(validate(Generation, fields))
            context.write(validate(Continuation, fields))
        if not fields.get("continue"):
            if earlier_failure:
                # LiveKit overlooks an error that comes while it is still writing.
                context.on_error(earlier_failure)
            context.close()

    def on_error(self, failure: Failure) -> None:
        self.post(self.messages(None).error(failure))

    def messages(self, context_id: str | None) -> Messages:
        return Messages(context_id, self.connection.trace.request_id)


class _Context(Context):
    text_field = _VENDOR.text_field

    def __init__(self, session: _Session, id: str) -> None:
        super().__init__(session, id, SILENT_S)
        self._messages = session.messages(id)
        self._is_unbuffered = False

    def begin(self, first: Generation) -> None:
        self.configure(replace(first.streamed_request(self.session.pipeline.catalogue), text=""))
        self._is_unbuffered = first.max_buffer_delay_ms == 0

    def write(self, message: Continuation) -> None:
        self.add(message.transcript, is_phrase=self._is_unbuffered)
        if message.flush:
            self.after_speech(self._post_flush_done)

    def on_sentence(self, text: str, sentence: SegmentStarted) -> None:
        if sentence.words:
            self.post(self._messages.timestamps(text, sentence))

    def on_audio(self, data: bytes) -> None:
        self.post(self._messages.chunk(data))

    def _post_flush_done(self) -> None:
        if not self.failure:
            self.post(self._messages.flush_done())

    def on_error(self, failure: Failure) -> None:
        self.post(self._messages.error(failure))

    def on_done(self) -> None:
        if not self.failure:
            self.post(self._messages.done())
