"""Runs torch functions on batches padded to fixed shapes, with a CUDA graph for each shape.

A window of one stream is some hundreds of small kernels, and launching them from Python would take
longer than running them. On any other device the same padded batches run without graphs.
"""

import gc
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from engines.contract import EngineError

logger = logging.getLogger(__name__)

BATCH_LIMIT = 64
_OUTSIDE_TORCH_BYTES = 1 << 30
"""Reserved for the CUDA context, cuDNN and TensorRT. The graphs' own memory is measured instead."""
_LENGTH_MULTIPLE = 32

Batch = Mapping[str, Tensor]
Row = Mapping[str, NDArray[Any] | Tensor]
"""One item's inputs, on the host or the GPU. Each is padded with zeros along its first axis."""
Inputs = Mapping[str, tuple[Sequence[int], torch.dtype]]
"""The padded shape and the type of each input of one item."""
Result = TypeVar("Result")
Results = Sequence[Result | EngineError]


@dataclass(frozen=True, eq=False)
class BatchProgram:
    """A torch function on batches, with the padded shapes that it is captured at."""

    function: Callable[[Batch], Batch]
    """It must not synchronise with the GPU, nor let one row affect another."""
    inputs: Callable[[int], Inputs]
    """Returns the shapes of the inputs for a padded length."""
    lengths: Sequence[int] = ()
    """The lengths that rows are padded to. A longer row runs alone, without a CUDA graph."""
    batch_limit: int = BATCH_LIMIT
    area: int = 8192
    """The largest allowed product of batch size and length."""


