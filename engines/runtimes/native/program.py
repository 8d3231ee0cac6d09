"""Collects kernel calls into a program, which all threads then run in one native call."""

import struct
from array import array
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engines.runtimes.native import products, sequences
from engines.runtimes.native.buffers import Buffer, round_up
from engines.runtimes.native.compiler import HEADER_WORDS, Compiler, Kernel
from engines.runtimes.native.formats import FP32, LANES
from engines.runtimes.native.layers import PackedLayer
from engines.runtimes.net import NORM_EPSILON

_TASKS_PER_THREAD = 16
"""With this many tasks, the threads finish an operation at nearly the same time."""
_LEAST_WORDS_PER_TASK = 4096

_IDENTITY = Buffer.padded([[1] * products.MAX_CHANNELS, [0] * products.MAX_CHANNELS])
_ZEROS = Buffer.padded(np.zeros(1 << 15)).repeated(1)
"""This is added where a convolution has no residual."""


@dataclass(frozen=True)
class Activation:
    name: str = "leaky"
    slope: float = 1.0


NO_ACTIVATION, SNAKE, GELU = Activation(), Activation("snake"), Activation("gelu")


class Threads:
    """Runs programs on the caller's thread and on a pool of helper threads."""

    def __init__(self, compiler: Compiler, count: int) -> None:
        self.compiler, self.count = compiler, count
        self._helpers = ThreadPoolExecutor(count, "kernels")

    def run(self, words: "array[int]", operations: int) -> None:
        # The caller does not wait for a helper that starts late: that one finds nothing to do.
        for _ in range(self.count - 1):
            self._helpers.submit(self._join, words, operations)
        self._join(words, operations)

    def _join(self, words: "array[int]", operations: int) -> None:
        self.compiler.run_program(words.buffer_info()[0], operations)


