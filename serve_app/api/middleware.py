"""Gives every request an ID and a log entry, and turns its exceptions into responses."""

import asyncio
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import quote

from starlette import status
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from serve_app.api.drain import Drain
from serve_app.api.errors import Failure, report
from serve_app.settings import DrainSettings
from serve_app.telemetry import metrics
from serve_app.telemetry.request_record import RequestRecord
from serve_app.telemetry.traces import Trace

ID_HEADER = "x-request-id"
# The ID goes into headers and logs, so a caller's ID of any other form is replaced.
_ACCEPTABLE_ID = re.compile(r"[!-~]{1,200}")
_PRINTABLE = re.compile(r"[ -~]{1,512}")
"""Trace headers must match this, because they are passed on to upstreams."""
POLLED_PATHS = ("/health", "/health/live", "/health/ready", "/v1/health", "/metrics")
"""These are not logged, because probes and scrapers ask for them every few seconds."""
_HUNG_UP = 499
"""The status that nginx logs for a client that hung up."""
_CLOSE_S = 0.5
"""How long a close frame may wait for a client that is not reading."""


@dataclass
class ResponseState:
    """How far a response got. It is classified in the same way over HTTP and on sockets."""

    status: int | None = None
    """Set once a success status or audio has been sent."""
    complete: bool = False
    failure: Failure | None = None

    def finish(self, record: RequestRecord, method: str, route: str, drain: Drain) -> None:
        code = self.failure.code if self.failure else None
        if self.complete and not self.failure:
            record.finish(method, route, self.status or 200, "complete")
        elif self.status and (self.failure or drain.is_overdue):
            cause = "drain" if drain.is_overdue else "error"
            metrics.TRUNCATIONS.labels(cause).inc()
            record.finish(method, route, self.status, "truncated", code or cause)
        elif self.failure:
            if self.failure.status in (429, 503):
                metrics.REFUSALS.labels(code).inc()
            record.finish(method, route, self.failure.status, "failed", code)
        else:
            record.finish(method, route, self.status or _HUNG_UP, "hung_up")


@contextmanager
def logged_request(
    trace: Trace, method: str, route: str, drain: Drain, text_field: str = "text"
) -> Iterator[tuple[RequestRecord, ResponseState]]:
    """Logs and counts an utterance. An error ends the block, and is stored in `failure`."""
    record, response = RequestRecord(trace), ResponseState()
    try:
        yield record, response
    except Exception as error:
        response.failure = report(error, trace.request_id, text_field)
    finally:
        response.finish(record, method, route, drain)


class AbortedError(Exception):
    """Raised to the HTTP server, which then drops the connection without ending the body."""


def request_id_from(headers: Headers) -> str:
    offered = headers.get(ID_HEADER, "")
    return offered if _ACCEPTABLE_ID.fullmatch(offered) else uuid.uuid4().hex


class RequestMiddleware:
    def __init__(self, app: ASGIApp, *, behind_ray: bool, drain: Drain | None = None) -> None:
        self._app = app
        self._behind_ray = behind_ray
        self._drain = drain or Drain(DrainSettings())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        headers = Headers(scope=scope)
        request_id = request_id_from(headers)
        parent = {name: headers.get(name, "") for name in ("traceparent", "tracestate")}
        trace = Trace(request_id, {k: v for k, v in parent.items() if _PRINTABLE.fullmatch(v)})
        is_logged = scope["path"] not in POLLED_PATHS
        record, response = RequestRecord(trace if is_logged else Trace()), ResponseState()
        known = {"request_id": request_id, "trace": trace, "record": record}
        state = scope["state"] = {**scope.get("state", {}), **known}

        async def send_recorded(message: Message) -> None:
            nonlocal is_logged
            kind = message["type"]
            if kind == "websocket.accept":
                # From here on, the session logs each of its utterances.
                is_logged, response.status = False, 101
                MutableHeaders(scope=message)[ID_HEADER] = request_id
            elif kind == "http.response.start":
                response.status = None if response.failure else message["status"]
                self._add_headers(message, request_id, record)
            elif kind == "http.response.body":
                response.complete = not message.get("more_body")
            await send(message)

        try:
            async with self._drain.waits_for():
                await self._app(scope, receive, send_recorded)
        except ClientDisconnect:
            pass
        except Exception as error:
            response.failure = report(error, request_id, state.get("text_field", "text"))
            if vendor := state.get("vendor"):
                response.failure = vendor.translate(response.failure, request_id)
            if not response.status:
                await response.failure.response()(scope, receive, send_recorded)
            elif scope["type"] == "websocket":
                await self._close_socket(send, response.failure)
            else:
                raise AbortedError(f"Request {request_id} was cut short.") from None
        finally:
            if is_logged:
                # The label is the route's pattern, since the caller controls the path.
                route = getattr(scope.get("route"), "path", "other")
                response.finish(record, scope.get("method", "WS"), route, self._drain)

    async def _close_socket(self, send: Send, failure: Failure) -> None:
        is_cut = self._drain.is_overdue
        code = status.WS_1012_SERVICE_RESTART if is_cut else status.WS_1011_INTERNAL_ERROR
        # The client may have gone, or the socket may be closed already.
        with suppress(OSError, RuntimeError):
            async with asyncio.timeout(_CLOSE_S):
                await send({"type": "websocket.close", "code": code, "reason": failure.code})

    def _add_headers(self, message: Message, request_id: str, record: RequestRecord) -> None:
        headers = MutableHeaders(scope=message)
        # Ray's proxy adds the ID to HTTP responses itself.
        if not self._behind_ray:
            headers[ID_HEADER] = request_id
        if self._drain.has_begun:
            # The next request then makes a new connection, which goes to another server.
            headers["connection"] = "close"
        if record.log_fields.cache and message["status"] == 200:
            headers["x-cache"] = record.log_fields.cache
        if record.log_fields.fallback and message["status"] == 200:
            headers["x-fallback-voice"] = quote(record.log_fields.fallback, ":")
