"""Deepgram's `/v1/speak` (Aura) and `/v2/speak` (Flux), over HTTP and on sockets."""

import re
import secrets
import uuid
from abc import abstractmethod
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, Request, Response, WebSocket
from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import HTTPConnection

from serve_app.api.alignment import punctuated_words
from serve_app.api.bodies import (
    ANY_CASE,
    SampleRate,
    Speed,
    documented,
    parse_fields,
    read_body,
    validate,
)
from serve_app.api.connection import Fields, WebSocketConnection
from serve_app.api.context import pipeline_of
from serve_app.api.contexts import MAX_UTTERANCES, Context, ContextSession
from serve_app.api.errors import Failure
from serve_app.api.vendors import (
    Vendor,
    VendorFields,
    audio_response,
    described_voice,
    listed_voices,
    query_fields,
    route_for_clients,
)
from serve_app.audio.formats import AudioFormat
from serve_app.speech.errors import InvalidRequestError, quoted
from serve_app.speech.events import SegmentStarted
from serve_app.speech.request import SpeechRequest

Encoding = Literal["linear16", "mulaw", "alaw", "mp3", "aac", "opus", "flac"]
_ENCODINGS = {
    "linear16": (AudioFormat.PCM, 24_000),
    "mulaw": (AudioFormat.MULAW, 8_000),
    "alaw": (AudioFormat.ALAW, 8_000),
    "mp3": (AudioFormat.MP3, 22_050),
    "aac": (AudioFormat.AAC, 22_050),
    "opus": (AudioFormat.OPUS, 48_000),
    "flac": (AudioFormat.FLAC, 48_000),
}
"""Each with its default sample rate."""
_MODEL_LANGUAGE = re.compile(r"(?:aura|flux)-.*-([a-z]{2})")
_VERSION = version("onset-tts")
_TURNS_KEPT = 16
"""An `Interrupt` can name a moment in this many of the latest turns."""


def _translate(failure: Failure, request_id: str) -> Failure:
    code = "INVALID_AUTH" if failure.status == 401 else (failure.code or "error").upper()
    body = {"err_code": code, "err_msg": failure.message, "request_id": request_id}
    return replace(
        failure, status=400 if failure.status == 422 else failure.status, vendor_body=body
    )


_VENDOR = Vendor("Authorization: Token KEY", _translate)
router = APIRouter(tags=["Deepgram"], dependencies=[Depends(_VENDOR.check_access)])


class Options(VendorFields):
    """These come in the query."""

    model: str = Field("aura-asteria-en", max_length=400)
    encoding: Annotated[Encoding | None, ANY_CASE] = None
    container: Annotated[Literal["none", "wav", "ogg"] | None, ANY_CASE] = None
    sample_rate: SampleRate | None = None
    speed: Speed = 1.0

    def request(self, connection: HTTPConnection, text: str, encoding: str) -> SpeechRequest:
        """`encoding` applies if the query names none."""
        catalogue = pipeline_of(connection).catalogue
        format, rate = _ENCODINGS[self.encoding or encoding]
        # An English model is every client's default, and so says nothing about the text.
        named = _MODEL_LANGUAGE.fullmatch(self.model)
        language = named[1] if named and named[1] in set(catalogue.languages) - {"en"} else None
        sound = (self.model, language, self.speed, format, self.sample_rate or rate)
        return self.completed(SpeechRequest(text, *sound), catalogue)


class Text(BaseModel):
    model_config = ConfigDict(
        title="Deepgram's form", json_schema_extra={"examples": [{"text": "Hello there."}]}
    )

    text: str


def _model_uuid(model: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, model))


# Speech over HTTP


@router.post("/v1/speak", response_class=Response, openapi_extra=documented(Text))
@router.post("/v2/speak", response_class=Response, openapi_extra=documented(Text))
async def speak(request: Request) -> Response:
    """The query has `model`, `encoding`, `container`, `sample_rate`, `bit_rate` and `speed`."""
    body = await read_body(request)
    is_plain = request.headers.get("content-type", "").startswith("text/plain")
    fields = {"text": body.decode("utf-8-sig", "replace")} if is_plain else parse_fields(body)
    options, text = validate(Options, fields | query_fields(request)), validate(Text, fields).text
    usual = {"wav": "linear16", "ogg": "opus"}.get(options.container or "", "mp3")
    speech = options.request(request, text, usual)
    container = "wav" if speech.format.sample_bytes else "none"
    container = "ogg" if speech.format is AudioFormat.OPUS else container
    if options.container not in (None, "none", container):
        message = f"The encoding {options.encoding} cannot have the container {options.container}."
        raise InvalidRequestError(message, "container")
    headers = {
        "dg-request-id": request.state.request_id,
        "dg-model-name": quote(options.model),
        "dg-model-uuid": _model_uuid(options.model),
        "dg-char-count": str(len(text)),
    }
    return audio_response(
        request, speech, headers, in_wav=(options.container or container) == "wav"
    )


