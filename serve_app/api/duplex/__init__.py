"""`/v1/audio/speech/stream`: text in as it is written, and audio out. It is vLLM-Omni's dialect."""

import itertools

from fastapi import APIRouter, WebSocket

from serve_app.api.bodies import validate
from serve_app.api.context import NEEDS_KEY, pipeline_of, settings_of
from serve_app.api.duplex.messages import Config, PlaybackReport, Text
from serve_app.api.duplex.utterance import Utterance
from serve_app.api.errors import Failure
from serve_app.api.session import Conversation, Fields
from serve_app.speech.errors import InvalidRequestError, quoted
from serve_app.telemetry import metrics

router = APIRouter(dependencies=[NEEDS_KEY])


@router.websocket("/v1/audio/speech/stream")
async def duplex(socket: WebSocket) -> None:
    talk = Conversation(socket)

    def refuse(failure: Failure) -> None:
        talk.post(failure.message_for_socket())

    await talk.hold(_Session(talk).handle, refuse, settings_of(socket).limits.idle_s)


class _Session:
    def __init__(self, talk: Conversation) -> None:
        self._talk = talk
        self._config: Config | None = None
        self._open: Utterance | None = None
        """The one whose text is still coming."""
        self._indices = itertools.count()
        self._reports_due = 0

    async def handle(self, fields: Fields) -> None:
        match fields.get("type"):
            case "input.text":
                text = validate(Text, fields).text
                self._utterance().text_stream.add(text)
            case "input.done":
                self._utterance().text_stream.finish()
                self._open = None
            case "input.cancel":
                # Every cancel is answered, even one that crossed the end of its utterance.
                if not await self._talk.cancel():
                    self._utterance()
                    await self._talk.cancel()
                self._open = None
            case "session.config":
                self._configure(validate(Config, fields))
            case "playback.report":
                self._note(validate(PlaybackReport, fields))
            case "ping":
                self._talk.post({"type": "pong"})
            case "session.close":
                await self._talk.cancel([self._open.turn] if self._open else [])
                self._talk.leave_when_done()
            case kind:
                raise InvalidRequestError(f"There is no message {quoted(str(kind))}.", "type")

    def _utterance(self) -> Utterance:
        if self._config is None:
            raise InvalidRequestError("Send session.config first.", "type")
        if self._open is None:
            self._open = Utterance(self._talk, self._config, next(self._indices))
            self._reports_due += 1
            self._talk.start(self._open.turn)
        return self._open

    def _configure(self, config: Config) -> None:
        if self._open:
            message = "session.config cannot come inside an utterance. Send input.done first."
            raise InvalidRequestError(message, "type")
        pipeline_of(self._talk.socket).catalogue.choose(config.voice, config.language, "")
        self._config = config

    def _note(self, report: PlaybackReport) -> None:
        if not self._reports_due:
            raise InvalidRequestError("Send one playback.report for each utterance.", "type")
        self._reports_due -= 1
        if report.first_playback_ms is not None:
            metrics.CLIENT_FIRST_PLAYBACK.observe(report.first_playback_ms / 1000)
        metrics.CLIENT_UNDERRUNS.inc(report.underruns)
