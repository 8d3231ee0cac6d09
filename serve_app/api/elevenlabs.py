"""ElevenLabs' text-to-speech API, over HTTP and on its two sockets."""

import asyncio
import base64
import json
import re
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Depends, Request, Response, WebSocket, status
from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field
from starlette.requests import HTTPConnection

from serve_app.api.access import ANONYMOUS
from serve_app.api.alignment import CharacterAligner, TimedCharacter
from serve_app.api.bodies import Speed, documented, read_fields, validate
from serve_app.api.connection import Fields, WebSocketConnection
from serve_app.api.context import caller_for, pipeline_of
from serve_app.api.contexts import MAX_ID_CHARS, SILENT_S, Context, ContextSession
from serve_app.api.errors import Failure, report
from serve_app.api.streaming import LiveResponse
from serve_app.api.vendors import (
    Vendor,
    VendorFields,
    audio_response,
    described_voice,
    listed_voices,
    query_fields,
    route_for_clients,
    without_scheme,
)
from serve_app.audio.formats import AudioFormat, format_name, supported_rate
from serve_app.speech.errors import InvalidRequestError
from serve_app.speech.events import AudioChunk, Finished, SegmentStarted, Synthesiser, TimedWord
from serve_app.speech.recording import in_turns, record, whole_file
from serve_app.speech.request import SpeechRequest

_FORMAT = re.compile(r"(mp3|opus|pcm|wav|ulaw|alaw)_([0-9]{4,5})(?:_([1-9][0-9]{1,2}))?")
_MODELS = ("eleven_flash_v2_5", "eleven_turbo_v2_5", "eleven_multilingual_v2")
_VOICE_SETTINGS = {"stability": 0.5, "similarity_boost": 0.75, "style": 0, "speed": 1}
_LINE_AUDIO_BYTES = 24_000
"""aiohttp, which Pipecat reads the lines with, refuses a long line."""


def _translate(failure: Failure, request_id: str) -> Failure:
    detail: object = {"status": failure.code, "message": failure.message, "request_id": request_id}
    if failure.status == 422:
        place = ["body", *(failure.param.split(".") if failure.param else ())]
        detail = [{"loc": place, "msg": failure.message, "type": "value_error"}]
    return replace(failure, vendor_body={"detail": detail})


_VENDOR = Vendor("xi-api-key: KEY", _translate, key_parameters=("xi-api-key", "authorization"))
_http = APIRouter(tags=["ElevenLabs"], dependencies=[Depends(_VENDOR.check_access)])
_sockets = APIRouter(dependencies=[Depends(_VENDOR.check_access_unless_keyless)])


class OutputFormat(NamedTuple):
    format: AudioFormat
    sample_rate: int
    bit_rate: int | None


def _output_format(name: object) -> OutputFormat:
    if not (parts := _FORMAT.fullmatch(str(name).lower())):
        raise ValueError("Input should be a name such as mp3_44100_128, pcm_24000 or ulaw_8000")
    bit_rate = int(parts[3]) * 1000 if parts[3] else None
    return OutputFormat(AudioFormat(format_name(parts[1])), supported_rate(int(parts[2])), bit_rate)


class VoiceSettings(BaseModel):
    speed: Speed | None = None


class Options(VendorFields):
    """From the query, and from the body or a context's first message."""

    output_format: Annotated[OutputFormat, BeforeValidator(_output_format, str)] = _output_format(
        "mp3_44100_128"
    )
    language_code: str | None = None
    voice_settings: VoiceSettings = VoiceSettings()

    def request(self, connection: HTTPConnection, text: str = "") -> SpeechRequest:
        voice, speed = connection.path_params["voice_id"], self.voice_settings.speed or 1
        format, rate, bit_rate = self.output_format
        request = SpeechRequest(text, voice, self.language_code, speed, format, rate)
        return self.completed(
            replace(request, bit_rate=bit_rate), pipeline_of(connection).catalogue
        )


class Speech(Options):
    model_config = ConfigDict(
        title="ElevenLabs' form", json_schema_extra={"examples": [{"text": "Hello there."}]}
    )

    text: str


# Speech over HTTP

_PATH = "/v1/text-to-speech/{voice_id}"
_ROUTE: dict[str, Any] = {"response_class": Response, "openapi_extra": documented(Speech)}


@_http.post(_PATH, **_ROUTE)
async def convert(request: Request, voice_id: str) -> Response:
    """Streams audio, except that a WAV waits until it can state its length."""
    speech = await _read_speech(request)
    if speech.format is not AudioFormat.WAV:
        return audio_response(request, speech, _headers(request, speech))
    body = whole_file(caller_for(request), speech)
    return LiveResponse(body, speech.format.media_type, _headers(request, speech))


