"""Voices and models. Open WebUI asks for both without a key, so neither needs one."""

from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel

from engines.contract import Voice
from serve_app.api.context import pipeline_of

router = APIRouter(tags=["listings"])

_OPENAI_MODELS = ("tts-1", "tts-1-hd", "gpt-4o-mini-tts")


@dataclass(frozen=True)
class ListedVoice(Voice):
    languages: tuple[str, ...]
    engine: str
    supports: tuple[str, ...]


class Voices(BaseModel):
    voices: tuple[ListedVoice | Voice, ...]


@router.get("/v1/audio/voices")
async def voices(request: Request) -> Voices:
    """The first voice of a language is its default."""
    return Voices(voices=tuple(ListedVoice(**v) for v in pipeline_of(request).catalogue.listing()))


@router.get("/v1/audio/models")
async def audio_models(request: Request) -> dict[str, Any]:
    """For clients that must choose from a list. A request may name any model."""
    return {"models": _models(request)}


@router.get("/v1/models")
async def models(request: Request) -> dict[str, Any]:
    """The same list, in OpenAI's form."""
    return {"object": "list", "data": _models(request)}


def _models(request: Request) -> list[dict[str, Any]]:
    engines = dict.fromkeys(plan.engine for plan in pipeline_of(request).catalogue.plans)
    return [
        {"id": name, "object": "model", "created": 0, "owned_by": "onset"}
        for name in (*engines, *_OPENAI_MODELS)
    ]
