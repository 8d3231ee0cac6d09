"""The loop behind every socket: reading, speaking in order, cancelling, limits and the drain.

A dialect subclasses `SocketSession` for what comes in, and `SocketUtterance` for what goes out.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager, aclosing, nullcontext, suppress

from fastapi import status

from serve_app.api.connection import DISCONNECTED, Connection, Fields, Message
from serve_app.api.drain import Drain
from serve_app.api.errors import Failure, report
from serve_app.api.middleware import ResponseState, logged_request
from serve_app.api.streaming import until_first_ends
from serve_app.settings import Limits
from serve_app.speech.errors import NothingToSayError
from serve_app.speech.events import Finished, SpeechEvent
from serve_app.speech.pipeline import Pipeline
from serve_app.speech.request import SpeechRequest
from serve_app.telemetry.request_record import LogFields, RequestRecord

MAX_WAITING_REQUESTS = 32
MAX_UNREAD_MESSAGES = 1000
MESSAGES_A_SECOND, MESSAGE_BURST = 500, 5000


class SocketUtterance(ABC):
    """One text to speak. It ends with exactly one of `on_complete`, `on_error` and `on_cancel`."""

    text_field = "text"
    """The dialect's name for the text, which errors refer to."""
    may_be_blank = False
    """Whether a text with nothing to say completes, where it would otherwise fail."""
    survives_drain = False
    """Whether it is spoken even if a drain begins while it waits. If not, it is dropped."""

    def __init__(self, session: "SocketSession") -> None:
        self.session = session
        self.lets_next_start = asyncio.Event()
        """Set when the utterance ends. Set it sooner to speak several at once."""
        self.log_fields = LogFields()
        self._sent: asyncio.Event | None = None

    @abstractmethod
    async def request(self) -> SpeechRequest | None:
        """Called when the utterance may start, and may wait for text. None completes it at once."""

    @abstractmethod
    async def on_event(self, event: SpeechEvent) -> None:
        """Posts the messages for one event. The next event waits until they have been sent."""

    @abstractmethod
    def on_complete(self, finished: Finished) -> None: ...

    async def on_error(self, failure: Failure) -> None:
        self.post(failure.message_for_socket())

    def on_cancel(self) -> None:  # noqa: B027
        """Called after the session's `cancel`. No other method is called afterwards."""

    def post(self, message: Message) -> None:
        self._sent = self.session.post(message)

    async def run(self) -> None:
        """Awaits nothing after its last message, so that it cannot both end and be cancelled."""
        finished = Finished(0)
        with self.session.logged_request(self.text_field) as (record, response):
            with suppress(NothingToSayError) if self.may_be_blank else nullcontext():
                if request := await self.request():
                    finished = await self._speak(request, record, response)
            response.complete = True
        if response.failure:
            await self.on_error(response.failure)
        else:
            self.on_complete(finished)

    async def _speak(
        self, request: SpeechRequest, record: RequestRecord, response: ResponseState
    ) -> Finished:
        record.start_clock()
        session, connection = self.session, self.session.connection
        events = connection.app.guard.speak(request, connection.key, record, session.language)
        async with aclosing(events):
            async for event in events:
                session.language = record.log_fields.language
                self.log_fields, sent_before = record.log_fields, self._sent
                await self.on_event(event)
                if self._sent and self._sent is not sent_before:
                    response.status = 200
                    await self._sent.wait()
        assert isinstance(event, Finished)
        return event