@_http.post(f"{_PATH}/stream", **_ROUTE)
async def stream(request: Request, voice_id: str) -> Response:
    speech = await _read_speech(request)
    return audio_response(request, speech, _headers(request, speech))


@_http.post(f"{_PATH}/with-timestamps", **_ROUTE)
async def convert_with_timestamps(request: Request, voice_id: str) -> Response:
    """One JSON object, with the audio and the time of each character."""
    speech = replace(await _read_speech(request), timings=True)
    body = _document(caller_for(request), speech)
    return LiveResponse(body, "application/json", _headers(request, speech))


@_http.post(f"{_PATH}/stream/with-timestamps", **_ROUTE)
async def stream_with_timestamps(request: Request, voice_id: str) -> Response:
    """Such an object on each line. A sentence's times come with its first audio."""
    speech = replace(await _read_speech(request), timings=True)
    body = _lines(caller_for(request), speech)
    return LiveResponse(body, "application/json", _headers(request, speech))


async def _read_speech(request: Request) -> SpeechRequest:
    body = validate(Speech, await read_fields(request) | query_fields(request))
    return body.request(request, body.text)


def _headers(request: Request, speech: SpeechRequest) -> dict[str, str]:
    return {"request-id": request.state.request_id, "character-cost": str(len(speech.text))}


async def _document(pipeline: Synthesiser, request: SpeechRequest) -> AsyncGenerator[bytes]:
    def alignments(words: list[TimedWord], duration_s: float) -> Fields:
        aligner, text = CharacterAligner(), request.text
        return _in_seconds(aligner.words(text, words) + aligner.until(text, len(text), duration_s))

    async with record(pipeline, request) as recording:
        fields = await asyncio.to_thread(alignments, recording.words, recording.duration_s)
        async for part in in_turns(recording.in_json(fields, "audio_base64")):
            yield part


async def _lines(pipeline: Synthesiser, request: SpeechRequest) -> AsyncGenerator[bytes]:
    def line(audio: bytes, characters: list[TimedCharacter]) -> bytes:
        fields = {"audio_base64": base64.b64encode(audio).decode(), **_in_seconds(characters)}
        return f"{json.dumps(fields)}\n".encode()

    aligner, text = CharacterAligner(), request.text
    unsent: list[TimedCharacter] = []
    async with aclosing(pipeline.speak(request)) as events:
        async for event in events:
            if isinstance(event, SegmentStarted):
                unsent += aligner.sentence(text, event)
            elif isinstance(event, AudioChunk):
                for start in range(0, len(event.data), _LINE_AUDIO_BYTES):
                    yield line(event.data[start : start + _LINE_AUDIO_BYTES], unsent)
                    unsent = []
            elif isinstance(event, Finished):
                unsent += aligner.until(text, len(text), event.duration_s)
    if unsent:
        yield line(b"", unsent)


def _in_seconds(characters: Sequence[TimedCharacter]) -> Fields:
    alignment = {
        "characters": [one.character for one in characters],
        "character_start_times_seconds": [round(one.start_s, 3) for one in characters],
        "character_end_times_seconds": [round(one.end_s, 3) for one in characters],
    }
    return dict.fromkeys(("alignment", "normalized_alignment"), alignment if characters else None)


# Voices and models


class VoiceQuery(BaseModel):
    search: str = ""
    page_size: int = Field(10, ge=1, le=100)
    next_page_token: int = Field(0, ge=0)


@_http.get("/v1/voices")
async def voices(request: Request) -> Fields:
    return {"voices": list(map(_voice, listed_voices(request)))}


@_http.get("/v2/voices")
async def search_voices(request: Request) -> Fields:
    """Takes `search`, `page_size` and `next_page_token`."""
    query = validate(VoiceQuery, query_fields(request))
    found, end = listed_voices(request, query.search), query.next_page_token + query.page_size
    return {
        "voices": list(map(_voice, found[query.next_page_token : end])),
        "has_more": end < len(found),
        "total_count": len(found),
        "next_page_token": str(end) if end < len(found) else None,
    }


@_http.get("/v1/voices/settings/default")
@_http.get("/v1/voices/{voice_id}/settings", include_in_schema=False)
async def voice_settings() -> Fields:
    return _VOICE_SETTINGS


@_http.get("/v1/voices/{voice_id}")
async def voice(request: Request, voice_id: str) -> Fields:
    """The voice that speaks for this ID."""
    return _voice(described_voice(request, voice_id))


