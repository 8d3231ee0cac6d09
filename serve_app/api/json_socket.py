"""`/v1/tts/stream`: requests in the `text` form, answered in turn with base64 audio frames."""

import base64
from contextlib import aclosing
from functools import partial

from fastapi import APIRouter, WebSocket

from serve_app.api.bodies import validate
from serve_app.api.context import NEEDS_KEY, synthesiser_for
from serve_app.api.errors import Failure
from serve_app.api.json_speech import TextSpeech
from serve_app.api.session import MAX_WAITING_REQUESTS, Conversation, Fields, Turn
from serve_app.speech.events import AudioChunk, Finished

__all__ = ["MAX_WAITING_REQUESTS", "json_socket", "router"]

router = APIRouter(dependencies=[NEEDS_KEY])


@router.websocket("/v1/tts/stream")
async def json_socket(socket: WebSocket) -> None:
    talk = Conversation(socket)

    def say_cancelled() -> None:
        talk.post({"type": "end", "finish_reason": "cancelled"})

    async def handle(fields: Fields) -> None:
        if fields.get("type") == "input.cancel":
            await talk.cancel()
        else:
            talk.start(Turn(partial(_answer, talk, fields), say_cancelled))

    def refuse(failure: Failure) -> None:
        """In its turn, since nothing but their order ties answers to requests."""

        async def say_so() -> None:
            talk.post(failure.message_for_socket())

        talk.start(Turn(say_so, say_cancelled))

    await talk.hold(handle, refuse)


async def _answer(talk: Conversation, fields: Fields) -> None:
    with talk.account() as (record, ending):
        body = validate(TextSpeech, fields)
        async with aclosing(synthesiser_for(talk.socket, record).speak(body.request())) as events:
            async for event in events:
                if isinstance(event, AudioChunk):
                    ending.status = 200
                    await talk.send(
                        {"type": "audio", "data": base64.b64encode(event.data).decode()}
                    )
                elif isinstance(event, Finished):
                    summary = body.summary(event.duration_s, talk.socket.state.request_id)
                    summary |= event.report
        ending.complete = True
        talk.post(
            {"type": "end", **summary, **record.log_fields.origin, "finish_reason": "complete"}
        )
    if ending.failure:
        talk.post(ending.failure.message_for_socket())
