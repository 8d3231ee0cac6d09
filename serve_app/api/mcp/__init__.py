"""`/mcp`: the tools over streamable HTTP. It keeps no session, so any ingress can answer."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from fastapi import APIRouter, Request, Response
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Receive, Scope, Send

from serve_app.api.context import NEEDS_KEY, desk_for, pipeline_of
from serve_app.api.desk import Desk
from serve_app.api.errors import report
from serve_app.api.mcp.tools import create_server
from serve_app.settings import Settings
from serve_app.speech.events import SpeechEvent
from serve_app.speech.request import SpeechRequest

router = APIRouter(dependencies=[NEEDS_KEY], include_in_schema=False)


def create_transport(settings: Settings) -> StreamableHTTPSessionManager:
    """To be run for as long as the app is, and kept as its `state.mcp`."""
    server = create_server(_serving)
    server.streamable_http_app(
        stateless_http=True,
        # Clients limit the size of an event, and audio soon passes it.
        json_response=True,
        json_cancel_on_disconnect=True,
        max_request_body_size=settings.limits.body_bytes,
        # The route checks the origin, as every other does.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    return server.session_manager


@router.api_route("/mcp", methods=["GET", "POST", "DELETE"])
async def mcp() -> Response:
    return _LeftToTransport()


class _LeftToTransport(Response):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await scope["app"].state.mcp.handle_request(scope, receive, send)


@dataclass(frozen=True)
class _Caller:
    """The server, within the limits of this request's key."""

    request: Request

    def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]:
        return desk_for(self.request).speak(request)

    async def preview(self, request: SpeechRequest) -> list[dict[str, Any]]:
        desk: Desk = self.request.app.state.desk
        state = self.request.state
        return list(map(asdict, await desk.preview(request, state.key, state.call)))

    async def voices(self) -> list[dict[str, Any]]:
        return pipeline_of(self.request).catalogue.listing()


@contextmanager
def _serving(context: Context[Any, Any]) -> Iterator[_Caller]:
    request = context.request_context.request
    assert isinstance(request, Request)
    try:
        yield _Caller(request)
    except Exception as error:
        raise ToolError(report(error, request.state.request_id).message) from None
