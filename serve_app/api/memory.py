"""Returns freed memory to the operating system. glibc would keep it for reuse."""

import asyncio
import ctypes
import gc
import sys

_WORTH_TRIMMING_BYTES = 1 << 20
"""Of input. Under Ray, a body is copied about eight times on its way in."""
_DELAY_S = 1
"""Long enough for the tasks that held the memory to end."""


class Trimmer:
    def __init__(self) -> None:
        self._malloc_trim = (
            getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
        )
        self.collects_garbage = False
        """For a process that leaves bodies in reference cycles, and has few objects to walk."""
        self._freed_bytes = 0
        self._is_scheduled = False

    def note_freed(self, size_bytes: int) -> None:
        self._freed_bytes += size_bytes
        if self._freed_bytes >= _WORTH_TRIMMING_BYTES and not self._is_scheduled:
            self._is_scheduled = True
            asyncio.get_running_loop().call_later(_DELAY_S, self._trim)

    def _trim(self) -> None:
        self._freed_bytes, self._is_scheduled = 0, False
        if self.collects_garbage:
            gc.collect()
        if self._malloc_trim:
            asyncio.get_running_loop().run_in_executor(None, self._malloc_trim, 0)


trimmer = Trimmer()
