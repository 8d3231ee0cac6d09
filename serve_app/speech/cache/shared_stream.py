"""One stream of events that several requests read, each from its start."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from serve_app.speech.events import Degradation, Finished, SpeechEvent


class SharedStream:
    def __init__(
        self, source: AsyncGenerator[SpeechEvent], degradation: Degradation | None = None
    ) -> None:
        self.degradation = degradation or Degradation()
        self._events: list[SpeechEvent] = []
        self._error: Exception | None = None
        self._changed = asyncio.Event()
        self._readers = 0
        self.task = asyncio.create_task(self._pump(source))

    @property
    def can_be_joined(self) -> bool:
        return not (self.task.done() or self.task.cancelling() or self._error)

    async def read(self) -> AsyncGenerator[SpeechEvent]:
        """The source is stopped when its last reader leaves."""
        self._readers += 1
        try:
            position, event = 0, None
            while not isinstance(event, Finished):
                if position < len(self._events):
                    yield (event := self._events[position])
                    position += 1
                elif self._error:
                    raise self._error
                else:
                    await self._changed.wait()
        finally:
            self._readers -= 1
            if not self._readers and not self._is_complete:
                self.task.cancel()

    @property
    def _is_complete(self) -> bool:
        return bool(self._events) and isinstance(self._events[-1], Finished)

    async def _pump(self, source: AsyncGenerator[SpeechEvent]) -> None:
        try:
            async with aclosing(source):
                async for event in source:
                    self._events.append(event)
                    self._notify()
        except Exception as error:
            self._error = error
            self._notify()

    def _notify(self) -> None:
        self._changed.set()
        self._changed.clear()
