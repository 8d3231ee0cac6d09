"""Ending keep-alive connections, which would go on bringing requests to a drained server.

A Kubernetes Service balances connections and not requests, so failing readiness does not move them.
"""

import asyncio
from collections.abc import Iterable
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send

from serve_app.servers.node_folder import NodeFolder


def retire(connections: Iterable[Any]) -> None:
    """Close each of uvicorn's HTTP connections: at once if idle, or else after its response."""
    for connection in list(connections):
        # A WebSocket has no request cycle. Its own route closes it, between utterances.
        if hasattr(connection, "cycle"):
            connection.shutdown()


class RetiresWithNode:
    """For Serve's proxy, which keeps its uvicorn to itself."""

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
        retire(connections)
