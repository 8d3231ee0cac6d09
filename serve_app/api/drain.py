"""Drains an ingress: refuses new work, and waits for the responses under way."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from serve_app.settings import DrainSettings
from serve_app.speech.errors import UnavailableError
from serve_app.telemetry import metrics

logger = logging.getLogger(__name__)

_POLL_S = 0.02


class Drain:
    def __init__(self, settings: DrainSettings) -> None:
        self._settings = settings
        self._in_flight: set[asyncio.Timeout] = set()
        self._task: asyncio.Task[None] | None = None
        self.closed = asyncio.Event()
        """Set once no new work is taken. A socket closes when it is next idle."""
        self.is_overdue = False

    @property
    def has_begun(self) -> bool:
        return self._task is not None

    @property
    def is_busy(self) -> bool:
        return bool(self._in_flight)

    def refuse_if_closed(self) -> None:
        if self.closed.is_set():
            raise UnavailableError("This server is shutting down. Try again.")

    @asynccontextmanager
    async def waits_for(self) -> AsyncIterator[None]:
        """The drain waits for this block, and interrupts it at the limit."""
        try:
            async with asyncio.timeout(None) as timeout:
                self._in_flight.add(timeout)
                yield
        except TimeoutError:
            if not timeout.expired():
                raise
            raise UnavailableError("The response outlasted the server's drain limit.") from None
        finally:
            self._in_flight.discard(timeout)

    async def run(self) -> None:
        """Returns when everything in flight has finished or been aborted. Safe to repeat."""
        self._task = self._task or asyncio.create_task(self._run())
        await asyncio.shield(self._task)

    async def _run(self) -> None:
        logger.info("Draining, with %d requests and sockets open", len(self._in_flight))
        metrics.DRAINING.set(1)
        # Load balancers go on sending requests until they have seen readiness fail.
        await asyncio.sleep(self._settings.delay_s)
        self.closed.set()
        awaited = set(self._in_flight)
        if not await self._ended(awaited, self._settings.limit_s):
            self.is_overdue = True
            for timeout in awaited & self._in_flight:
                timeout.reschedule(0)
            await self._ended(awaited, 1)

    async def _ended(self, awaited: set[asyncio.Timeout], limit_s: float) -> bool:
        clock = asyncio.get_running_loop().time
        give_up_at = clock() + limit_s
        while awaited & self._in_flight:
            if clock() >= give_up_at:
                return False
            await asyncio.sleep(_POLL_S)
        return True
