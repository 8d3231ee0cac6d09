"""Uvicorn's HTTP and WebSocket protocols, held to `limits`, embedded and in Serve's proxy."""

import asyncio
import time
from functools import partial
from typing import Any, cast

import uvicorn
from fastapi import status
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import (
    STATUS_LINE,
    HttpToolsProtocol,
    RequestResponseCycle,
)
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.protocol import State

from serve_app.api.connection_limits import ConnectionPool, LimitedTransport
from serve_app.api.errors import HeadersTooLargeError, TooManyConnectionsError, failure_for
from serve_app.api.memory import return_large_blocks_when_freed, trimmer
from serve_app.api.middleware import POLLED_PATHS, AbortedError
from serve_app.servers.proxy_limits import exported_limits
from serve_app.settings import Limits
from serve_app.speech.errors import InvalidRequestError, SpeechError, UnavailableError
from serve_app.telemetry import metrics

PING_S = 20.0
"""Under the 60 s after which nginx and most load balancers close a silent connection."""
MAX_HEADER_BYTES = 64 << 10
MAX_PIPELINED_REQUESTS = 16
MAX_UNREAD_PONGS = 1000
SOCKET_BYTES_A_SECOND, SOCKET_BURST_BYTES = 2 << 20, 32 << 20
"""Serve's proxy reads a socket as fast as it can, and queues whatever the ingress has not taken."""
_OBJECT_BYTES = 100
"""What each header or fragment costs in memory, beyond its own bytes."""
_MOST_BUSY_SHARE = {"websocket": 0.75, "http": 0.9}
"""Sockets leave connections for requests, and both leave some for health probes."""


def uvicorn_options(limits: Limits) -> dict[str, Any]:
    pool = ConnectionPool(limits)
    return {
        "http": lambda **arguments: LimitedTransport(pool, _HttpProtocol(**arguments)),
        "ws": _WebSocketProtocol,
        # Above the limit, so that a message just over it gets an error and not a closed socket.
        "ws_max_size": 2 * limits.body_bytes,
        "ws_per_message_deflate": False,
        "ws_ping_interval": PING_S,
    }


def limit_serves_proxy() -> None:
    """Call this in the proxy before it starts. Serve has no setting for its uvicorn's options."""
    trimmer.collects_garbage = True
    return_large_blocks_when_freed()
    options = uvicorn_options(exported_limits())
    uvicorn.Config = partial(uvicorn.Config, **options)  # type: ignore[assignment,misc]


def _app_if_room(app: ASGIApp, scope: Scope, connection: LimitedTransport) -> ASGIApp:
    has_room = connection.pool.busy_share <= _MOST_BUSY_SHARE[scope["type"]]
    if has_room or (scope["type"] == "http" and scope["path"] in POLLED_PATHS):
        return app
    return _refusal(TooManyConnectionsError())


def _refusal(error: SpeechError) -> Response:
    if isinstance(error, UnavailableError):
        metrics.REFUSALS.labels(error.code).inc()
    return failure_for(error).response()


def _last_response(response: Response) -> bytes:
    headers = [*response.raw_headers, (b"connection", b"close")]
    lines = b"".join(b"%s: %s\r\n" % header for header in headers)
    return b"".join((STATUS_LINE[response.status_code], lines, b"\r\n", response.body))