# Models, which are Deepgram's voices


_models = APIRouter(
    route_class=route_for_clients(lambda sent: sent.get("authorization", "").startswith("Token ")),
    include_in_schema=False,
)


@_models.get("/v1/models")
async def models(request: Request) -> Fields:
    return {"stt": [], "tts": list(map(_model, listed_voices(request)))}


@_models.get("/v1/models/{model_id}")
async def model(request: Request, model_id: str) -> Fields:
    ids = {_model_uuid(voice["id"]): voice["id"] for voice in listed_voices(request)}
    return _model(described_voice(request, ids.get(model_id, model_id)))


def _model(voice: Mapping[str, str]) -> Fields:
    language = voice["language"]
    return {
        "name": voice["name"],
        "canonical_name": voice["id"],
        "architecture": "onset",
        "languages": list(dict.fromkeys([language.partition("-")[0], language])),
        "version": _VERSION,
        "uuid": _model_uuid(voice["id"]),
        "metadata": {"tags": [voice["gender"]]},
    }


router.include_router(_models)


# Sockets


class Configure(BaseModel):
    speed: Speed | None = None


class Offset(BaseModel):
    value: float = Field(ge=0, le=1e12)


class Interrupt(BaseModel):
    playback_offset: Offset | None = None


@router.websocket("/v1/speak")
async def aura_socket(socket: WebSocket) -> None:
    await _AuraSession(socket).run()


@router.websocket("/v2/speak")
async def flux_socket(socket: WebSocket) -> None:
    await _FluxSession(socket).run()


class _Session(ContextSession["_Turn"]):
    """Speaks one turn after another. A turn is the text up to a `Flush`."""

    most_contexts = MAX_UTTERANCES
    failure_type = "Error"

    def __init__(self, socket: WebSocket) -> None:
        super().__init__(WebSocketConnection(socket))
        options = validate(Options, query_fields(socket))
        self.fields = options.request(socket, "", "linear16")
        if not self.fields.format.sample_bytes:
            raise InvalidRequestError("A socket's encoding is linear16, mulaw or alaw.", "encoding")
        self._bytes_per_ms = self.fields.format.sample_bytes * self.fields.sample_rate / 1000
        self.audio_ms = 0.0
        """All the audio that has been sent, less what an interruption left unplayed."""
        self._about = {"request_id": self.connection.trace.request_id, "model_name": options.model}
        self._about["model_version"] = _VERSION

    async def on_message(self, fields: Fields) -> None:
        match fields.get("type"):
            case "Speak":
                text = validate(Text, fields).text
                async with (turn := await self._turn()).failing():
                    turn.write(text)
            case "Flush":
                (await self._turn()).close()
            case "Close":
                if unflushed := self.open_context(""):
                    unflushed.close()
                self.leave_when_done()
            case "KeepAlive":
                pass
            case kind:
                raise InvalidRequestError(f"There is no message {quoted(str(kind))}.", "type")

    def on_error(self, failure: Failure) -> None:
        """A message that is refused ends nothing, so it gets a warning."""
        self.post(_notice("Warning", failure))

    def on_turn_audio(self, turn: "_Turn", data: bytes) -> None:
        turn.audio_ms += (length_ms := len(data) / self._bytes_per_ms)
        self.audio_ms += length_ms
        turn.post(data)

    @abstractmethod
    def on_turn_done(self, turn: "_Turn") -> None: ...

    async def _turn(self) -> "_Turn":
        if (turn := self.open_context("")) is None:
            async with (turn := _Turn(self)).failing():
                turn.configure(self.fields)
        return turn


class _AuraSession(_Session):
    def __init__(self, socket: WebSocket) -> None:
        super().__init__(socket)
        self._sequence_id = 0
        if "x-fern-sdk-name" in socket.headers:
            # Deepgram's SDK knows no `Error` on this socket, and would take it for `Flushed`.
            self.failure_type = "Warning"
        model_uuid = _model_uuid(self._about["model_name"])
        self.post({"type": "Metadata", **self._about, "model_uuid": model_uuid})

    async def on_message(self, fields: Fields) -> None:
        if fields.get("type") == "Clear":
            await self.cancel_contexts()
            self._acknowledge("Cleared")
        else:
            await super().on_message(fields)

    def on_turn_done(self, turn: "_Turn") -> None:
        self._acknowledge("Flushed")

    def _acknowledge(self, kind: str) -> None:
        self.post({"type": kind, "sequence_id": self._sequence_id})
        self._sequence_id += 1


