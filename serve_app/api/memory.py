"""Returns freed memory to the operating system. glibc would keep it for reuse."""

import asyncio
import ctypes
import gc
import sys

_WORTH_TRIMMING_BYTES = 1 << 20
"""Of input. Under Ray, a body is copied about eight times on its way in."""
_DELAY_S = 1
"""Long enough for the tasks that held the memory to end."""
_LARGE_BLOCK_BYTES = 1 << 20
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


def return_large_blocks_when_freed() -> None:
    """For Serve's proxy and an ingress replica. It would slow a process that runs a model.

    glibc raises these two thresholds after each large block, until the heap of each of Ray's
    threads keeps up to 64 MiB that `malloc_trim` cannot reach. Setting them keeps them fixed.
    """
    if mallopt := getattr(_LIBC, "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK_BYTES)
        mallopt(_M_TRIM_THRESHOLD, _LARGE_BLOCK_BYTES)


class Trimmer:
    def __init__(self) -> None:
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
        if malloc_trim := getattr(_LIBC, "malloc_trim", None):
            asyncio.get_running_loop().run_in_executor(None, malloc_trim, 0)


trimmer = Trimmer()
