"""The routes that add and delete the operator's voices and named blends."""

import asyncio
import codecs
import re
import unicodedata
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request

from serve_app.api.bodies import check_size, read_body
from serve_app.api.context import NEEDS_KEY, pipeline_of, settings_of
from serve_app.api.errors import VoiceConflictError, VoicesNotAllowedError
from serve_app.api.listings import ListedOwnVoice
from serve_app.api.voice_keeper import VoiceKeeper
from serve_app.speech.errors import InvalidRequestError, quoted
from serve_app.speech.own_voices.voice import (
    MAX_DESCRIPTION_BYTES,
    Description,
    OwnVoice,
    UnusableVoiceError,
    id_from,
)


async def _check_permission(request: Request) -> None:
    key = request.state.key
    request.state.record.log_fields.key = key.name or None
    if not key.limits.manage_voices:
        raise VoicesNotAllowedError(
            "Adding and deleting voices needs an API key that has `manage_voices: true` in the "
            "server's settings."
        )


router = APIRouter(tags=["voices"], dependencies=[NEEDS_KEY, Depends(_check_permission)])

_PATH = "/v1/audio/voices/{name:path}"
_KEY: dict[str, Any] = {"security": [{"key": []}]}
_BODY = {
    "required": True,
    "content": {
        "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
        "application/json": {"example": {"blend": "af_bella(2)+af_sky(1)"}},
    },
}


@router.put(_PATH, openapi_extra={"requestBody": _BODY, **_KEY}, response_model_exclude_none=True)
async def put_voice(
    request: Request,
    name: str,
    language: Annotated[str, Query(description="A file's language, such as en-GB.")] = "",
    gender: Annotated[str, Query(description="A file's gender: female or male.")] = "",
) -> ListedOwnVoice:
    """Adds or replaces a voice. The body is a `.bin`, `.npy` or `.pt` file, or a blend as JSON."""
    keeper: VoiceKeeper = request.app.state.voices
    # `curl -T anna.pt URL/` appends the file's whole name.
    name = re.sub(r"(?i)\.(bin|npy|pt)$", "", name)
    if (reason := pipeline_of(request).catalogue.why_reserved(name)) is not None:
        raise VoiceConflictError(f"The name {quoted(name)} cannot be used: {reason}.", "name")
    try:
        voice = await _voice_in(request, name, {"language": language, "gender": gender})
        voice = pipeline_of(request).catalogue.checked_voice(voice)
    except UnusableVoiceError as error:
        raise InvalidRequestError(f"The voice {quoted(name)} cannot be added: {error}.") from None
    await keeper.save(voice)
    for listed in pipeline_of(request).catalogue.listing():
        if listed["id"] == voice.id:
            return ListedOwnVoice(**listed)
    raise VoiceConflictError(
        f"The voice {voice.id} was stored, but is not in use. The server's log may say why."
    )


@router.delete(_PATH, openapi_extra=_KEY)
async def delete_voice(request: Request, name: str) -> dict[str, Any]:
    """Deletes a voice and its files. Streams that are using it go on to their end."""
    keeper: VoiceKeeper = request.app.state.voices
    return {"id": (await keeper.delete(name)).id, "deleted": True}


async def _voice_in(request: Request, name: str, query: dict[str, str]) -> OwnVoice:
    if (usable := id_from(name)) != unicodedata.normalize("NFC", name):
        raise UnusableVoiceError(f"its name has signs or spaces that do not fit. Try {usable!r}")
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise UnusableVoiceError("the body must be the file itself, as `curl -T FILE` sends it")
    limit_bytes = settings_of(request).limits.voice_bytes
    check_size(int(request.headers.get("content-length", 0)), limit_bytes)
    check_size(len(body := await read_body(request)), limit_bytes)
    # The content type is not trusted, since curl and browsers often get it wrong.
    is_short = len(body) <= MAX_DESCRIPTION_BYTES
    if is_short and body.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
        return OwnVoice.of(usable, Description.read(body), None, limit_bytes)
    return await asyncio.to_thread(OwnVoice.of, usable, Description.of(query), body, limit_bytes)
