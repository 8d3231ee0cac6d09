"""What a route may ask for: the server's parts, and the checks that come before any work."""

from dataclasses import asdict
from typing import Any

from fastapi import Depends
from starlette.requests import HTTPConnection

from serve_app.api.access import Access
from serve_app.api.drain import Drain
from serve_app.api.quota_guard import History, QuotaGuard
from serve_app.settings import Settings
from serve_app.speech.events import Synthesiser
from serve_app.speech.pipeline import Pipeline
from serve_app.speech.request import SpeechRequest
from serve_app.telemetry.request_record import RequestRecord


def pipeline_of(connection: HTTPConnection) -> Pipeline:
    pipeline: Pipeline = connection.app.state.pipeline
    return pipeline


def settings_of(connection: HTTPConnection) -> Settings:
    settings: Settings = connection.app.state.settings
    return settings


def drain_of(connection: HTTPConnection) -> Drain:
    drain: Drain = connection.app.state.drain
    return drain


def text_limit_of(connection: HTTPConnection) -> int:
    """The most characters that this caller may put in one utterance."""
    limit, key = settings_of(connection).limits.text_chars, connection.state.key
    return min(limit, key.limits.chars_per_minute or limit) if key else limit


def synthesiser_for(connection: HTTPConnection, record: RequestRecord | None = None) -> Synthesiser:
    """The pipeline, as this caller may use it. A socket has a `record` for each utterance."""
    desk: QuotaGuard = connection.app.state.desk
    state = connection.state
    return desk.serving(state.key, record or state.record, getattr(state, "history", None))


async def preview_for(
    connection: HTTPConnection, request: SpeechRequest, record: RequestRecord | None = None
) -> list[dict[str, Any]]:
    desk: QuotaGuard = connection.app.state.desk
    segments = await desk.preview(request, connection.state.key, record or connection.state.record)
    return list(map(asdict, segments))


async def _let_in(connection: HTTPConnection) -> None:
    access: Access = connection.app.state.access
    access.check_origin(connection)
    connection.state.key = access.key_of(connection)
    if connection.scope["type"] == "websocket":
        connection.state.history = History()
    drain_of(connection).refuse_if_closed()


NEEDS_KEY = Depends(_let_in)
"""Every route that does work depends on this."""