class _HttpProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._connection = cast(LimitedTransport, transport)
        self._connection.explain = self._explain
        self._limits = self._connection.pool.limits
        self._app, self.app = self.app, self._serve
        self._is_reading_headers = self._is_reading_body = False
        self._held_bytes = self._body_bytes = 0
        self._answering: RequestResponseCycle | None = None
        self._connection.set_deadline(self._limits.headers_s, "The request's headers")

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        # Uvicorn tells only the newest request, which may be waiting in the pipeline.
        if self._answering and not self._answering.response_complete:
            self._answering.disconnected = True
            self._answering.message_event.set()
        self._answering = None

    def data_received(self, data: bytes) -> None:
        self._held_bytes += len(data)
        super().data_received(data)
        if self._is_reading_headers and self._held_bytes > MAX_HEADER_BYTES:
            message = f"The request's headers are over the limit of {MAX_HEADER_BYTES:,} bytes."
            self._connection.drop(HeadersTooLargeError(message))
        elif len(self.pipeline) > MAX_PIPELINED_REQUESTS:
            self._connection.drop(InvalidRequestError("Too many requests are pipelined."))
        elif self._is_reading_headers or self._is_reading_body:
            self._connection.hold(self._held_bytes)
        elif self.cycle and self.cycle.response_complete and not self.timeout_keep_alive_task:
            # Any data stops uvicorn's timer, even a blank line or the end of an unread body.
            self.timeout_keep_alive_task = self.loop.call_later(
                self.timeout_keep_alive, self.timeout_keep_alive_handler
            )

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._is_reading_headers, self._body_bytes = True, 0
        # The first request's time has been running since the connection was made.
        if self.cycle:
            self._connection.set_deadline(self._limits.headers_s, "The request's headers")

    def on_header(self, name: bytes, value: bytes) -> None:
        super().on_header(name, value)
        self._held_bytes += _OBJECT_BYTES

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self._is_reading_headers, self._is_reading_body = False, True
        self._connection.set_deadline(self._limits.body_s, "The request's body")

    def on_body(self, body: bytes) -> None:
        # Past the limit the application has enough to refuse it, and Serve would queue the rest.
        if self._body_bytes > self._limits.body_bytes or self._is_answered:
            self._held_bytes -= len(body)
        else:
            self._body_bytes += len(body)
            super().on_body(body)

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._is_reading_body, self._held_bytes = False, 0
        self._connection.end_message()
        self._connection.set_busy(not self._is_answered)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._connection.set_busy(not (self._is_answered or self._is_reading_body))

    def handle_websocket_upgrade(self) -> None:
        # This object is done, and must not start its timer on what is now another's connection.
        self.cycle = None  # type: ignore[assignment]
        super().handle_websocket_upgrade()

    @property
    def _is_answered(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._answering = cycle = receive.__self__  # type: ignore[attr-defined]
        try:
            await _app_if_room(self._app, scope, self._connection)(scope, receive, send)
        except AbortedError:
            # The cause is in the log already. Uvicorn would add a traceback.
            cycle.disconnected = True
            self.transport.close()

    def _explain(self, error: SpeechError) -> None:
        """Answers the request that is arriving, unless a response is already on the wire."""
        if self._is_reading_headers:
            may_answer = self._is_answered
        else:
            may_answer = self._is_reading_body and not (
                self.pipeline or self.cycle.response_started
            )
        if may_answer:
            self.transport.write(_last_response(_refusal(error)))


class _WebSocketProtocol(WebSocketsSansIOProtocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._connection = cast(LimitedTransport, transport)
        self._connection.explain = self._explain
        self._app, self.app = self.app, self._serve
        self._message_bytes = self._unread_pongs = 0
        self._burst_bytes = max(SOCKET_BURST_BYTES, 2 * self.config.ws_max_size)
        self._allowance_bytes: float = self._burst_bytes
        self._counted_at = time.monotonic()
        self._connection.set_busy(True)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        # The parser is in a reference cycle, so these would wait for the garbage collector.
        self.conn.reader.discard()
        self.frames = []

    def data_received(self, data: bytes) -> None:
        if not self._is_within_rate(len(data)):
            message = f"Data came faster than {SOCKET_BYTES_A_SECOND:,} bytes a second."
            self._connection.drop(InvalidRequestError(message))
            return
        self._message_bytes += len(data)
        super().data_received(data)
        if self.frames or self.conn.reader.buffer:
            self._connection.hold(self._message_bytes + _OBJECT_BYTES * len(self.frames))
        else:
            self._end_message()

    def send_receive_event_to_app(self) -> None:
        super().send_receive_event_to_app()
        self._end_message()

    def handle_ping(self) -> None:
        self._unread_pongs = 0 if self.writable.is_set() else self._unread_pongs + 1
        if self._unread_pongs > MAX_UNREAD_PONGS:
            self._connection.drop(InvalidRequestError("Too many pongs were left unread."))
        else:
            super().handle_ping()

    def _is_within_rate(self, size_bytes: int) -> bool:
        before, self._counted_at = self._counted_at, time.monotonic()
        earned_bytes = (self._counted_at - before) * SOCKET_BYTES_A_SECOND
        allowed_bytes = min(self._allowance_bytes + earned_bytes, self._burst_bytes)
        self._allowance_bytes = allowed_bytes - size_bytes
        return self._allowance_bytes >= 0

    def _end_message(self) -> None:
        self._message_bytes = 0
        self._connection.end_message()

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        await _app_if_room(self._app, scope, self._connection)(scope, receive, send)

    def _explain(self, error: SpeechError) -> None:
        if self.conn.state is State.OPEN:
            is_busy = isinstance(error, UnavailableError)
            code = status.WS_1013_TRY_AGAIN_LATER if is_busy else status.WS_1008_POLICY_VIOLATION
            self.conn.send_close(code, str(error))
            self.transport.write(b"".join(self.conn.data_to_send()))
        self.close_sent = self.disconnected = True
