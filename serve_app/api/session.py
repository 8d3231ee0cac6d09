"""What the socket dialects share: reading, answering in turn, barge-in, limits and the drain."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect, status

from serve_app.api.access import protocol_to_accept
from serve_app.api.bodies import check_size, parse_fields
from serve_app.api.context import drain_of, settings_of
from serve_app.api.errors import Failure, report
from serve_app.api.outcome import ResponseState, accounted
from serve_app.api.streaming import until_first_ends
from serve_app.telemetry.request_record import RequestRecord

MAX_WAITING_REQUESTS = 32
MAX_UNREAD_MESSAGES = 1000
MESSAGES_A_SECOND, MESSAGES_AT_ONCE = 500, 5000
_DRAINED = status.WS_1012_SERVICE_RESTART, "This server is shutting down."

Fields = dict[str, Any]
Message = Fields | bytes


@dataclass(eq=False)
class Turn:
    """One answer. It begins once each of those before it has ended, or has made way."""

    run: Callable[[], Awaitable[None]]
    """Awaits nothing after its last message, so that it cannot both end and be cancelled."""
    on_cancel: Callable[[], None]
    made_way: asyncio.Event = field(default_factory=asyncio.Event)
    survives_drain: bool = False
    """Otherwise a drain drops it if it has not begun, for the client to send elsewhere."""


class Conversation:
    def __init__(self, socket: WebSocket, most_waiting: int = MAX_WAITING_REQUESTS) -> None:
        self.socket = socket
        self._most_waiting = most_waiting
        self._drain = drain_of(socket)
        self._turns: dict[Turn, asyncio.Task[None]] = {}
        self._outbox: asyncio.Queue[tuple[Message, asyncio.Event]] = asyncio.Queue()
        self._closing: asyncio.Future[tuple[int, str]] = asyncio.Future()
        self._is_asked_to_leave = asyncio.Event()
        self._active_at = time.monotonic()

    async def hold(
        self,
        handle: Callable[[Fields], Awaitable[None]],
        refuse: Callable[[Failure], None],
        idle_s: float | None = None,
    ) -> None:
        """Runs until either side leaves. What `handle` raises goes to `refuse`."""
        with suppress(WebSocketDisconnect):
            try:
                await self.socket.accept(protocol_to_accept(self.socket))
                await until_first_ends(
                    self._read(handle, refuse),
                    self._write(),
                    self._told_to_close(),
                    self._leave_after(self._is_asked_to_leave, status.WS_1000_NORMAL_CLOSURE),
                    self._leave_after(self._drain.closed, *_DRAINED),
                    *([self._leave_when_idle(idle_s)] if idle_s else []),
                )
            finally:
                await self._stop(list(self._turns))
            if self._closing.done():
                await self.socket.close(*self._closing.result())

    def post(self, message: Message) -> asyncio.Event:
        """Messages go out in order, whatever is cancelled. The event is set once this one has."""
        if self._outbox.qsize() >= MAX_UNREAD_MESSAGES:
            self._expel(f"More than {MAX_UNREAD_MESSAGES:,} messages were left unread.")
        self._outbox.put_nowait((message, sent := asyncio.Event()))
        return sent

    async def send(self, message: Message) -> None:
        """For audio, which is made no faster than the client takes it."""
        await self.post(message).wait()

    def start(self, turn: Turn) -> None:
        before = list(self._turns)
        if len(before) > self._most_waiting:
            self._expel(f"More than {self._most_waiting} requests were waiting on this socket.")

        async def run() -> None:
            try:
                for other in before:
                    await other.made_way.wait()
                before.clear()
                if turn.survives_drain or not self._drain.closed.is_set():
                    await turn.run()
            except Exception as error:
                report(error, self.socket.state.request_id)
                self._close(status.WS_1011_INTERNAL_ERROR, "The server's log has the cause.")

        def forget(_: object) -> None:
            del self._turns[turn]
            turn.made_way.set()

        self._turns[turn] = asyncio.create_task(run())
        self._turns[turn].add_done_callback(forget)

    async def cancel(self, turns: Iterable[Turn] | None = None) -> bool:
        """By default, all. Says whether any was under way. Nothing more of theirs is sent."""
        stopped = await self._stop(list(self._turns if turns is None else turns))
        for turn in stopped:
            turn.on_cancel()
        return bool(stopped)

    def leave_when_done(self) -> None:
        self._is_asked_to_leave.set()

    def account(
        self, text_field: str = "text"
    ) -> AbstractContextManager[tuple[RequestRecord, ResponseState]]:
        route = self.socket.scope["route"].path
        return accounted(self.socket.state.trace, "WS", route, self._drain, text_field)

    async def _stop(self, turns: list[Turn]) -> list[Turn]:
        tasks = {t: self._turns[t] for t in turns if t in self._turns and self._turns[t].cancel()}
        if tasks:
            await asyncio.wait(tasks.values())
        return list(tasks)

    async def _read(
        self, handle: Callable[[Fields], Awaitable[None]], refuse: Callable[[Failure], None]
    ) -> None:
        limit, allowance, counted_at = settings_of(self.socket).limits.body_bytes, 0.0, 0.0
        while (message := await self.socket.receive())["type"] == "websocket.receive":
            now = self._active_at = time.monotonic()
            allowance = min(allowance + (now - counted_at) * MESSAGES_A_SECOND, MESSAGES_AT_ONCE)
            allowance, counted_at = allowance - 1, now
            if allowance < 0:
                self._expel(f"Messages came faster than {MESSAGES_A_SECOND} a second.")
            try:
                data = message.get("bytes") or (message.get("text") or "").encode()
                check_size(len(data), limit)
                await handle(parse_fields(data))
            except Exception as error:
                refuse(report(error, self.socket.state.request_id))
            # Messages that have piled up are read with no wait, which would starve other sockets.
            await asyncio.sleep(0)

    async def _write(self) -> None:
        while True:
            message, sent = await self._outbox.get()
            if isinstance(message, bytes):
                await self.socket.send_bytes(message)
            else:
                await self.socket.send_json(message)
            self._active_at = time.monotonic()
            self._outbox.task_done()
            sent.set()

    async def _leave_after(self, signal: asyncio.Event, code: int, reason: str = "") -> None:
        await signal.wait()
        while True:
            await self._outbox.join()
            if self._turns:
                await asyncio.wait(self._turns.values())
            elif self._outbox.empty():
                break
        self._close(code, reason)

    async def _leave_when_idle(self, idle_s: float) -> None:
        while (left_s := self._active_at + idle_s - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(left_s)
        self._close(status.WS_1001_GOING_AWAY, f"No message came or went for {idle_s:g} s.")

    async def _told_to_close(self) -> None:
        await asyncio.shield(self._closing)

    def _expel(self, reason: str) -> None:
        self._close(status.WS_1008_POLICY_VIOLATION, reason)

    def _close(self, code: int, reason: str) -> None:
        if not self._closing.done():
            self._closing.set_result((code, reason))
