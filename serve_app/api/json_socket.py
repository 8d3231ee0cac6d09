"""`/v1/tts/stream`: requests in the `text` form, answered in order with base64 audio frames."""

import base64

from fastapi import APIRouter, WebSocket

from serve_app.api.bodies import validate
from serve_app.api.connection import Fields, WebSocketConnection
from serve_app.api.context import NEEDS_KEY
from serve_app.api.errors import Failure
from serve_app.api.json_speech import TextSpeech
from serve_app.api.session import SocketSession, SocketUtterance
from serve_app.speech.events import AudioChunk, Finished, SpeechEvent
from serve_app.speech.request import SpeechRequest

router = APIRouter(dependencies=[NEEDS_KEY])


@router.websocket("/v1/tts/stream")
async def json_socket(socket: WebSocket) -> None:
    await _Session(WebSocketConnection(socket)).run()


class _Session(SocketSession):
    async def on_message(self, fields: Fields) -> None:
        if fields.get("type") == "input.cancel":
            await self.cancel()
        else:
            self.start(_Answer(self, fields))

    def on_error(self, failure: Failure) -> None:
        """The error waits behind earlier answers, since only order ties answers to requests."""
        self.start(_Answer(self, {}, failure))


class _Answer(SocketUtterance):
    def __init__(
        self, session: SocketSession, fields: Fields, failure: Failure | None = None
    ) -> None:
        super().__init__(session)
        self._fields, self._failure = fields, failure

    async def run(self) -> None:
        await (self.on_error(self._failure) if self._failure else super().run())

    async def request(self) -> SpeechRequest:
        self._body = validate(TextSpeech, self._fields)
        return self._body.request()

    async def on_event(self, event: SpeechEvent) -> None:
        if isinstance(event, AudioChunk):
            self.post({"type": "audio", "data": base64.b64encode(event.data).decode()})

    def on_complete(self, finished: Finished) -> None:
        summary = self._body.summary(finished.duration_s, self.session.connection.trace.request_id)
        summary |= finished.report | self.log_fields.origin
        self.post({"type": "end", **summary, "finish_reason": "complete"})

    def on_cancel(self) -> None:
        self.post({"type": "end", "finish_reason": "cancelled"})
