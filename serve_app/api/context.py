"""Gives a route the server's parts, and checks access before any work."""

from fastapi import Depends
from starlette.requests import HTTPConnection

from serve_app.api.access import ANONYMOUS, Access
from serve_app.api.drain import Drain
from serve_app.api.quota_guard import Caller, QuotaGuard
from serve_app.settings import Settings
from serve_app.speech.pipeline import Pipeline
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


def caller_for(connection: HTTPConnection, record: RequestRecord | None = None) -> Caller:
    """Pass a `record` where one request has several entries in the log, as a batch does."""
    guard: QuotaGuard = connection.app.state.guard
    return guard.for_caller(connection.state.key, record or connection.state.record)


async def _check_access(connection: HTTPConnection) -> None:
    access: Access = connection.app.state.access
    access.check_origin(connection)
    connection.state.key = access.key_of(connection) or ANONYMOUS
    drain_of(connection).refuse_if_closed()


NEEDS_KEY = Depends(_check_access)
"""Checks the origin, the key and the drain. Every route that does work depends on this."""
