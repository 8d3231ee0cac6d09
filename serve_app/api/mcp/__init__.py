"""`/mcp`: the tools over streamable HTTP. It keeps no session, so any ingress can answer."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.types import Message, Receive, Scope, Send

from serve_app.api.bodies import check_value_count, read_body
from serve_app.api.context import NEEDS_KEY, caller_for, drain_of
from serve_app.api.middleware import logged_request
from serve_app.api.quota_guard import Caller
from serve_app.api.streaming import hang_up, until_first_ends
from serve_app.speech.errors import SpeechError

router = APIRouter(dependencies=[NEEDS_KEY], include_in_schema=False)


@router.api_route("/mcp", methods=["GET", "POST", "DELETE"])
async def mcp(request: Request) -> Response:
    check_value_count(body := await read_body(request))
    return _Exchange(body, await asyncio.to_thread(_server))


class _Exchange(Response):
    """A transport for one request, so that a hang-up or a drain stops its tool."""

    def __init__(self, sent: bytes, server: Any) -> None:
        super().__init__()
        self._sent, self._server = sent, server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        inbox: asyncio.Queue[Message] = asyncio.Queue()
        inbox.put_nowait({"type": "http.request", "body": self._sent})
        # Reply as JSON and not as SSE, because audio exceeds clients' limits on an event's size.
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
    """Built on first use, because importing the SDK would add most of a second to start-up."""
    from serve_app.api.mcp.tools import create_server

    server = create_server(_serving)
    server.streamable_http_app()
    return server.session_manager.app


@contextmanager
def _serving(request: Request) -> Iterator[Caller]:
    with logged_request(request.state.trace, "POST", "/mcp#tool", drain_of(request)) as (
        record,
        response,
    ):
        yield caller_for(request, record)
        response.complete = True
    if response.failure:
        raise SpeechError(response.failure.message)
