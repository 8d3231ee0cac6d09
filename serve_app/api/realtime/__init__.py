"""`/v1/realtime`: OpenAI's Realtime socket, which here reads its input aloud."""

from weakref import WeakValueDictionary

from fastapi import APIRouter, WebSocket

from serve_app.api.bodies import validate
from serve_app.api.context import NEEDS_KEY, pipeline_of, settings_of
from serve_app.api.errors import Failure
from serve_app.api.realtime import messages
from serve_app.api.realtime.messages import Output, event, new_id
from serve_app.api.realtime.reading import Reading
from serve_app.api.session import Conversation, Fields, Turn
from serve_app.speech.errors import InvalidRequestError, quoted
from serve_app.speech.pipeline import check_length

MAX_WAITING_RESPONSES = 256

router = APIRouter(dependencies=[NEEDS_KEY])


class _NotActiveError(InvalidRequestError):
    code = "response_cancel_not_active"


@router.websocket("/v1/realtime")
async def realtime(socket: WebSocket) -> None:
    talk = Conversation(socket, MAX_WAITING_RESPONSES)
    session = _Session(talk)
    await talk.hold(session.handle, session.refuse)


class _Session:
    def __init__(self, talk: Conversation) -> None:
        self._talk = talk
        self._id = new_id("sess")
        self._output = Output()
        self._limit_chars = settings_of(talk.socket).limits.text_chars
        self._unread = ""
        """What has been added to the conversation since its last response."""
        self._turns: WeakValueDictionary[str, Turn] = WeakValueDictionary()
        self._cause: str | None = None
        self._describe("session.created")

    async def handle(self, fields: Fields) -> None:
        self._cause = cause[:512] if isinstance(cause := fields.get("event_id"), str) else None
        match fields.get("type"):
            case "response.create":
                self._respond(validate(messages.ResponseCreate, fields).response)
            case "response.cancel":
                wanted = validate(messages.ResponseCancel, fields).response_id
                turns = [turn for id, turn in self._turns.items() if wanted in (None, id)]
                if not await self._talk.cancel(turns):
                    raise _NotActiveError("No such response is under way.", "response_id")
            case "session.update":
                update = validate(messages.SessionUpdate, fields)
                self._output = self._checked(update.session.audio.output)
                self._describe("session.updated")
            case "conversation.item.create":
                self._add(validate(messages.ItemCreate, fields).item)
            case kind:
                message = f"This server only reads text aloud, and has no {quoted(str(kind))}."
                raise InvalidRequestError(message, "type")
        self._cause = None

    def refuse(self, failure: Failure) -> None:
        self._talk.post(event("error", error={**failure.body()["error"], "event_id": self._cause}))
        self._cause = None

    def _respond(self, response: messages.Response) -> None:
        output = self._checked(response.audio.output)
        if response.input is not None:
            check_length(text := "\n\n".join(i.text for i in response.input), self._limit_chars)
        elif text := self._unread:
            self._unread = ""
        else:
            raise InvalidRequestError("Put the text to read in response.input.", "response.input")
        reading = Reading(self._talk, text, output, response.metadata, response.delivery)
        self._turns[reading.id] = reading.turn
        self._talk.start(reading.turn)

    def _add(self, item: messages.Item) -> None:
        check_length(unread := f"{self._unread}\n\n{item.text}".lstrip(), self._limit_chars)
        self._unread = unread
        added = {"id": new_id("item"), "type": "message", "role": "user", **item.model_dump()}
        for kind in ("conversation.item.added", "conversation.item.done"):
            self._talk.post(event(kind, item=added))

    def _checked(self, changes: Output) -> Output:
        output = self._output.updated(changes)
        pipeline_of(self._talk.socket).catalogue.choose(output.voice, None, "")
        return output

    def _describe(self, kind: str) -> None:
        session = {"id": self._id, "object": "realtime.session", "type": "realtime"}
        sound = {"output_modalities": ["audio"], "audio": {"output": self._output.model_dump()}}
        self._talk.post(event(kind, session=session | sound))
