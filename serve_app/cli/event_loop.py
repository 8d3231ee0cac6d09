"""Runs a response's event loop on a thread, while the caller's thread writes the audio."""

import asyncio
import queue
import threading
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress

from serve_app.speech.events import AudioChunk, SegmentStarted, SpeechEvent, TimedWord

_READ_AHEAD_EVENTS = 16
_POLL_S = 0.05


def write_audio(
    events: AsyncGenerator[SpeechEvent], write: Callable[[bytes], object]
) -> list[TimedWord]:
    """Returns the words' times. Ctrl+C interrupts it at once, even while a model loads.

    `write` may block, as a pipe or a player does, and holds up no timer or ping.
    """
    ready: queue.Queue[SpeechEvent | Exception | None] = queue.Queue(_READ_AHEAD_EVENTS)
    is_abandoned = threading.Event()

    async def put(item: SpeechEvent | Exception | None) -> None:
        while ready.full():  # noqa: ASYNC110
            await asyncio.sleep(_POLL_S)
        ready.put(item)

    async def produce() -> None:
        try:
            async with aclosing(events):
                async for event in events:
                    await put(event)
        except Exception as error:
            await put(error)
        else:
            await put(None)

    async def run() -> None:
        producing = asyncio.create_task(produce())
        while not (producing.done() or is_abandoned.is_set()):
            await asyncio.wait([producing], timeout=_POLL_S)

    thread = threading.Thread(target=asyncio.run, args=(run(),))
    thread.start()
    words: list[TimedWord] = []
    try:
        while (item := _next(ready)) is not None:
            if isinstance(item, Exception):
                raise item
            if isinstance(item, AudioChunk):
                write(item.data)
            elif isinstance(item, SegmentStarted):
                words += item.words_in_response()
    finally:
        is_abandoned.set()
    thread.join()
    return words


def _next(ready: queue.Queue[SpeechEvent | Exception | None]) -> SpeechEvent | Exception | None:
    while True:
        # On Windows, Ctrl+C does not interrupt a wait that has no timeout.
        with suppress(queue.Empty):
            return ready.get(timeout=_POLL_S)
