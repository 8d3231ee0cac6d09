"""Voices and models. Open WebUI asks for both without a key, so neither needs one."""

from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel

from engines.contract import Voice
from serve_app.api.context import pipeline_of
from serve_app.speech.errors import quoted

router = APIRouter(tags=["listings"])

_OPENAI_MODELS = ("tts-1", "tts-1-hd", "gpt-4o-mini-tts")


@dataclass(frozen=True)
class ListedVoice(Voice):
    languages: tuple[str, ...]
    engine: str
    supports: tuple[str, ...]


@dataclass(frozen=True)
class ListedOwnVoice(ListedVoice):
    """A voice or a named blend that the operator added."""

    is_own: bool
    blend: str | None = None


class Voices(BaseModel):
    voices: tuple[ListedOwnVoice | ListedVoice | Voice | str, ...]


@router.get("/v1/audio/voices", response_model_exclude_none=True)
async def voices(request: Request, legacy: str = "false") -> Voices:
    """The first voice of a language is its default. With `legacy=true`, each is only its id."""
    listed = tuple(
        ListedOwnVoice(**voice) if "is_own" in voice else ListedVoice(**voice)
        for voice in pipeline_of(request).catalogue.listing()
    )
    is_legacy = legacy.lower() in ("true", "1", "yes", "on")
    return Voices(voices=tuple(voice.id for voice in listed) if is_legacy else listed)


@router.get("/v1/audio/models")
async def audio_models(request: Request) -> dict[str, Any]:
    """For clients that must choose from a list. A request may name any model."""
    return {"models": _models(request)}


@router.get("/v1/models")
async def models(request: Request) -> dict[str, Any]:
    """The same list, in OpenAI's form."""
    return {"object": "list", "data": _models(request)}


@router.get("/v1/models/{name}")
async def model(request: Request, name: str) -> dict[str, Any]:
    """One entry of that list."""
    for listed in _models(request):
        if listed["id"] == name:
            return listed
    raise HTTPException(404, f"There is no model {quoted(name)}. See /v1/models.")


def _models(request: Request) -> list[dict[str, Any]]:
    engines = dict.fromkeys(plan.engine for plan in pipeline_of(request).catalogue.plans)
    return [
        {"id": name, "object": "model", "created": 0, "owned_by": "onset"}
        for name in (*engines, *_OPENAI_MODELS)
    ]