def _voice(voice: Mapping[str, str]) -> Fields:
    labels = {"language": voice["language"].partition("-")[0], "gender": voice["gender"]}
    category = "generated" if voice["owner"] else "premade"
    named = {"voice_id": voice["id"], "name": voice["name"], "category": category}
    return named | {"labels": labels | {"locale": voice["language"]}, "settings": _VOICE_SETTINGS}


async def models(request: Request) -> list[Fields]:
    """Every model is the same here. These names are for clients that must choose from a list."""
    languages = [
        {"language_id": tag, "name": tag} for tag in pipeline_of(request).catalogue.languages
    ]
    about = {"can_do_text_to_speech": True, "languages": languages}
    return [{"model_id": name, "name": name, **about} for name in _MODELS]


_http.add_api_route(
    "/v1/models",
    models,
    include_in_schema=False,
    route_class_override=route_for_clients(
        lambda headers: (
            "xi-api-key" in headers or "elevenlabs" in headers.get("x-fern-sdk-name", "")
        )
    ),
)


# Sockets


class SocketQuery(Options):
    auto_mode: bool = False
    sync_alignment: bool = False
    inactivity_timeout: float = Field(SILENT_S, gt=0, le=3600)


class Credentials(BaseModel):
    key: str = Field("", validation_alias=AliasChoices("xi-api-key", "xi_api_key", "authorization"))


class Addressed(BaseModel):
    context_id: str = Field("", max_length=MAX_ID_CHARS)


class SocketMessage(BaseModel):
    text: str | None = None
    flush: bool = False


@_sockets.websocket(f"{_PATH}/stream-input")
async def stream_input(socket: WebSocket) -> None:
    await _SingleSession(socket).run()


@_sockets.websocket(f"{_PATH}/multi-stream-input")
async def multi_stream_input(socket: WebSocket) -> None:
    await _MultiSession(socket).run()


class _Session(ContextSession["_Context"]):
    def __init__(self, socket: WebSocket) -> None:
        super().__init__(WebSocketConnection(socket))
        self._socket, self._query_fields = socket, query_fields(socket)
        self.query = validate(SocketQuery, self._query_fields)
        if self.query.request(socket).format is AudioFormat.WAV:
            raise InvalidRequestError("A socket cannot send WAV. Ask for pcm.", "output_format")
        self._has_key = self.connection.key is not ANONYMOUS

    async def run(self) -> None:
        timer = asyncio.get_running_loop().call_later(self.limits.headers_s, self._check_key, {})
        try:
            await super().run()
        finally:
            timer.cancel()

    def on_error(self, failure: Failure) -> None:
        self.post_error(failure, "")

    def post_error(self, failure: Failure, context_id: str) -> None:
        error = {"message": failure.message, "error": failure.code, "code": _close_code(failure)}
        self.post(error | _address(context_id))

    def on_context_error(self, context: "_Context", failure: Failure) -> None:
        self.post_error(failure, context.id)

    def _check_key(self, fields: Fields) -> bool:
        """Takes the key from the first message, if the handshake had none."""
        if not (self._has_key or self.is_leaving):
            try:
                offered = without_scheme(validate(Credentials, fields).key)
                key = self.connection.app.access.key_for(offered, _VENDOR.key_header)
                self.connection.key, self._has_key = key or ANONYMOUS, True
            except Exception as error:
                with self.logged_request() as (_, response):
                    response.failure = failure = report(error, self.connection.trace.request_id)
                self.on_error(failure)
                self.leave_when_done(status.WS_1008_POLICY_VIOLATION, failure.code or "")
        return not self.is_leaving

    async def _begin(self, context_id: str, fields: Fields, idle_s: float | None) -> "_Context":
        context = _Context(self, context_id, idle_s)
        async with context.failing():
            options = validate(Options, fields | self._query_fields)
            request = options.request(self._socket)
            context.configure(replace(request, timings=True))
        return context

    def _add_text(self, context: "_Context", message: SocketMessage) -> None:
        context.add(message.text or "", is_phrase=self.query.auto_mode)
        if message.flush:
            context.flush()


class _SingleSession(_Session):
    """One context. An empty text ends it, and then the socket closes."""

    async def on_message(self, fields: Fields) -> None:
        if self._check_key(fields):
            message = validate(SocketMessage, fields)
            context = self.open_context("") or await self._begin("", fields, None)
            async with context.failing():
                self._add_text(context, message)
            if message.text == "":
                context.close()
                self.leave_when_done()

    def on_context_error(self, context: "_Context", failure: Failure) -> None:
        """The error is the last message, which is where the SDK looks for it."""
        super().on_context_error(context, failure)
        self.leave_when_done(_close_code(failure), failure.code or "")


