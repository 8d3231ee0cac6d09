"""What Serve's proxy and an ingress replica add to Serve's own exchange.

Serve passes a response on without limit, so a client that stopped reading would fill the proxy's
memory. Here the proxy sends back a receipt as its socket takes the bytes, and the ingress stays
within a window of the last receipt.

Serve also has the ingress call the proxy back for a request's body. Here the start of the body goes
with the request, which saves that round trip before the first sound.
"""

import asyncio
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from serve_app.api.middleware import ID_HEADER, request_id_from
from serve_app.servers.keep_alive import RetiresWithNode

WINDOW_BYTES = 1 << 20
_RECEIPT_BYTES = WINDOW_BYTES // 4
_RECEIPT = "onset.receipt"
_OPENING = "onset.opening"
_OPENING_WAIT_S = 0.005
"""Some clients write the body just after the headers. A later one takes Serve's way."""
_GIVES_RECEIPTS = (b"x-onset-receipts", b"1")
_NOT_FOR_CALLERS = (b"x-request-timeout-seconds", b"x-request-disconnect-disabled")
"""With these a caller could make Serve ignore its hang-up."""
_DISCONNECTS = ("http.disconnect", "websocket.disconnect")


def middleware() -> list[Middleware]:
    """Serve calls this in each proxy."""
    # The last is the outermost.
    return [Middleware(Receipts), Middleware(RetiresWithNode)]


class Receipts:
    """The proxy's half."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        # Serve would send the caller's ID back whatever it held.
        request_id = (ID_HEADER.encode(), request_id_from(Headers(scope=scope)).encode())
        kept = [h for h in scope["headers"] if h[0] not in (*_NOT_FOR_CALLERS, request_id[0])]
        scope["headers"] = [*kept, request_id, _GIVES_RECEIPTS]
        inbox = _Inbox(receive)
        sent = acknowledged = 0

        async def send_counted(message: Message) -> None:
            nonlocal sent, acknowledged
            await send(message)
            sent += _size(message)
            if sent - acknowledged >= _RECEIPT_BYTES:
                acknowledged = sent
                inbox.add({"type": _RECEIPT, "bytes": sent})

        try:
            if scope["type"] == "http":
                scope[_OPENING] = await inbox.opening()
            await self._app(scope, inbox.receive, send_counted)
        finally:
            inbox.close()


class _Inbox:
    """The client's messages, and others that are slipped in between them."""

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

    async def opening(self) -> Message | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_OPENING_WAIT_S):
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


class Window:
    """The ingress's half."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if _GIVES_RECEIPTS not in scope.get("headers", ()):
            await self._app(scope, receive, send)
            return
        messages: asyncio.Queue[Message] = asyncio.Queue()
        if opening := scope.pop(_OPENING, None):
            messages.put_nowait(opening)
        news = asyncio.Event()
        sent = acknowledged = 0

        async def read() -> None:
            # Receipts must be read even while the application is not reading.
            nonlocal acknowledged
            message: Message = {"type": ""}
            try:
                while message["type"] not in _DISCONNECTS:
                    if (message := await receive())["type"] == _RECEIPT:
                        acknowledged = message["bytes"]
                        news.set()
                    else:
                        messages.put_nowait(message)
            finally:
                news.set()

        async def send_within_window(message: Message) -> None:
            nonlocal sent
            while sent - acknowledged >= WINDOW_BYTES and not reading.done():
                news.clear()
                await news.wait()
            sent += _size(message)
            await send(message)
            is_last = message["type"] == "http.response.body" and not message.get("more_body")
            if is_last and sent >= _RECEIPT_BYTES:
                # The proxy may still hold the end. A drain must wait until that has gone out.
                await asyncio.wait([reading])

        reading = asyncio.create_task(read())
        try:
            await self._app(scope, messages.get, send_within_window)
        finally:
            reading.cancel()


def _size(message: Message) -> int:
    return len(message.get("body") or message.get("bytes") or message.get("text") or "")
