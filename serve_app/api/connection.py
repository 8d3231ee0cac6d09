"""The transport under a session. This is the WebSocket one; `wyoming` has one for TCP."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect
from starlette.datastructures import State

from serve_app.api.access import Key, protocol_to_accept
from serve_app.api.bodies import check_size, parse_fields
from serve_app.telemetry.traces import Trace

Fields = dict[str, Any]
Message = Fields | bytes
DISCONNECTED = (WebSocketDisconnect, ConnectionError)
"""What `receive` and `send` raise once the client has gone."""


@dataclass
class Connection(ABC):
    app: State
    """The application's state: its settings, pipeline, quota guard and drain."""
    trace: Trace
    key: Key | None
    method: str
    route: str
    """These two label the connection's utterances in logs and metrics."""

    async def accept(self) -> None:  # noqa: B027
        """Completes the handshake, if the transport has one."""

    @abstractmethod
    async def receive(self) -> Fields: ...

    @abstractmethod
    async def send(self, message: Message) -> None: ...

    @abstractmethod
    async def close(self, code: int, reason: str) -> None:
        """`code` is a WebSocket close code."""


class WebSocketConnection(Connection):
    def __init__(self, socket: WebSocket) -> None:
        route = socket.scope["route"].path
        super().__init__(socket.app.state, socket.state.trace, socket.state.key, "WS", route)
        self.socket = socket

    async def accept(self) -> None:
        await self.socket.accept(protocol_to_accept(self.socket))

    async def receive(self) -> Fields:
        if (message := await self.socket.receive())["type"] != "websocket.receive":
            raise WebSocketDisconnect
        data = message.get("bytes") or (message.get("text") or "").encode()
        check_size(len(data), self.app.settings.limits.body_bytes)
        return parse_fields(data)

    async def send(self, message: Message) -> None:
        if isinstance(message, bytes):
            await self.socket.send_bytes(message)
        else:
            await self.socket.send_json(message)

    async def close(self, code: int, reason: str) -> None:
        await self.socket.close(code, reason)