class Program:
    """A list of operations, which each method adds to. It runs when its `with` block ends.

    A method returns the buffer that will hold its result, which is `into` if that is given.
    """

    def __init__(self, threads: Threads) -> None:
        self._threads = threads
        self._tasks = _TASKS_PER_THREAD * threads.count
        self._words: list[int] = []
        self._operations = 0
        self._arrays: list[NDArray[Any]] = []
        """The arrays that the operations use, kept alive here until they have run."""

    def __enter__(self) -> "Program":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            self._threads.run(array("q", self._words), self._operations)

    def add(
        self,
        kernel: Kernel,
        tasks: int,
        *arguments: Buffer | float,
        options: Sequence[Hashable] = (),
    ) -> None:
        """Add a kernel call, with the `arguments` after `task`. A `Float` needs a Python float."""
        words: list[int] = []
        for each in arguments:
            if isinstance(each, int):
                words.append(each)
            elif isinstance(each, Buffer):
                words += each[:2]
                if isinstance(each.owner, np.ndarray):
                    self._arrays.append(each.owner)
            else:
                words.append(int.from_bytes(struct.pack("<f", each), "little"))
        address = self._threads.compiler.address_of(kernel, *options)
        self._words += (address, tasks, HEADER_WORDS + len(words), 0, 0, *words)
        self._operations += 1

    def add_by_rows(
        self,
        kernel: Kernel,
        rows: int,
        columns: int,
        *arguments: Buffer | float,
        options: Sequence[Hashable] = (),
    ) -> None:
        """Add a call split by rows, to a kernel whose first argument is the rows per task."""
        each = max(-(-rows // self._tasks), _LEAST_WORDS_PER_TASK // columns, 1)
        self.add(kernel, -(-rows // each), each, *arguments, options=options)

    def convolve(
        self,
        x: Buffer,
        layer: PackedLayer,
        *residuals: Buffer,
        norm: Buffer = _IDENTITY,
        activation: Activation = NO_ACTIVATION,
        dilation: int = 1,
        stride: int = 1,
        first_row: int | None = None,
        gain: float = 1.0,
        into: Buffer | None = None,
    ) -> Buffer:
        """Compute (layer(activation(norm(x))) + residuals) × gain, with `x` padded by zeros.

        The first output row reads from `first_row`. Without that, the convolution is centred.
        """
        y = into or Buffer.temporary(x.rows, layer.outputs)
        assert x.rows and x.columns == layer.inputs <= products.MAX_CHANNELS
        assert y.columns == layer.outputs <= _ZEROS.columns
        assert all(each[2:4] == y[2:4] for each in residuals)
        reach, depth = (layer.taps - 1) * dilation, layer.inputs // layer.form.per_word
        packed = Buffer.temporary((y.rows - 1) * stride + reach + 1, round_up(depth + 1, LANES))
        self.add_by_rows(
            products.pack,
            packed.rows,
            x.columns,
            *(packed, packed.rows, x, -(reach // 2) if first_row is None else first_row),
            *(x.rows, x.columns, norm, activation.slope, layer.equaliser),
            options=(layer.form, activation.name),
        )

        instructions = self._threads.compiler.instructions
        vectors = min(instructions.tile_vectors, 2 if y.columns % (4 * LANES) else 4)
        panels = y.columns // (vectors * LANES)
        each = round_up(-(-y.rows // -(-self._tasks // panels)), instructions.tile_rows)
        per_panel = -(-y.rows // each)
        residual, other_residual = [*residuals, _ZEROS, _ZEROS][:2]
        self.add(
            products.multiply,
            panels * per_panel,
            *(each, per_panel, y, y.rows, packed, depth, layer.taps, dilation, stride),
            *(layer.weights, layer.scale_and_bias, residual, other_residual, gain),
            options=(layer.form, vectors),
        )
        return y

    def gather(self, x: Buffer, indices: NDArray[np.int64], into: Buffer | None = None) -> Buffer:
        y = into or Buffer.temporary(len(indices), x.columns)
        assert y[2:4] == (len(indices), x.columns) and 0 <= indices.min() <= indices.max() < x.rows
        self.add_by_rows(
            sequences.gather, y.rows, y.columns, y, y.rows, y.columns, x, Buffer.of(indices)
        )
        return y

    def copy(self, x: Buffer, into: Buffer) -> Buffer:
        return self.gather(x, np.arange(x.rows), into)

    def exchange_history(self, x: Buffer, history: Buffer) -> None:
        """Fill the first rows of `x` from `history`, and keep its last rows there for next time."""
        assert x.stride == x.columns == history.columns and x.rows >= history.rows
        sizes = (each.rows * each.columns for each in (x, history))
        self.add(sequences.exchange_history, 1, x, next(sizes), history, next(sizes))

    def moments(
        self,
        x: Buffer,
        slope: float = 1.0,
        epsilon: float = NORM_EPSILON,
        into: Buffer | None = None,
    ) -> Buffer:
        """Compute two rows: each channel's mean and deviation, after a leaky ReLU."""
        y = into or Buffer.temporary(2, x.columns)
        self.add(sequences.moments, x.columns // LANES, y, x, x.rows, slope, epsilon)
        return y

    def instance_norm(self, moments: Buffer, gain_and_offset: Buffer) -> Buffer:
        """Compute the `norm` for `convolve` that maps these `moments` to a gain and an offset."""
        norm = Buffer.temporary(2, moments.columns)
        self.add(sequences.fold_norm, 1, norm, norm.columns, moments, gain_and_offset)
        return norm

    def layer_norm(
        self,
        x: Buffer,
        gain_and_bias: Buffer,
        epsilon: float,
        slope: float = 1.0,
        into: Buffer | None = None,
    ) -> Buffer:
        y = into or Buffer.temporary(x.rows, x.columns)
        arguments = (y, x.rows, x.columns, x, gain_and_bias, epsilon, slope)
        self.add_by_rows(sequences.layer_norm, x.rows, x.columns, *arguments)
        return y

    def double(self, x: Buffer, norm: Buffer, slope: float, taps_and_bias: Buffer) -> Buffer:
        y = Buffer.temporary(2 * x.rows, x.columns)
        arguments = (y, x, x.rows, x.columns, norm, slope, taps_and_bias)
        self.add_by_rows(sequences.double, x.rows, x.columns, *arguments)
        return y

    def attention(self, x: Buffer) -> Buffer:
        assert x.rows <= sequences.MAX_ATTENDED
        y = Buffer.temporary(x.rows, x.columns // 3)
        self.add(sequences.attention, y.columns // sequences.HEAD_SIZE, y, x, x.rows, y.columns)
        return y

    def lstm(
        self,
        projected: Buffer,
        recurrent: PackedLayer,
        indices: NDArray[np.int64],
        into: Buffer | None = None,
    ) -> Buffer:
        """Run an LSTM's two directions side by side. Step i reads input row `indices[i]`."""
        assert 0 <= indices.min() <= indices.max() < projected.rows
        assert recurrent.form is FP32 or not recurrent.form.zero
        y = into or Buffer.temporary(len(indices), 2 * sequences.LSTM_SIZE)
        weights = (recurrent.weights, recurrent.scale_and_bias)
        arguments = (y, y.rows, projected, Buffer.of(indices), *weights)
        self.add(sequences.lstm, 2, *arguments, options=(recurrent.form,))
        return y