class _MultiSession(_Session):
    async def on_message(self, fields: Fields) -> None:
        if not self._check_key(fields):
            return
        context_id, text = validate(Addressed, fields).context_id, fields.get("text")
        context = self.open_context(context_id)
        if context and context.failure and text == " ":
            context.close()
            context = None
        # An empty text only keeps a context alive, and does not begin one.
        if text and not context:
            context = await self._begin(context_id, fields, self.query.inactivity_timeout)
        named = [context] if context else [one for one in self.contexts if one.id == context_id]
        if context:
            async with context.failing():
                self._add_text(context, validate(SocketMessage, fields))
        elif named and fields.get("flush"):
            named[-1].flush()
        if fields.get("close_socket"):
            await self._close([one for one in self.contexts if not one.had_close_message])
            self.leave_when_done()
        elif fields.get("close_context"):
            await self._close(named)

    def on_context_error(self, context: "_Context", failure: Failure) -> None:
        """Pipecat ignores errors, and waits for `isFinal`."""
        super().on_context_error(context, failure)
        context.post_final()

    async def _close(self, contexts: list["_Context"]) -> None:
        """The first close after a flush ends the turn. Any other is a barge-in."""
        for context in reversed(contexts):
            if context.is_flushed and not context.had_close_message:
                context.had_close_message = True
                context.close()
            elif await context.cancel():
                context.on_done()


class _Context(Context):
    def __init__(self, session: _Session, id: str, idle_s: float | None) -> None:
        super().__init__(session, id, idle_s)
        self._session = session
        self.had_close_message = False
        """False for one that was closed by its inactivity timeout."""
        self._utterance_start = 0
        self._ends_in_space = True
        self._aligner = CharacterAligner()
        self._unsent: list[TimedCharacter] = []
        self._origin_ms = 0

    def on_utterance(self, start: int) -> None:
        """An utterance begins after any spaces, but one is needed to keep the words apart."""
        aligner = self._aligner
        has_gap = start > self._utterance_start + aligner.position
        self._utterance_start, aligner.position = start, 0
        if has_gap and not self._ends_in_space:
            self._unsent.append(aligner.space())

    def on_sentence(self, text: str, sentence: SegmentStarted) -> None:
        aligner = self._aligner
        if self._ends_in_space and text.startswith(" ", aligner.position):
            aligner.position += 1
        self._unsent += aligner.sentence(text, sentence)
        if not self._unsent:
            return
        # Pipecat takes a word only once a space has followed it.
        if self._unsent[-1].character != " " and not self._session.query.sync_alignment:
            self._unsent.append(aligner.space())
        self._ends_in_space = self._unsent[-1].character == " "

    def on_audio(self, data: bytes) -> None:
        alignment = self._take_alignment() if self._unsent else None
        timed = {"alignment": alignment, "normalizedAlignment": alignment}
        audio = base64.b64encode(data).decode()
        self.post({"audio": audio, "isFinal": None, **timed, **_address(self.id)})

    def on_error(self, failure: Failure) -> None:
        self._session.on_context_error(self, failure)

    def on_done(self) -> None:
        if not self.failure:
            self.post_final()

    def post_final(self) -> None:
        untimed = {"alignment": None, "normalizedAlignment": None}
        self.post({"audio": None, "isFinal": True, **untimed, **_address(self.id)})

    def _take_alignment(self) -> Fields:
        """Times count from the end of the previous alignment, as Pipecat expects.

        With `sync_alignment`, which LiveKit sends, they count from the start of the context.
        """
        characters, self._unsent = self._unsent, []
        starts = [round(one.start_s * 1000) - self._origin_ms for one in characters]
        ends = [round(one.end_s * 1000) - self._origin_ms for one in characters]
        if not self._session.query.sync_alignment:
            self._origin_ms += ends[-1]
        return {
            "chars": [one.character for one in characters],
            "charStartTimesMs": starts,
            "charDurationsMs": [end - start for start, end in zip(starts, ends, strict=True)],
        }


def _address(context_id: str) -> Fields:
    return {"contextId": context_id or None}


def _close_code(failure: Failure) -> int:
    is_own_fault = failure.status >= 500
    return status.WS_1011_INTERNAL_ERROR if is_own_fault else status.WS_1008_POLICY_VIOLATION


router = APIRouter()
router.include_router(_http)
router.include_router(_sockets)