class _FluxSession(_Session):
    def __init__(self, socket: WebSocket) -> None:
        super().__init__(socket)
        self.fields = replace(self.fields, timings=True)
        self._started: deque[_Turn] = deque(maxlen=_TURNS_KEPT)
        """The turns that have sent audio since the last interruption."""
        self._characters = 0
        model_uuids = [_model_uuid(self._about["model_name"])]
        self.post({"type": "Connected", **self._about, "model_uuids": model_uuids})

    async def on_message(self, fields: Fields) -> None:
        match fields.get("type"):
            case "Interrupt":
                offset = validate(Interrupt, fields).playback_offset
                await self._interrupt(offset.value if offset else None)
            case "Configure":
                self._configure(fields)
            case _:
                await super().on_message(fields)

    def on_turn_audio(self, turn: "_Turn", data: bytes) -> None:
        if not turn.audio_ms:
            turn.start_ms = self.audio_ms
            self._started.append(turn)
            turn.post({"type": "SpeechStarted", "speech_id": turn.speech_id})
        super().on_turn_audio(turn, data)

    def on_turn_done(self, turn: "_Turn") -> None:
        self._characters += turn.written_chars
        self.post({"type": "Flushed", "speech_id": turn.speech_id})
        self.post({"type": "SpeechMetadata", **turn.metadata()})

    async def _interrupt(self, played_ms: float | None) -> None:
        """Audio comes faster than it plays, so the turn being heard has often been completed."""
        cancelled = await self.cancel_contexts()
        self._characters += sum(turn.written_chars for turn in cancelled)
        at_ms = self.audio_ms if played_ms is None else min(played_ms, self.audio_ms)
        playing = [turn for turn in self._started if at_ms < turn.start_ms + turn.audio_ms]
        self._started.clear()
        if (turn := next(iter(playing + cancelled), None)) is None:
            description = "No turn was being spoken."
            self.post({"type": "Warning", "code": "NO_ACTIVE_SPEECH", "description": description})
            return
        message = {"audio_played_ms": round(at_ms), "metadata": turn.metadata()}
        if played_ms is not None:
            heard = turn.heard_chars(at_ms - turn.start_ms)
            message |= {"text_spoken": turn.text[:heard], "text_remaining": turn.text[heard:]}
        self.audio_ms = at_ms
        self.post({"type": "SpeechInterrupted", **message})

    def _configure(self, fields: Fields) -> None:
        try:
            speed = validate(Configure, fields).speed or self.fields.speed
        except InvalidRequestError as error:
            why = {"code": "SPEED_OUT_OF_RANGE", "field": "speed", "description": str(error)}
            self.post({"type": "ConfigureFailure", **why})
            return
        self.fields = replace(self.fields, speed=speed)
        self.post({"type": "ConfigureSuccess", "applied": {"speed": speed}})

    def on_leave(self) -> None:
        counts = ("total_input_character_count", "total_billable_character_count")
        totals = dict.fromkeys(counts, self._characters)
        totals["total_audio_duration_ms"] = round(self.audio_ms)
        self.post({"type": "SessionMetadata", **totals})


class _Turn(Context):
    """All turns have the same ID, and so are spoken in order."""

    def __init__(self, session: _Session) -> None:
        super().__init__(session, "")
        self._session = session
        self.speech_id = f"dg_sp_{secrets.token_hex(6)}"
        self.text = ""
        self.start_ms = self.audio_ms = 0.0
        """Where its audio starts in the session's, and how much has been sent."""
        self._word_ends: list[tuple[float, int]] = []
        """For each word, where it ends in the turn's audio, in seconds, and in its text."""
        self._utterance_start = 0

    def write(self, text: str) -> None:
        self.add(text)
        self.text = (self.text + text)[: self._session.limits.text_chars]

    def on_utterance(self, start: int) -> None:
        self._utterance_start = start

    def on_sentence(self, text: str, sentence: SegmentStarted) -> None:
        words = punctuated_words(text, sentence)
        self._word_ends += ((w.end_s, self._utterance_start + w.end) for w in words)

    def on_audio(self, data: bytes) -> None:
        self._session.on_turn_audio(self, data)

    def on_error(self, failure: Failure) -> None:
        self.post(_notice(self._session.failure_type, failure))

    def on_done(self) -> None:
        """After a failure too, since Pipecat ignores errors and waits for the turn's end."""
        self._session.on_turn_done(self)

    def heard_chars(self, played_ms: float) -> int:
        """A word counts once it has ended."""
        played_s = min(played_ms, self.audio_ms) / 1000
        return max((end for end_s, end in self._word_ends if end_s <= played_s), default=0)

    def metadata(self) -> dict[str, Any]:
        controls = ("pronunciations_applied", "breaks_applied", "pronunciation_warnings")
        return {
            "speech_id": self.speech_id,
            "audio_duration_ms": round(self.audio_ms),
            **dict.fromkeys(
                ("input_character_count", "billable_character_count"), self.written_chars
            ),
            "controls_applied": dict.fromkeys(controls, 0),
        }


def _notice(kind: str, failure: Failure) -> Fields:
    """The SDK reads `description`, and LiveKit `warn_msg`."""
    code = (failure.code or "error").upper()
    return {"type": kind, "code": code, "description": failure.message, "warn_msg": failure.message}
