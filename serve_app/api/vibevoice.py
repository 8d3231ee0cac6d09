"""The routes of VibeVoice's demo server: `/stream` and `/config`."""

import re
from datetime import datetime, timedelta, timezone
from typing import Any

from fastapi import APIRouter, Request, WebSocket

from engines.contract import MAX_CFG, MAX_STEPS, Delivery
from serve_app.api.bodies import Cache, Speed, TextFields, VoiceName, validate
from serve_app.api.connection import Connection, Fields, WebSocketConnection
from serve_app.api.context import NEEDS_KEY, pipeline_of
from serve_app.api.errors import Failure
from serve_app.api.session import SocketSession, SocketUtterance
from serve_app.speech.events import AudioChunk, Finished, SpeechEvent
from serve_app.speech.request import SpeechRequest

_PRESET = re.compile(r"(?i)[a-z]{2}-[a-z0-9]+_(wo)?man")
_DEMO_ZONE = timezone(timedelta(hours=8))

router = APIRouter(tags=["listings"])


class _Speech(TextFields):
    """`cfg` and `steps` have an effect only on VibeVoice's own voices."""

    text: str
    voice: VoiceName = None
    language: str | None = None
    speed: Speed = 1.0
    cache: Cache = None
    cfg: float = 1.5
    steps: int = 5

    @property
    def delivery(self) -> Delivery:
        """As in the demo, a value that makes no sense counts as left out."""
        given = self.model_fields_set
        cfg = min(self.cfg, MAX_CFG) if "cfg" in given and self.cfg > 0 else None
        steps = min(self.steps, MAX_STEPS) if "steps" in given and self.steps > 0 else None
        return Delivery(cfg=cfg, steps=steps)


@router.get("/config")
async def config(request: Request) -> dict[str, Any]:
    """The voices, as VibeVoice's demo lists them."""
    voices = [voice.id for voice in pipeline_of(request).catalogue.voices]
    return {"voices": sorted(set(voices)), "default_voice": voices[0]}


@router.websocket("/stream", dependencies=[NEEDS_KEY])
async def stream(socket: WebSocket) -> None:
    query = {name: value for name, value in socket.query_params.items() if value or name == "text"}
    await _Session(WebSocketConnection(socket), query).run()


class _Session(SocketSession):
    def __init__(self, connection: Connection, query: Fields) -> None:
        super().__init__(connection)
        self._query = query
        if "text" in query:
            self.start(_Answer(self, query))
            self.leave_when_done()

    async def on_message(self, fields: Fields) -> None:
        if fields.get("type") == "input.cancel":
            await self.cancel()
        else:
            self.start(_Answer(self, self._query | fields))

    def on_error(self, failure: Failure) -> None:
        self.post(_error(failure))


class _Answer(SocketUtterance):
    def __init__(self, session: SocketSession, fields: Fields) -> None:
        super().__init__(session)
        self._fields, self._made_s = fields, 0.0

    async def request(self) -> SpeechRequest | None:
        body = validate(_Speech, self._fields)
        asked = {"cfg_scale": body.cfg, "inference_steps": body.steps, "voice": body.voice}
        self.post(_log("backend_request_received", text_length=len(body.text), **asked))
        sound = self._voice(body.voice), body.language, body.speed
        request = SpeechRequest(body.text, *sound, cache=body.cache, delivery=body.delivery)
        return body.with_reading(request) if body.text.strip() else None

    async def on_event(self, event: SpeechEvent) -> None:
        if isinstance(event, AudioChunk):
            is_first, chunk_s = not self._made_s, len(event.data) / 2 / SpeechRequest.sample_rate
            self._made_s += chunk_s
            self.post(event.data)
            self.post(_log("model_progress", generated_sec=self._made_s, chunk_sec=chunk_s))
            if is_first:
                self.post(_log("backend_first_chunk_sent"))

    def on_complete(self, finished: Finished) -> None:
        self.post(_log("backend_stream_complete", finish_reason="complete"))

    async def on_error(self, failure: Failure) -> None:
        self.post(_error(failure))
        self.post(_log("backend_stream_complete", finish_reason="error"))

    def on_cancel(self) -> None:
        self.post(_log("backend_stream_complete", finish_reason="cancelled"))

    def _voice(self, name: str | None) -> str | None:
        """A VibeVoice preset that this server lacks becomes its first voice of that gender."""
        preset = _PRESET.fullmatch(name or "")
        if preset is None or self.session.pipeline.catalogue.knows(preset[0]):
            return name
        return "female-1" if preset[1] else "male-1"


def _error(failure: Failure) -> Fields:
    event = "backend_busy" if failure.status == 429 else "generation_error"
    return _log(event, message=failure.message, code=failure.code)


def _log(event: str, **data: Any) -> Fields:
    timestamp = f"{datetime.now(_DEMO_ZONE):%Y-%m-%d %H:%M:%S.%f}"[:-3]
    return {"type": "log", "event": event, "data": data, "timestamp": timestamp}
