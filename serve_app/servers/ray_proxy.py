"""Flow control between Serve's proxy and an ingress replica.

Serve passes a response on without limit, so a client that stopped reading would fill the proxy's
memory. Here the proxy acknowledges bytes as its socket takes them, and the ingress stays within a
window of the last acknowledgement.

Serve also makes the ingress call the proxy back for a request's body. Here the start of the body
goes with the request, which saves that round trip before the first sound.
"""

import asyncio
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from serve_app.api.middleware import ID_HEADER, request_id_from
from serve_app.servers.keep_alive import ClosesKeepAlivesOnDrain
from serve_app.servers.protocols import limit_serves_proxy

WINDOW_BYTES = 1 << 20
"""Acknowledged only as a whole, since each acknowledgement costs a call between the processes.
The socket's own buffer feeds the client meanwhile."""
_SOCKET_BYTES = 1 << 18
"""A response longer than this may not fit in the socket's buffers."""
_ACK = "onset.receipt"
_FIRST_BODY = "onset.opening"
_FIRST_BODY_WAIT_S = 0.005
"""Some clients write the body just after the headers. One that comes later is fetched by Serve."""
_SENDS_ACKS = (b"x-onset-receipts", b"1")
_NOT_FOR_CALLERS = (b"x-request-timeout-seconds", b"x-request-disconnect-disabled")
"""With these a caller could make Serve ignore its hang-up."""
_DISCONNECTS = ("http.disconnect", "websocket.disconnect")


def middleware() -> list[Middleware]:
    """Serve calls this in each proxy."""
    limit_serves_proxy()
    # The last is the outermost.
    return [Middleware(ProxyFlowControl), Middleware(ClosesKeepAlivesOnDrain)]


class ProxyFlowControl:
    """Runs in the proxy, and sends the acknowledgements."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        # The request ID is validated here, because Serve echoes it unchecked.
        request_id = (ID_HEADER.encode(), request_id_from(Headers(scope=scope)).encode())
        kept = [h for h in scope["headers"] if h[0] not in (*_NOT_FOR_CALLERS, request_id[0])]
        scope["headers"] = [*kept, request_id, _SENDS_ACKS]
        inbox = _Inbox(receive)
        sent = acknowledged = 0

        async def send_counted(message: Message) -> None:
            nonlocal sent, acknowledged
            await send(message)
            sent += _size(message)
            if sent - acknowledged >= WINDOW_BYTES:
                acknowledged = sent
                inbox.add({"type": _ACK, "bytes": sent})

        try:
            if scope["type"] == "http":
                scope[_FIRST_BODY] = await inbox.first_body()
            await self._app(scope, inbox.receive, send_counted)
        finally:
            inbox.close()


class _Inbox:
    """The client's messages, with acknowledgements inserted between them."""

    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self._messages: asyncio.Queue[Message] = asyncio.Queue()
        self._reading: asyncio.Task[None] | None = None

    def add(self, message: Message) -> None:
        self._messages.put_nowait(message)

    async def receive(self) -> Message:
        if self._messages.empty() and (self._reading is None or self._reading.done()):
            self._reading = asyncio.create_task(self._read())
        return await self._messages.get()

    async def first_body(self) -> Message | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_FIRST_BODY_WAIT_S):
                message = await self.receive()
            if message["type"] == "http.request":
                return message
            self.add(message)
        return None

    def close(self) -> None:
        if self._reading:
            self._reading.cancel()

    async def _read(self) -> None:
        self.add(await self._receive())


class IngressFlowControl:
    """Runs in the ingress, and waits for acknowledgements."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if _SENDS_ACKS not in scope.get("headers", ()):
            await self._app(scope, receive, send)
            return
        messages: asyncio.Queue[Message] = asyncio.Queue()
        if first_body := scope.pop(_FIRST_BODY, None):
            messages.put_nowait(first_body)
        changed = asyncio.Event()
        sent = acknowledged = 0

        async def read() -> None:
            # Acknowledgements must be read even while the application is not reading.
            nonlocal acknowledged
            message: Message = {"type": ""}
            try:
                while message["type"] not in _DISCONNECTS:
                    if (message := await receive())["type"] == _ACK:
                        acknowledged = message["bytes"]
                        changed.set()
                    else:
                        messages.put_nowait(message)
            finally:
                changed.set()

        async def send_within_window(message: Message) -> None:
            nonlocal sent
            while sent - acknowledged >= WINDOW_BYTES and not reading.done():
                changed.clear()
                await changed.wait()
            sent += _size(message)
            await send(message)
            is_last = message["type"] == "http.response.body" and not message.get("more_body")
            if is_last and sent >= _SOCKET_BYTES:
                # The proxy may still hold the end. A drain must wait until that has gone out.
                await asyncio.wait([reading])

        reading = asyncio.create_task(read())
        try:
            await self._app(scope, messages.get, send_within_window)
        finally:
            reading.cancel()


def _size(message: Message) -> int:
    return len(message.get("body") or message.get("bytes") or message.get("text") or "")
