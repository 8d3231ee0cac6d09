"""The ingress application. It is the same whether shards are in this process or on Ray."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from serve_app.api import framed_wav, health, json_socket, listings, speech
from serve_app.api.envelope import Envelope
from serve_app.settings import Settings
from serve_app.speech.pipeline import Pipeline


def create_app(settings: Settings, pipeline: Pipeline) -> FastAPI:
    # Serves Swagger's files itself, where FastAPI would load them from another host.
    app: FastAPI = FastAPIOffline(title="Onset", version=version("onset-tts"), redoc_url=None)
    app.state.settings = settings
    app.state.pipeline = pipeline
    for dialect in (speech, framed_wav, json_socket, listings, health):
        app.include_router(dialect.router)
    app.add_middleware(Envelope, behind_ray=settings.ray)
    app.add_exception_handler(HTTPException, _leave_to_envelope)
    components = app.openapi().setdefault("components", {})
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return app


async def _leave_to_envelope(_: HTTPConnection, error: Exception) -> None:
    raise error
