"""Loads a value again when its files change, without stalling the event loop."""

import asyncio
import hashlib
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, TypeVar

from serve_app.settings import SettingsError
from serve_app.telemetry import metrics

logger = logging.getLogger(__name__)

_HASHED_BYTES = 1 << 20
"""More than any watched file may hold."""
_SWITCH_INTERVAL_S = 0.0001

Value = TypeVar("Value")
_Contents = dict[Path, bytes | str]


class Watch(Generic[Value]):
    """One part of the settings. If it fails to load, the last good version stays in use.

    Files are compared by content. That works on any file system, and however a file is replaced.
    """

    def __init__(
        self,
        part: str,
        files: Callable[[], Iterable[Path | None]],
        load: Callable[[], Value],
        apply: Callable[[Value], bool],
    ) -> None:
        """`files` and `load` run on a thread. `apply` returns whether anything changed."""
        self._part, self._files, self._load, self._apply = part, files, load, apply
        self._seen: _Contents | None = None
        self._tried: object = None
        self._problem: str | None = None
        self._reloads = metrics.RELOADS.labels(part)
        self._failing = metrics.RELOAD_FAILING.labels(part)

    async def check(self, *inputs: object) -> None:
        """Loads the value if its files, or the other `inputs` that it is made from, have changed.

        A changed file is left until the next check finds it the same, since it may be half written.
        """
        before, contents = self._seen, await asyncio.to_thread(self._contents)
        self._seen = contents
        if before not in (None, contents) or self._tried == (contents, inputs):
            return
        value: Value | Exception
        try:
            with _sharing_the_gil():
                value = await asyncio.to_thread(self._load)
        except Exception as error:
            value = error
        if before is not None and await asyncio.to_thread(self._contents) != contents:
            return
        self._tried = contents, inputs
        if isinstance(value, Exception):
            self._report(value)
            return
        if (self._apply(value) or self._problem) and before is not None:
            logger.info("Reloaded the %s", self._part)
            self._reloads.inc()
        self._problem = None
        self._failing.set(0)

    def raise_if_failing(self) -> None:
        if self._problem:
            raise SettingsError(self._problem)

    def _report(self, error: Exception) -> None:
        # Only a SettingsError's message is known to hold no key.
        problem = str(error) if isinstance(error, SettingsError) else type(error).__name__
        if problem != self._problem:
            logger.error("Keeping the last good %s: %s", self._part, problem)
        self._problem = problem
        self._failing.set(1)

    def _contents(self) -> _Contents:
        try:
            return {path: _digest(path) for path in self._files() if path}
        except SettingsError as error:
            return {Path(): str(error)}


def _digest(path: Path) -> bytes | str:
    try:
        # Opening a pipe could block for ever.
        if not path.is_file():
            return "not a file"
        with path.open("rb") as file:
            return hashlib.sha256(file.read(_HASHED_BYTES)).digest()
    except OSError as error:
        return str(error)


_earlier_intervals_s: list[float] = []


@contextmanager
def _sharing_the_gil() -> Iterator[None]:
    """Keeps a thread that runs Python for seconds from stalling the other threads.

    By default they would wait 5 ms for the GIL after each system call. Blocks may overlap.
    """
    _earlier_intervals_s.append(sys.getswitchinterval())
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    try:
        yield
    finally:
        sys.setswitchinterval(_earlier_intervals_s.pop())
