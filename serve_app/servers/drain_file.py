"""Drains without stopping. A preStop hook creates a file, which is deleted after the drain."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from serve_app.settings import SettingsError

_POLL_S = 0.1


def drain_when_asked(file: Path | None, drain: Callable[[], object]) -> None:
    """`drain` is called on another thread, and returns once everything has finished."""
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
