"""Download links: the headers that give one, and `/v1/download/{name}`."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse

from serve_app.api.context import NEEDS_KEY
from serve_app.api.kokoro_fastapi.fields import KokoroSpeech
from serve_app.api.kokoro_fastapi.speakers import SpeakerLabels
from serve_app.audio.formats import AudioFormat
from serve_app.speech.cache.stores import RedisStore
from serve_app.speech.downloads import TIMING_SUFFIX, Downloads, SavingSynthesiser, new_name
from serve_app.speech.events import SegmentStarted, Synthesiser
from serve_app.speech.request import SpeechRequest
from serve_app.text.markup.voice_tags import without_tags

PATH_HEADER, TIMING_HEADER = "X-Download-Path", "X-Timing-Path"
_MAX_NAME_CHARS = 100
_RANGE = re.compile(r"bytes=([0-9]{0,15})-([0-9]{0,15})")


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    sweeping = asyncio.create_task(_downloads_of(app).sweep())
    yield
    sweeping.cancel()
    await asyncio.wait([sweeping])


router = APIRouter(tags=["speech"], dependencies=[NEEDS_KEY], lifespan=_lifespan)


def with_download(
    request: Request, body: KokoroSpeech, pipeline: Synthesiser
) -> tuple[Synthesiser, dict[str, str]]:
    """Returns a pipeline that keeps its audio, if the body asks for that, and the headers."""
    if not body.return_download_link:
        return pipeline, {}
    name = new_name(format := body.download_format or body.response_format)
    # As in Kokoro-FastAPI, a path is relative to /v1.
    headers = {PATH_HEADER: f"/download/{name}"}
    if body.return_timing:
        headers[TIMING_HEADER] = f"/download/{name}{TIMING_SUFFIX}"
    timing = _timing if body.return_timing else None
    return SavingSynthesiser(pipeline, _downloads_of(request.app), name, format, timing), headers


@router.get(
    "/v1/download/{filename}", response_class=Response, openapi_extra={"security": [{"key": []}]}
)
async def download(
    request: Request,
    filename: str,
    name: Annotated[str, Query(description="The name to save it under.")] = "",
) -> Response:
    """The file that `X-Download-Path` or `X-Timing-Path` named, once its response has ended."""
    request.state.record.log_fields.key = request.state.key.name or None
    if not (found := await _downloads_of(request.app).find(filename)):
        raise HTTPException(
            404,
            "There is no such file. Its response may not have ended, "
            "or it was too large, has expired, or is on another machine.",
        )
    store, size_bytes = found
    extension = filename.rpartition(".")[2]
    part = _requested_range(request.headers.get("range", ""), size_bytes)
    start, end = part or (0, size_bytes)
    headers = {"Accept-Ranges": "bytes", "Cache-Control": "no-store"}
    headers["Content-Length"] = str(end - start)
    headers["Content-Disposition"] = f'attachment; filename="{_stem(name)}.{extension}"'
    if part:
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size_bytes}"
    is_timing = filename.endswith(TIMING_SUFFIX)
    media_type = "application/json" if is_timing else AudioFormat(extension).media_type
    blocks = store.read(filename, start, end)
    return StreamingResponse(blocks, 206 if part else 200, headers, media_type)


def _downloads_of(app: FastAPI) -> Downloads:
    cache = app.state.pipeline.cache
    redis = cache.store.redis if cache and isinstance(cache.store, RedisStore) else None
    return Downloads(app.state.settings.cache_dir / "downloads", redis)


def _requested_range(header: str, size_bytes: int) -> tuple[int, int] | None:
    """A player seeks with one range. Any other form gets the whole file, as HTTP allows."""
    if not (match := _RANGE.fullmatch(header)) or not any(match.groups()):
        return None
    first, last = match.groups()
    start = int(first) if first else max(size_bytes - int(last), 0)
    end = min(int(last) + 1, size_bytes) if first and last else size_bytes
    if start >= end:
        headers = {"Content-Range": f"bytes */{size_bytes}"}
        raise HTTPException(416, f"The file has {size_bytes:,} bytes.", headers)
    return start, end


def _stem(name: str) -> str:
    """The caller's name without its extension, in characters that are safe in a header."""
    stem = re.sub(r"\.[A-Za-z0-9]{1,5}\Z", "", name)[:_MAX_NAME_CHARS]
    return re.sub(r"[^A-Za-z0-9._-]+", "_", stem).strip("._-") or "speech"


async def _timing(
    request: SpeechRequest, segments: list[SegmentStarted], duration_s: float
) -> dict[str, Any]:
    labels = await SpeakerLabels.of(request)
    ends_s = [*(one.at_s for one in segments[1:]), duration_s]
    chunks = [
        {
            "text": without_tags(request.text[segment.start : segment.end]).strip(),
            "start": round(segment.at_s, 3),
            "end": round(end_s, 3),
            **labels.at(segment.start),
        }
        for segment, end_s in zip(segments, ends_s, strict=False)
    ]
    return {"chunks": chunks}