class GraphRunner:
    """Runs `BatchProgram`s on one device, and shrinks the batches if its memory runs out."""

    def __init__(self, device: str, share: float = 0, batch_limit: int = BATCH_LIMIT) -> None:
        """With a `batch_limit` of 0, every row runs alone and without a CUDA graph."""
        self.device = torch.device(device)
        self.batch_limit = batch_limit
        self._shapes: dict[int, dict[tuple[BatchProgram, int], _Shape]] = {}
        """By batch size. Each size has its own memory pool, so that it can be freed separately."""
        self._saving_s = 0.0
        self._is_cuda = self.device.type == "cuda"
        if self._is_cuda:
            # Layers are kept in fp32 for its precision, which TF32 would reduce to that of fp16.
            torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
            self._allowed_bytes = allowed_bytes(share)
            self._limit_torch()

    def prepare(self, programs: Sequence[BatchProgram]) -> None:
        """Capture every shape that fits in memory now, so that no stream waits for a capture."""
        batch = 1
        with _unless_out_of_memory():
            while batch <= self.batch_limit:
                self._shapes[batch] = self._shapes_of(programs, batch)
                self._limit_torch()
                batch *= 2
            return
        if batch == 1:
            raise EngineError("The GPU has too little free memory for even one stream.")
        self._limit_to(batch // 2)

    def run(
        self,
        program: BatchProgram,
        rows: Sequence[Row],
        lengths: Sequence[int],
        keep: Callable[[Batch, int], Sequence[Result]],
    ) -> Results[Result]:
        """Run as many leading rows as fit one shape. Return nothing if even one runs out of memory.

        `keep` makes the results from the outputs and the row count. It must copy what it keeps,
        since the next run overwrites the outputs. It is retried if memory runs out, so it must
        change no state before its last allocation.
        """
        has_shape = self.batch_limit and lengths[0] <= max(program.lengths, default=0)
        while True:
            with _unless_out_of_memory():
                return self._run(program, rows, lengths, keep)
            if not has_shape:
                # One oversized row fails alone, rather than shrink the batches of every stream.
                return [EngineError("The sentence is too long for the GPU's free memory.")]
            if self.batch_limit <= 1:
                return []
            self._limit_to(self.batch_limit // 2)

    def take_saving_s(self) -> float:
        """Return the seconds that full batches would have saved since the last call."""
        saving_s, self._saving_s = self._saving_s, 0.0
        return saving_s

    def to_host(self, tensor: Tensor) -> NDArray[Any]:
        # With `non_blocking`, torch copies into pinned memory.
        copy = tensor.to("cpu", non_blocking=True, copy=True)
        self._wait()
        array: NDArray[Any] = copy.numpy()
        return array

    def _run(
        self,
        program: BatchProgram,
        rows: Sequence[Row],
        lengths: Sequence[int],
        keep: Callable[[Batch, int], Sequence[Result]],
    ) -> Sequence[Result]:
        shape, count = self._choose(program, lengths)
        results = keep(shape.run(rows[:count]), count)
        # Wait for the GPU, so that this step's time is not counted towards the next one.
        self._wait()
        key = program, shape.length
        row_costs_s = [
            shapes[key].cost_s / batch for batch, shapes in self._shapes.items() if key in shapes
        ]
        self._saving_s += max(shape.cost_s - count * min(row_costs_s, default=0), 0)
        return results

    def _choose(self, program: BatchProgram, lengths: Sequence[int]) -> tuple["_Shape", int]:
        for count in range(len(lengths), 0, -1):
            longest, batch = max(lengths[:count]), 1 << (count - 1).bit_length()
            length = next((n for n in program.lengths if n >= longest), 0)
            if shape := self._shapes.get(batch, {}).get((program, length)):
                return shape, count
        # The length is rounded up, because cuDNN plans afresh for each new length.
        length = -(-lengths[0] // _LENGTH_MULTIPLE) * _LENGTH_MULTIPLE
        return _Shape(program, 1, length, self.device), 1

    def _shapes_of(
        self, programs: Sequence[BatchProgram], batch: int
    ) -> dict[tuple[BatchProgram, int], "_Shape"]:
        shapes = {
            (program, length): _Shape(program, batch, length, self.device)
            for program in programs
            for length in sorted(program.lengths, reverse=True)
            if batch <= program.batch_limit and batch * length <= program.area
        }
        if self._is_cuda:
            # Each pool has its own stream: freeing a graph frees its stream's cuBLAS workspace.
            pool, stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()
            for shape in shapes.values():
                shape.capture(pool, stream)
        return shapes

    def _limit_to(self, batch: int) -> None:
        logger.warning("The GPU is out of memory, so batches are now of %d at most", batch)
        self.batch_limit = batch
        self._shapes = {size: shapes for size, shapes in self._shapes.items() if size <= batch}
        release_memory()
        with _unless_out_of_memory():
            self._limit_torch()

    def _limit_torch(self) -> None:
        """Cap torch's memory, so that it runs out before CUDA does, with a recoverable error."""
        if self._is_cuda:
            shapes = (shape for each in self._shapes.values() for shape in each.values())
            left = self._allowed_bytes - sum(shape.graph_bytes for shape in shapes)
            if left < torch.cuda.memory_reserved():
                raise torch.OutOfMemoryError
            torch.cuda.set_per_process_memory_fraction(left / torch.cuda.mem_get_info()[1])

    def _wait(self) -> None:
        if self._is_cuda:
            torch.cuda.current_stream().synchronize()


class _Shape:
    def __init__(
        self, program: BatchProgram, batch: int, length: int, device: torch.device
    ) -> None:
        self.length = length
        self.cost_s = 0.0
        """The measured time of one replay of the graph."""
        self.graph_bytes = 0
        """CUDA's memory for the graph, outside torch. It grows with a recurrent layer's steps."""
        self._function = program.function
        self._inputs = {
            name: torch.zeros(batch, *shape, dtype=dtype, device=device)
            for name, (shape, dtype) in program.inputs(length).items()
        }
        self._graph: torch.cuda.CUDAGraph | None = None

    def capture(self, pool: Any, stream: torch.cuda.Stream) -> None:
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            # Libraries plan and allocate on their first call, which a graph cannot record.
            self._function(self._inputs)
        graph = torch.cuda.CUDAGraph(keep_graph=True)
        with torch.cuda.graph(graph, pool, stream, capture_error_mode="thread_local"):
            self._outputs = self._function(self._inputs)
        # Measured around these calls alone, since other processes may be taking memory too.
        free_bytes = torch.cuda.mem_get_info()[0]
        graph.instantiate()
        _replay_s(graph)
        self.graph_bytes = max(free_bytes - torch.cuda.mem_get_info()[0], 0)
        self.cost_s = min(_replay_s(graph), _replay_s(graph))
        self._graph = graph

    def run(self, rows: Sequence[Row]) -> Batch:
        for name, batch in self._inputs.items():
            _fill(batch, [row[name] for row in rows])
        if self._graph is None:
            return self._function(self._inputs)
        self._graph.replay()
        return self._outputs


def copy_each(targets: Sequence[Tensor], sources: Sequence[Tensor]) -> None:
    """Copy each source to its target, all in one kernel."""
    torch._foreach_copy_(targets, sources)


def _fill(batch: Tensor, values: Sequence[Any]) -> None:
    if isinstance(values[0], np.ndarray):
        staged = torch.zeros(batch.shape, dtype=batch.dtype, pin_memory=batch.is_cuda)
        for place, value in zip(staged.numpy(), values, strict=False):
            place[: len(value)] = value
        batch.copy_(staged, non_blocking=True)
    else:
        batch.zero_()
        copy_each([batch[i, : len(value)] for i, value in enumerate(values)], values)


def _replay_s(graph: torch.cuda.CUDAGraph) -> float:
    began = time.perf_counter()
    graph.replay()
    torch.cuda.synchronize()
    return time.perf_counter() - began


@contextmanager
def _unless_out_of_memory() -> Iterator[None]:
    """Suppress out-of-memory errors: torch's own class, and CUDA's plain `RuntimeError`."""
    try:
        yield
    except RuntimeError as error:
        if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
            raise


def release_memory() -> None:
    # The server calls `gc.freeze` after loading, which would keep an old model alive.
    gc.unfreeze()
    gc.collect()
    # A broken GPU fails every call, but the caller may still fall back to the CPU.
    with suppress(RuntimeError):
        torch.cuda.empty_cache()


def allowed_bytes(share: float) -> int:
    """Return how much a replica with this share of the GPU may allocate. 0 means all of it."""
    free, total = torch.cuda.mem_get_info()
    share = share or 1
    allowed = int(min(share * total, free + torch.cuda.memory_reserved())) - _OUTSIDE_TORCH_BYTES
    if allowed <= 0:
        raise EngineError(
            f"The GPU has too little memory: {free >> 20} MiB free, and a share of {share:.0%}."
        )
    return allowed