class SocketSession(ABC):
    most_waiting = MAX_WAITING_REQUESTS
    idle_s: float | None = None
    """If set, `on_idle` is called when no message has come or gone for this long."""
    limits_message_rate = True

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.pipeline: Pipeline = connection.app.pipeline
        self.limits: Limits = connection.app.settings.limits
        self.utterances: dict[SocketUtterance, asyncio.Task[None]] = {}
        """Those that are speaking or waiting, oldest first."""
        self.language: str | None = None
        """The language last spoken. A text that does not show its own is taken to be in it."""
        self._drain: Drain = connection.app.drain
        self._outbox: asyncio.Queue[tuple[Message, asyncio.Event]] = asyncio.Queue()
        self._closing: asyncio.Future[tuple[int, str]] = asyncio.Future()
        self._should_leave = asyncio.Event()
        self._leaves_with = status.WS_1000_NORMAL_CLOSURE, ""
        self._active_at = self._counted_at = time.monotonic()
        self._allowance: float = MESSAGE_BURST

    @abstractmethod
    async def on_message(self, fields: Fields) -> None:
        """Handles one message from the client. Whatever it raises goes to `on_error`."""

    def on_error(self, failure: Failure) -> None:
        """Answers a message that could not be read or handled. The session goes on."""
        self.post(failure.message_for_socket())

    def on_leave(self) -> None:  # noqa: B027
        """May post a last message, once `leave_when_done` has nothing more to wait for."""

    async def on_drain(self) -> None:  # noqa: B027
        """Called when a drain begins. The socket stays open at least until it returns."""

    async def on_idle(self) -> None:
        self.close(f"No message came or went for {self.idle_s:g} s.", status.WS_1001_GOING_AWAY)

    async def run(self) -> None:
        """Returns when either side has closed the connection."""
        with suppress(*DISCONNECTED):
            try:
                await self.connection.accept()
                await until_first_ends(
                    self._read(),
                    self._write(),
                    self._until_closed(),
                    self._close_when_left(),
                    self._close_when_drained(),
                    *([self._close_when_idle(self.idle_s)] if self.idle_s else []),
                )
            finally:
                await self._stop(list(self.utterances))
            if self._closing.done():
                await self.connection.close(*self._closing.result())

    def post(self, message: Message) -> asyncio.Event:
        """Queues a message, and returns an event that is set once it has been sent.

        Messages go out in order, and a cancel removes none, so a dialect's byte counts hold.
        """
        if self._outbox.qsize() >= MAX_UNREAD_MESSAGES:
            self.close(f"More than {MAX_UNREAD_MESSAGES:,} messages were left unread.")
        self._outbox.put_nowait((message, sent := asyncio.Event()))
        return sent

    def start(
        self, utterance: SocketUtterance, after: Iterable[SocketUtterance] | None = None
    ) -> None:
        """Speaks the utterance once those in `after`, or all earlier ones, have let it start."""
        earlier = list(self.utterances if after is None else after)
        if len(self.utterances) > self.most_waiting:
            self.close(f"More than {self.most_waiting} requests were waiting on this socket.")

        async def run() -> None:
            try:
                while earlier:
                    await earlier.pop().lets_next_start.wait()
                if utterance.survives_drain or not self._drain.closed.is_set():
                    await utterance.run()
            except Exception as error:
                report(error, self.connection.trace.request_id)
                self.close("The server's log has the cause.", status.WS_1011_INTERNAL_ERROR)

        def forget(_: object) -> None:
            del self.utterances[utterance]
            utterance.lets_next_start.set()

        self.utterances[utterance] = asyncio.create_task(run())
        self.utterances[utterance].add_done_callback(forget)

    async def cancel(self, utterances: Iterable[SocketUtterance] | None = None) -> bool:
        """Stops these utterances, or all. Returns whether any was still speaking or waiting."""
        stopped = await self._stop(list(self.utterances if utterances is None else utterances))
        for utterance in stopped:
            utterance.on_cancel()
        return bool(stopped)

    async def until_done(self) -> None:
        """Waits until every utterance has ended and every message has been sent."""
        await self._outbox.join()
        while self.utterances or not self._outbox.empty():
            if self.utterances:
                await asyncio.wait(self.utterances.values())
            await self._outbox.join()

    def leave_when_done(self, code: int = status.WS_1000_NORMAL_CLOSURE, reason: str = "") -> None:
        """Closes the connection once every utterance has ended and every message has been sent."""
        if code != status.WS_1000_NORMAL_CLOSURE:
            self._leaves_with = code, reason
        self._should_leave.set()

    @property
    def is_leaving(self) -> bool:
        return self._should_leave.is_set()

    def close(self, reason: str, code: int = status.WS_1008_POLICY_VIOLATION) -> None:
        """Closes the connection now, and stops every utterance."""
        if not self._closing.done():
            self._closing.set_result((code, reason))

    def text_limits(self, most_chars: int | None = None) -> Limits:
        """The limits for a `TextStream`, lowered to what this connection's key may use."""
        key = self.connection.key
        caps = (self.limits.text_chars, most_chars, key.limits.chars_per_minute if key else None)
        return self.limits.model_copy(update={"text_chars": min(filter(None, caps))})

    def logged_request(
        self, text_field: str = "text"
    ) -> AbstractContextManager[tuple[RequestRecord, ResponseState]]:
        label = self.connection.method, self.connection.route
        return logged_request(self.connection.trace, *label, self._drain, text_field)

    async def _stop(self, utterances: list[SocketUtterance]) -> list[SocketUtterance]:
        running = self.utterances
        tasks = {u: running[u] for u in utterances if u in running and running[u].cancel()}
        if tasks:
            await asyncio.wait(tasks.values())
        return list(tasks)

    async def _read(self) -> None:
        while not self._closing.done():
            try:
                try:
                    fields = await self.connection.receive()
                finally:
                    self._count_message()
                await self.on_message(fields)
            except DISCONNECTED:
                return
            except Exception as error:
                self.on_error(report(error, self.connection.trace.request_id))
            # Messages that have piled up are read with no wait, which would starve other sockets.
            await asyncio.sleep(0)

    def _count_message(self) -> None:
        now = self._active_at = time.monotonic()
        earned, self._counted_at = (now - self._counted_at) * MESSAGES_A_SECOND, now
        self._allowance = min(self._allowance + earned, MESSAGE_BURST) - 1
        if self._allowance < 0 and self.limits_message_rate:
            self.close(f"Messages came faster than {MESSAGES_A_SECOND} a second.")

    async def _write(self) -> None:
        while True:
            message, sent = await self._outbox.get()
            await self.connection.send(message)
            self._active_at = time.monotonic()
            self._outbox.task_done()
            sent.set()

    async def _close_when_left(self) -> None:
        await self._should_leave.wait()
        await self.until_done()
        self.on_leave()
        await self.until_done()
        code, reason = self._leaves_with
        self.close(reason, code)

    async def _close_when_drained(self) -> None:
        await self._drain.closed.wait()
        await self.on_drain()
        await self.until_done()
        self.close("This server is shutting down.", status.WS_1012_SERVICE_RESTART)

    async def _close_when_idle(self, idle_s: float) -> None:
        while (left_s := self._active_at + idle_s - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(left_s)
        await self.on_idle()

    async def _until_closed(self) -> None:
        await asyncio.shield(self._closing)
