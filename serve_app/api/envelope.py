"""What surrounds every request: its ID, and an error's way out."""

import re
import uuid

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from serve_app.api.errors import report

_HEADER = "x-request-id"
# It goes into headers and logs, so anything else is replaced.
_ACCEPTABLE_ID = re.compile(r"[!-~]{1,200}")


class AbortedError(Exception):
    """Raised to the HTTP server, which then drops the connection without ending the body."""


class Envelope:
    def __init__(self, app: ASGIApp, *, behind_ray: bool) -> None:
        self._app = app
        self._behind_ray = behind_ray

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        offered = Headers(scope=scope).get(_HEADER, "")
        request_id = offered if _ACCEPTABLE_ID.fullmatch(offered) else uuid.uuid4().hex
        state = scope["state"] = {**scope.get("state", {}), "request_id": request_id}
        started = False

        async def send_with_id(message: Message) -> None:
            nonlocal started
            started = True
            # Ray's proxy adds the header to HTTP responses itself.
            is_http_head = message["type"] == "http.response.start" and not self._behind_ray
            if is_http_head or message["type"] == "websocket.accept":
                MutableHeaders(scope=message)[_HEADER] = request_id
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except ClientDisconnect:
            pass
        except Exception as error:
            failure = report(error, request_id, state.get("text_field", "text"))
            if started:
                raise AbortedError(f"Request {request_id} was cut short.") from None
            await failure.response()(scope, receive, send_with_id)
