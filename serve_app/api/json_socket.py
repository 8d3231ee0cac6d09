"""`/v1/tts/stream`: requests in the `text` form, answered in turn with base64 audio frames."""

import asyncio
import base64
from contextlib import aclosing, suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status

from serve_app.api.bodies import check_size, parse_fields, validate
from serve_app.api.context import NEEDS_KEY, pipeline_of, settings_of
from serve_app.api.errors import report
from serve_app.api.json_speech import TextSpeech
from serve_app.api.streaming import until_first_ends
from serve_app.speech.events import AudioChunk, Finished

MAX_WAITING_REQUESTS = 32

router = APIRouter(dependencies=[NEEDS_KEY])


@router.websocket("/v1/tts/stream")
async def json_socket(socket: WebSocket) -> None:
    waiting: asyncio.Queue[bytes] = asyncio.Queue(MAX_WAITING_REQUESTS)

    async def listen() -> None:
        # Reading goes on during synthesis, since that is the only way to learn of a hang-up.
        while (message := await socket.receive())["type"] == "websocket.receive":
            waiting.put_nowait(message.get("bytes") or (message.get("text") or "").encode())

    async def answer() -> None:
        while True:
            await _answer(socket, await waiting.get())

    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            await until_first_ends(listen(), answer())
        except asyncio.QueueFull:
            reason = f"More than {MAX_WAITING_REQUESTS} requests were waiting on this socket."
            await socket.close(status.WS_1008_POLICY_VIOLATION, reason)


async def _answer(socket: WebSocket, message: bytes) -> None:
    request_id = socket.state.request_id
    try:
        check_size(len(message), settings_of(socket).limits.body_bytes)
        body = validate(TextSpeech, parse_fields(message))
        async with aclosing(pipeline_of(socket).speak(body.request())) as events:
            async for event in events:
                if isinstance(event, AudioChunk):
                    data = base64.b64encode(event.data).decode()
                    await socket.send_json({"type": "audio", "data": data})
                elif isinstance(event, Finished):
                    summary = body.summary(event.duration_s, request_id)
                    await socket.send_json({"type": "end", **summary})
    except WebSocketDisconnect:
        raise
    except Exception as error:
        failure = report(error, request_id)
        fields = {"status": failure.status, "message": failure.message, **failure.body()}
        await socket.send_json({"type": "error", **fields})
