"""The routes of VibeVoice's demo server: `/stream` and `/config`."""

import re
from contextlib import aclosing
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, WebSocket

from engines.contract import MAX_CFG, MAX_STEPS, Delivery
from serve_app.api.bodies import Cache, Speed, TextFields, VoiceName, validate
from serve_app.api.context import NEEDS_KEY, pipeline_of, synthesiser_for
from serve_app.api.errors import Failure
from serve_app.api.session import Conversation, Fields, Turn
from serve_app.api.streaming import audio_of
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
    talk = Conversation(socket)
    query = {name: value for name, value in socket.query_params.items() if value or name == "text"}

    def start(fields: Fields) -> None:
        cancelled = partial(_log, talk, "backend_stream_complete", finish_reason="cancelled")
        talk.start(Turn(partial(_answer, talk, query | fields), cancelled))

    async def handle(fields: Fields) -> None:
        if fields.get("type") == "input.cancel":
            await talk.cancel()
        else:
            start(fields)

    if "text" in query:
        start({})
        talk.leave_when_done()
    await talk.hold(handle, partial(_fail, talk))


async def _answer(talk: Conversation, fields: Fields) -> None:
    with talk.account() as (record, ending):
        body = validate(_Speech, fields)
        asked = {"cfg_scale": body.cfg, "inference_steps": body.steps, "voice": body.voice}
        _log(talk, "backend_request_received", text_length=len(body.text), **asked)
        if body.text.strip():
            request = SpeechRequest(
                body.text, _voice(talk, body.voice), body.language, body.speed, cache=body.cache
            )
            request, made_s = replace(body.with_reading(request), delivery=body.delivery), 0.0
            async with aclosing(
                audio_of(synthesiser_for(talk.socket, record).speak(request))
            ) as chunks:
                async for pcm in chunks:
                    is_first, ending.status = not made_s, 200
                    await talk.send(pcm)
                    made_s += (chunk_s := len(pcm) / 2 / request.sample_rate)
                    _log(talk, "model_progress", generated_sec=made_s, chunk_sec=chunk_s)
                    if is_first:
                        _log(talk, "backend_first_chunk_sent")
        ending.complete = True
    if ending.failure:
        _fail(talk, ending.failure)
    _log(talk, "backend_stream_complete", finish_reason="error" if ending.failure else "complete")


def _voice(talk: Conversation, name: str | None) -> str | None:
    """A VibeVoice preset that this server lacks becomes its first voice of that gender."""
    preset = _PRESET.fullmatch(name or "")
    if preset is None or pipeline_of(talk.socket).catalogue.knows(preset[0]):
        return name
    return "female-1" if preset[1] else "male-1"


def _fail(talk: Conversation, failure: Failure) -> None:
    event = "backend_busy" if failure.status == 429 else "generation_error"
    _log(talk, event, message=failure.message, code=failure.code)


def _log(talk: Conversation, event: str, **data: Any) -> None:
    timestamp = f"{datetime.now(_DEMO_ZONE):%Y-%m-%d %H:%M:%S.%f}"[:-3]
    talk.post({"type": "log", "event": event, "data": data, "timestamp": timestamp})
