"""`/mcp`: the tools over streamable HTTP. It keeps no session, so any ingress can answer."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.types import Message, Receive, Scope, Send

from serve_app.api.bodies import read_body
from serve_app.api.context import NEEDS_KEY, drain_of, pipeline_of, preview_for, synthesiser_for
from serve_app.api.outcome import accounted
from serve_app.api.streaming import hang_up, until_first_ends
from serve_app.speech.errors import SpeechError
from serve_app.speech.events import SpeechEvent
from serve_app.speech.request import SpeechRequest
from serve_app.telemetry.request_record import RequestRecord

router = APIRouter(dependencies=[NEEDS_KEY], include_in_schema=False)


@router.api_route("/mcp", methods=["GET", "POST", "DELETE"])
async def mcp(request: Request) -> Response:
    return _Exchange(await read_body(request), await asyncio.to_thread(_server))


class _Exchange(Response):
    """A transport for one request, so that a hang-up or a drain stops its tool."""

    def __init__(self, sent: bytes, server: Any) -> None:
        super().__init__()
        self._sent, self._server = sent, server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        inbox: asyncio.Queue[Message] = asyncio.Queue()
        inbox.put_nowait({"type": "http.request", "body": self._sent})
        # In JSON, since clients limit the size of an event, and audio soon passes it.
        transport = StreamableHTTPSessionManager(
            self._server,
            json_response=True,
            stateless=True,
            max_request_body_size=len(self._sent) + 1,
        )
        async with transport.run():
            answering = transport.handle_request(scope, inbox.get, send)
            await until_first_ends(answering, hang_up(receive))


@cache
def _server() -> Any:
    """Importing the SDK takes most of a second, which a start should not wait for."""
    from serve_app.api.mcp.tools import create_server

    server = create_server(_serving)
    server.streamable_http_app()
    return server.session_manager.app


@dataclass(frozen=True)
class _Caller:
    """The server, within the limits of this request's key."""

    connection: Request
    record: RequestRecord

    def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]:
        return synthesiser_for(self.connection, self.record).speak(request)

    async def preview(self, request: SpeechRequest) -> list[dict[str, Any]]:
        return await preview_for(self.connection, request, self.record)

    async def voices(self) -> list[dict[str, Any]]:
        return pipeline_of(self.connection).catalogue.listing()


@contextmanager
def _serving(request: Request) -> Iterator[_Caller]:
    with accounted(request.state.trace, "POST", "/mcp#tool", drain_of(request)) as (record, ending):
        yield _Caller(request, record)
        ending.complete = True
    if ending.failure:
        raise SpeechError(ending.failure.message)
