"""Drains that are asked for through files, which works even while Ray's head is down."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from serve_app.settings import DrainSettings, SettingsError

VARIABLE = "_ONSET_NODE_FOLDER"
_POLL_S = 0.1

DrainPhase = Literal["draining", "retiring"]


@dataclass(frozen=True)
class NodeFolder:
    """Lets the process that started Ray on this machine drain the ingresses on it."""

    path: Path

    @classmethod
    def here(cls) -> "NodeFolder | None":
        """None on a Ray that Onset did not start."""
        return cls(Path(os.environ[VARIABLE])) if VARIABLE in os.environ else None

    async def reaches(self, phase: DrainPhase) -> None:
        while not self._has_reached(phase):  # noqa: ASYNC110
            await asyncio.sleep(_POLL_S)

    @contextmanager
    def serving(self) -> Iterator[None]:
        """`drain` waits for this block, or for the end of its process."""
        with FileLock(self.path / f"ingress-{os.getpid()}.lock"):
            yield

    def drain(self, settings: DrainSettings) -> None:
        """Returns when this machine's ingresses have finished their responses. Safe to repeat."""
        give_up_at = time.monotonic() + settings.longest_s
        if not self._has_reached("draining"):
            (self.path / "draining").touch()
            # The proxy must let go of its connections before the ingresses refuse requests.
            time.sleep(settings.delay_s / 2)
        (self.path / "retiring").touch()
        waited_for: set[Path] = set()
        # Again until there is no new one, since an ingress may have started meanwhile.
        while locks := set(self.path.glob("ingress-*.lock")) - waited_for:
            for lock in locks:
                with suppress(Timeout), FileLock(lock, max(give_up_at - time.monotonic(), 0)):
                    pass
            waited_for |= locks

    def _has_reached(self, phase: DrainPhase) -> bool:
        return (self.path / phase).exists()


def drain_when_asked(file: Path | None, drain: Callable[[], object]) -> None:
    """Calls `drain` on another thread when a preStop hook creates `file`, and then deletes it."""
    if file is None:
        return
    if not file.parent.is_dir() or file.is_dir():
        raise SettingsError(f"drain.file: {file} must name a file in a folder that exists.")
    # A volume outlives its container, and may still hold the last container's file.
    file.unlink(missing_ok=True)

    def watch() -> None:
        while True:
            if file.exists():
                drain()
                file.unlink(missing_ok=True)
            time.sleep(_POLL_S)

    threading.Thread(target=watch, name="drain-file", daemon=True).start()
