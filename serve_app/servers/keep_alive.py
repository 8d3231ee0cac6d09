"""Ending keep-alive connections, which would go on bringing requests to a drained server.

A Kubernetes Service balances connections and not requests, so failing readiness does not move them.
"""

import asyncio
from collections.abc import Iterable
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send

from serve_app.servers.node_folder import NodeFolder

_FIRST_REQUEST_S = 1.0


def close_keep_alives(connections: Iterable[Any]) -> None:
    """Close each of uvicorn's HTTP connections: at once if idle, or else after its response.

    One that has had no request yet gets a moment for it. That request is probably on its way, and
    clients do not retry a failure on a new connection.
    """
    for connection in list(connections):
        # A WebSocket has no request cycle. Its own route closes it, between utterances.
        if not hasattr(connection, "cycle"):
            continue
        if connection.cycle is None:
            asyncio.get_running_loop().call_later(_FIRST_REQUEST_S, _close_if_unused, connection)
        else:
            connection.shutdown()


def _close_if_unused(connection: Any) -> None:
    """If it was used, its response said that the connection closes, or it is now a WebSocket."""
    if connection.cycle is None and connection in connection.connections:
        connection.shutdown()


class ClosesKeepAlivesOnDrain:
    """Middleware for Serve's proxy, whose uvicorn server can be reached only from a request."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._folder = NodeFolder.here()
        self._watching: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._folder and not self._watching:
            # Any one connection leads to the set of them all.
            protocol = receive.__self__.transport.get_protocol()  # type: ignore[attr-defined]
            self._watching = asyncio.create_task(self._watch(self._folder, protocol.connections))
        await self._app(scope, receive, send)

    async def _watch(self, folder: NodeFolder, connections: set[Any]) -> None:
        await folder.reaches("retiring")
        close_keep_alives(connections)
