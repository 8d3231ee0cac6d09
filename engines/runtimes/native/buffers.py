"""The memory that kernels read and write."""

from __future__ import annotations

import math
import threading
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engines.runtimes.native.formats import LANES

_WORD_BYTES = 4
_LINE_BYTES = LANES * _WORD_BYTES


class Buffer(NamedTuple):
    """Rows of four-byte words at a memory address. A kernel sees it as a `Matrix`."""

    address: int
    stride: int
    rows: int
    columns: int
    owner: Any
    """The array or the block that keeps the memory alive."""

    @classmethod
    def of(cls, array: NDArray[Any]) -> Buffer:
        """Return a view of a contiguous array, whose last axis becomes the columns."""
        assert array.flags.c_contiguous
        columns = array.shape[-1] * array.itemsize // _WORD_BYTES
        return cls(array.ctypes.data, columns, array.size // array.shape[-1], columns, array)

    @classmethod
    def padded(cls, values: ArrayLike) -> Buffer:
        """Return a float32 copy, with each row padded with zeros to a whole number of vectors."""
        *rows, columns = np.shape(values)
        array = np.zeros((*rows, round_up(columns, LANES)), np.float32)
        array[..., :columns] = values
        return cls.of(array)

    @classmethod
    def result(cls, rows: int, columns: int) -> Buffer:
        """Allocate a buffer that Python can read through `array` once the program has run."""
        return cls.of(aligned_empty((rows, columns), np.float32))

    @classmethod
    def temporary(cls, rows: int, columns: int) -> Buffer:
        """Allocate a buffer for kernels only. Once Python drops it, later operations reuse it.

        That is safe because operations run in the order in which they were added. It keeps the
        working set in the CPU's cache, and spares the page faults of fresh memory.
        """
        block = _Block(rows * columns * _WORD_BYTES)
        return cls(block.address, columns, rows, columns, block)

    @property
    def array(self) -> NDArray[np.float32]:
        """The whole array that this is a view of."""
        assert isinstance(self.owner, np.ndarray)
        return self.owner

    def between(self, start: int, stop: int) -> Buffer:
        """Return a view of these rows."""
        address = self.address + start * self.stride * _WORD_BYTES
        return Buffer(address, self.stride, stop - start, self.columns, self.owner)

    def across(self, start: int, stop: int) -> Buffer:
        """Return a view of these columns."""
        address = self.address + start * _WORD_BYTES
        return Buffer(address, self.stride, self.rows, stop - start, self.owner)

    def repeated(self, rows: int) -> Buffer:
        """Return a view that repeats the first row `rows` times."""
        return Buffer(self.address, 0, rows, self.columns, self.owner)

    def reshaped(self, columns: int) -> Buffer:
        assert self.stride == self.columns or self.rows == 1
        return Buffer(
            self.address, columns, self.rows * self.columns // columns, columns, self.owner
        )


class _Pool(threading.local):
    def __init__(self) -> None:
        self.free: dict[int, list[tuple[int, NDArray[np.uint8]]]] = defaultdict(list)
        """The free blocks' addresses and arrays, keyed by the base-2 logarithm of their size."""


_pool = _Pool()


class _Block:
    def __init__(self, size_bytes: int) -> None:
        power = max(size_bytes - 1, _LINE_BYTES).bit_length()
        self._free = _pool.free[power]
        if not self._free:
            memory = aligned_empty((1 << power,), np.uint8)
            self._free.append((memory.ctypes.data, memory))
        self.address, self._memory = self._free.pop()

    def __del__(self) -> None:
        self._free.append((self.address, self._memory))


def release_temporaries() -> None:
    """Free the memory that this thread keeps for reuse."""
    _pool.free.clear()


def aligned_empty(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Allocate an array that starts on a cache line, so that no vector straddles two lines."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + _LINE_BYTES, np.uint8)
    start = -raw.ctypes.data % _LINE_BYTES
    aligned: NDArray[Any] = raw[start : start + size].view(dtype).reshape(shape)
    return aligned


def round_up(count: int, multiple: int) -> int:
    return count + -count % multiple
