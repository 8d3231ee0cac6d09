"""The ingress application. It is the same whether shards are in this process or on Ray."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import HTTPConnection
from starlette.types import Receive, Scope, Send

from serve_app.api import (
    batch,
    captioned,
    cartesia,
    deepgram,
    duplex,
    elevenlabs,
    framed_wav,
    health,
    json_speech,
    kokoro_fastapi,
    listings,
    mcp,
    own_voices,
    preview,
    realtime,
    speech,
    studio,
    vibevoice,
    wyoming,
)
from serve_app.api.access import Access
from serve_app.api.drain import Drain
from serve_app.api.middleware import RequestMiddleware
from serve_app.api.quota_guard import QuotaGuard
from serve_app.api.quotas import Quotas
from serve_app.api.reload import Reloader
from serve_app.api.voice_keeper import FreshVoicesMiddleware, VoiceKeeper
from serve_app.redis_link import RedisLink
from serve_app.settings import Settings
from serve_app.speech.pipeline import Pipeline
from serve_app.telemetry import metrics, traces

_DIALECTS = (
    *(speech, batch, captioned, framed_wav, kokoro_fastapi, preview, mcp),
    *(duplex, json_speech, realtime, vibevoice),
    *(elevenlabs, cartesia, deepgram),
)
_EXPOSED_HEADERS = ("Retry-After", "X-Cache", "X-Fallback-Voice", "X-Request-ID", "X-Sample-Rate")


def create_app(settings: Settings, pipeline: Pipeline, redis: RedisLink | None = None) -> FastAPI:
    quotas, drain = Quotas(redis), Drain(settings.drain)
    access, voices = Access(settings), VoiceKeeper(settings, pipeline, redis)
    reloader = Reloader(settings, pipeline, access, quotas, voices)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        await reloader.catch_up()
        background = [reloader.run(), *([redis.watch(), quotas.renew()] if redis else [])]
        tasks = list(map(asyncio.create_task, background))
        async with wyoming.listening(app.state) if settings.wyoming_port else nullcontext():
            yield
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        traces.flush()

    # Serves Swagger's files itself, where FastAPI would load them from another host.
    app: FastAPI = FastAPIOffline(
        title="Onset", version=version("onset-tts"), redoc_url=None, lifespan=lifespan
    )
    app.state.settings = settings
    app.state.pipeline = pipeline
    app.state.access = access
    app.state.guard = QuotaGuard(pipeline, quotas, log_text=settings.log_text, access=access)
    app.state.drain = drain
    app.state.voices = voices
    for dialect in (*_DIALECTS, listings, own_voices, health, studio):
        app.include_router(dialect.router)
    app.router.default = _not_found
    app.add_middleware(FreshVoicesMiddleware, keeper=voices)
    app.add_middleware(RequestMiddleware, behind_ray=settings.ray, drain=drain)
    if settings.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.origins,
            allow_methods=("GET", "POST", "PUT", "DELETE"),
            allow_headers=("*",),
            expose_headers=(*_EXPOSED_HEADERS, *kokoro_fastapi.EXPOSED_HEADERS),
        )
    app.add_exception_handler(HTTPException, _leave_to_middleware)
    components = app.openapi().setdefault("components", {})
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    pipeline.catalogue.warm_up()
    metrics.declare(pipeline.shards)
    traces.exporting_provider()
    return app


async def _not_found(scope: Scope, receive: Receive, send: Send) -> None:
    """Starlette would refuse a socket with 403, which looks like a wrong key."""
    raise HTTPException(404)


async def _leave_to_middleware(_: HTTPConnection, error: Exception) -> None:
    raise error
