"""Limits on a port's connections: their number, and the time and memory of unfinished messages.

A `LimitedTransport` sits between each socket and its protocol. The protocol tells it when a message
is arriving and when a response is under way, and the port's `ConnectionPool` makes room by dropping
the oldest connection that is doing least.
"""

import asyncio
import logging
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from serve_app.api.errors import RequestTimeoutError, TooManyConnectionsError
from serve_app.api.memory import trimmer
from serve_app.settings import Limits
from serve_app.speech.errors import SpeechError, UnavailableError

logger = logging.getLogger(__name__)

_FILES_PER_CONNECTION = 4
"""There may be two ports, and a request may open a temporary file or call an upstream."""
_SLICE_BYTES = 2048
_TURN_S = 0.001
"""Input is parsed a slice at a time, and after this long the other connections get their turn."""
_UNSENT_BYTES = 256 << 10
"""By default the kernel takes megabytes, so minutes of speech would be made for a client that does
not read. Unlike a smaller send buffer, this limit does not slow a distant client's download."""


def allowed_connections(wanted: int) -> int:
    """Raises the limit on open files to fit `wanted` connections, and returns how many it fits."""
    if sys.platform == "win32":
        return wanted
    import resource

    needed = wanted * _FILES_PER_CONNECTION
    files, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    if files == resource.RLIM_INFINITY or files >= needed:
        return wanted
    raised = needed if most_files == resource.RLIM_INFINITY else min(most_files, needed)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, most_files))
        files = raised
    if (allowed := files // _FILES_PER_CONNECTION) < wanted:
        message = "limits.connections is lowered to %d, since this process may open only %d files"
        logger.warning(message, allowed, files)
    return allowed


class ConnectionPool:
    """The connections of one port. Its dictionaries are ordered, oldest first."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.capacity = allowed_connections(limits.connections)
        self._open: set[LimitedTransport] = set()
        self._idle: dict[LimitedTransport, None] = {}
        self._unfinished: dict[LimitedTransport, int] = {}
        self._unfinished_bytes = 0

    @property
    def busy_share(self) -> float:
        return (len(self._open) - len(self._idle)) / self.capacity

    def add(self, newcomer: "LimitedTransport") -> None:
        """If the pool is full, the oldest idle connection is dropped, or else the newcomer."""
        if len(self._open) >= self.capacity:
            # One that is still sending the end of a response goes only if there is no other.
            flushed = (one for one in self._idle if not one.get_write_buffer_size())
            dropped = next(flushed, None) or next(iter(self._idle), newcomer)
            dropped.drop(TooManyConnectionsError())
            if dropped is newcomer:
                return
        self._open.add(newcomer)
        self._idle[newcomer] = None

    def remove(self, connection: "LimitedTransport") -> None:
        self._open.discard(connection)
        self._idle.pop(connection, None)
        self.release(connection)

    def set_busy(self, connection: "LimitedTransport", is_busy: bool) -> None:
        self._idle.pop(connection, None)
        if not is_busy and connection in self._open:
            self._idle[connection] = None

    def hold(self, connection: "LimitedTransport", size_bytes: int) -> None:
        """Over the budget, the oldest messages that exceed an equal share of it are dropped."""
        self._unfinished_bytes += size_bytes - self._unfinished.get(connection, 0)
        self._unfinished[connection] = size_bytes
        share_bytes = self.limits.unfinished_bytes / self.capacity
        # A message of the largest legal size must be able to arrive, whatever the budget.
        budget_bytes = max(self.limits.unfinished_bytes, 2 * self.limits.body_bytes)
        while self._unfinished_bytes > budget_bytes:
            oldest = next(one for one, held in self._unfinished.items() if held > share_bytes)
            oldest.drop(UnavailableError("Too many large requests are arriving. Try again."))

    def release(self, connection: "LimitedTransport") -> None:
        self._unfinished_bytes -= self._unfinished.pop(connection, 0)


class LimitedTransport(asyncio.Protocol):
    """The socket sees this as its protocol, and the real protocol sees it as its transport."""

    def __init__(self, pool: ConnectionPool, protocol: asyncio.Protocol) -> None:
        self.pool = pool
        self.explain: Callable[[SpeechError], None] = lambda _: None
        """The protocol sets this, to tell its client why the connection is being dropped."""
        self._protocol = protocol
        self._loop = asyncio.get_running_loop()
        self._unparsed = bytearray()
        self._received_bytes = self._message_bytes = 0
        self._is_paused = self._has_paused_socket = False
        self._next_turn: asyncio.Handle | None = None
        self._deadline: asyncio.TimerHandle | None = None

    # What the protocol reports.

    def set_busy(self, is_busy: bool) -> None:
        """A busy connection is never dropped to make room for another."""
        self.pool.set_busy(self, is_busy)

    def set_deadline(self, limit_s: float, what: str) -> None:
        """Drops the connection unless `end_message` is called in time."""
        self._cancel_deadline()
        error = RequestTimeoutError(f"{what} did not arrive within {limit_s:g} s.")
        self._deadline = self._loop.call_later(limit_s, self.drop, error)

    def hold(self, size_bytes: int) -> None:
        """A message is unfinished, and has this size so far. It gets `body_s` by default."""
        if not self._socket.is_closing():
            if self._deadline is None:
                self.set_deadline(self.pool.limits.body_s, "The rest of a message")
            self._message_bytes = size_bytes
            self._report_memory()

    def end_message(self) -> None:
        self._cancel_deadline()
        self._message_bytes = 0
        self.pool.release(self)

    def drop(self, error: SpeechError) -> None:
        self.explain(error)
        self._socket.abort()
        self.pool.remove(self)

    # What the protocol does with a transport.

    def write(self, data: bytes) -> None:
        # A dropped connection's tasks may write before they learn of it, and uvloop would raise.
        if not self._socket.is_closing():
            self._socket.write(data)

    def is_closing(self) -> bool:
        return self._socket.is_closing()

    def get_extra_info(self, name: str, default: Any = None) -> Any:
        return self._socket.get_extra_info(name, default)

    def get_write_buffer_size(self) -> int:
        return self._socket.get_write_buffer_size()

    def get_protocol(self) -> asyncio.Protocol:
        return self._protocol

    def set_protocol(self, protocol: asyncio.Protocol) -> None:
        self._protocol = protocol

    def pause_reading(self) -> None:
        self._is_paused = True

    def resume_reading(self) -> None:
        self._is_paused = False
        if self._unparsed:
            self._schedule_turn()

    def close(self) -> None:
        # A close waits for the client to read what is left, which it may never do.
        self.set_busy(False)
        self._unparsed.clear()
        self._socket.close()

    # What the socket does with a protocol.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = cast(asyncio.Transport, transport)
        if (tcp := transport.get_extra_info("socket")) is not None:
            # Not every system has the option.
            with suppress(AttributeError, OSError):
                tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _UNSENT_BYTES)
        self._protocol.connection_made(cast(asyncio.Transport, self))
        self.pool.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._cancel_deadline()
        self.pool.remove(self)
        self._unparsed.clear()
        trimmer.note_freed(self._received_bytes)
        self._protocol.connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unparsed += data
        self._received_bytes += len(data)
        self._parse()

    def eof_received(self) -> bool | None:
        return self._protocol.eof_received()

    def pause_writing(self) -> None:
        self._protocol.pause_writing()

    def resume_writing(self) -> None:
        self._protocol.resume_writing()

    def _parse(self) -> None:
        """One read can hold 40,000 tiny frames. Parsing them at once would stall all streams."""
        self._next_turn, turn_ends_at = None, time.monotonic() + _TURN_S
        while self._unparsed and not (self._is_paused or self._socket.is_closing()):
            if time.monotonic() > turn_ends_at:
                self._schedule_turn()
                break
            data = bytes(self._unparsed[:_SLICE_BYTES])
            del self._unparsed[:_SLICE_BYTES]
            self._protocol.data_received(data)
        self._report_memory()
        if bool(self._unparsed) != self._has_paused_socket and not self._socket.is_closing():
            self._has_paused_socket = bool(self._unparsed)
            (self._socket.pause_reading if self._unparsed else self._socket.resume_reading)()

    def _report_memory(self) -> None:
        if (held_bytes := self._message_bytes + len(self._unparsed)) and not self.is_closing():
            self.pool.hold(self, held_bytes)
        else:
            self.pool.release(self)

    def _schedule_turn(self) -> None:
        self._next_turn = self._next_turn or self._loop.call_soon(self._parse)

    def _cancel_deadline(self) -> None:
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None
