"""`/v1/tts/stream`: requests in the `text` form, answered in turn with base64 audio frames."""

import asyncio
import base64
from contextlib import aclosing, suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status

from serve_app.api.access import protocol_to_accept
from serve_app.api.bodies import check_size, parse_fields, validate
from serve_app.api.context import NEEDS_KEY, desk_for, drain_of, settings_of
from serve_app.api.errors import report
from serve_app.api.json_speech import TextSpeech
from serve_app.api.outcome import Ending
from serve_app.api.streaming import until_first_ends
from serve_app.speech.events import AudioChunk, Finished
from serve_app.telemetry.call import Call

MAX_WAITING_REQUESTS = 32
_ROUTE = "/v1/tts/stream"

router = APIRouter(dependencies=[NEEDS_KEY])


@router.websocket(_ROUTE)
async def json_socket(socket: WebSocket) -> None:
    waiting: asyncio.Queue[bytes] = asyncio.Queue(MAX_WAITING_REQUESTS)
    busy = asyncio.Lock()

    async def listen() -> None:
        # Reading goes on during synthesis, since that is the only way to learn of a hang-up.
        while (message := await socket.receive())["type"] == "websocket.receive":
            waiting.put_nowait(message.get("bytes") or (message.get("text") or "").encode())

    async def answer() -> None:
        while True:
            message = await waiting.get()
            async with busy:
                await _answer(socket, message)

    async def leave_on_drain() -> None:
        await drain_of(socket).closed.wait()
        await busy.acquire()
        await socket.close(status.WS_1012_SERVICE_RESTART, "This server is shutting down.")

    await socket.accept(protocol_to_accept(socket))
    with suppress(WebSocketDisconnect):
        try:
            await until_first_ends(listen(), answer(), leave_on_drain())
        except asyncio.QueueFull:
            reason = f"More than {MAX_WAITING_REQUESTS} requests were waiting on this socket."
            await socket.close(status.WS_1008_POLICY_VIOLATION, reason)


async def _answer(socket: WebSocket, message: bytes) -> None:
    request_id = socket.state.request_id
    call, ending = Call(socket.state.trace), Ending()
    try:
        check_size(len(message), settings_of(socket).limits.body_bytes)
        body = validate(TextSpeech, parse_fields(message))
        async with aclosing(desk_for(socket, call).speak(body.request())) as events:
            async for event in events:
                if isinstance(event, AudioChunk):
                    ending.status = 200
                    data = base64.b64encode(event.data).decode()
                    await socket.send_json({"type": "audio", "data": data})
                elif isinstance(event, Finished):
                    summary = body.summary(event.duration_s, request_id)
                    ending.complete = True
                    await socket.send_json({"type": "end", **summary, "cache": call.facts.cache})
    except WebSocketDisconnect:
        raise
    except Exception as error:
        failure = ending.failure = report(error, request_id)
        fields = {"status": failure.status, "message": failure.message, **failure.body()}
        if retry_after := failure.headers.get("Retry-After"):
            fields["retry_after_s"] = int(retry_after)
        await socket.send_json({"type": "error", **fields})
    finally:
        ending.settle(call, "WS", _ROUTE, drain_of(socket))
