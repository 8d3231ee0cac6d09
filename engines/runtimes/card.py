"""Running torch functions on batches of fixed shapes, each of which is a CUDA graph.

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
"""For the CUDA context, and what cuDNN and TensorRT keep. The graphs' own memory is measured."""
_LENGTH_GRAIN = 32

Batch = Mapping[str, Tensor]
Row = Mapping[str, NDArray[Any] | Tensor]
"""One item's inputs, on the host or the card. Each is padded with zeros along its first axis."""
Inputs = Mapping[str, tuple[Sequence[int], torch.dtype]]
"""The shape and type of each, once padded."""
Result = TypeVar("Result")
Results = Sequence[Result | EngineError]


@dataclass(frozen=True, eq=False)
class Program:
    function: Callable[[Batch], Batch]
    """It must not wait for the card, nor let one row affect another."""
    inputs: Callable[[int], Inputs]
    """At a length."""
    lengths: Sequence[int] = ()
    """Those that rows are padded to. A longer row runs by itself, with no graph."""
    batch_limit: int = BATCH_LIMIT
    area: int = 8192
    """The most that batch × length may be."""


class Card:
    def __init__(self, device: str, share: float = 0, batch_limit: int = BATCH_LIMIT) -> None:
        """With a `batch_limit` of 0, every row runs by itself and with no graph."""
        self.device = torch.device(device)
        self.batch_limit = batch_limit
        self._shapes: dict[int, dict[tuple[Program, int], _Shape]] = {}
        """By batch size. Each size has a memory pool of its own, so that it can be given back."""
        self._saving_s = 0.0
        self._is_cuda = self.device.type == "cuda"
        if self._is_cuda:
            # What is kept in fp32 is so for its rounding, which TF32 would make that of fp16.
            torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
            self._allowed_bytes = allowed_bytes(share)
            self._limit_torch()

    def prepare(self, programs: Sequence[Program]) -> None:
        """Make every shape now, as far as memory goes, so that no stream waits for one."""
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
        program: Program,
        rows: Sequence[Row],
        lengths: Sequence[int],
        keep: Callable[[Batch, int], Sequence[Result]],
    ) -> Results[Result]:
        """Results for as many leading rows as fit a shape, or none if memory is short even for one.

        `keep` takes the outputs and that count. It must copy what it keeps, since the next run
        overwrites them, and must change nothing until it needs no more memory.
        """
        has_shape = self.batch_limit and lengths[0] <= max(program.lengths, default=0)
        while True:
            with _unless_out_of_memory():
                return self._run(program, rows, lengths, keep)
            if not has_shape:
                # One outsize row must not cost everybody their batches.
                return [EngineError("The sentence is too long for the GPU's free memory.")]
            if self.batch_limit <= 1:
                return []
            self._limit_to(self.batch_limit // 2)

    def take_saving_s(self) -> float:
        """How much less the runs since the last call would have cost as parts of full batches."""
        saving_s, self._saving_s = self._saving_s, 0.0
        return saving_s

    def to_host(self, tensor: Tensor) -> NDArray[Any]:
        # A copy that does not block is made into pinned memory.
        copy = tensor.to("cpu", non_blocking=True, copy=True)
        self._wait()
        array: NDArray[Any] = copy.numpy()
        return array

    def _run(
        self,
        program: Program,
        rows: Sequence[Row],
        lengths: Sequence[int],
        keep: Callable[[Batch, int], Sequence[Result]],
    ) -> Sequence[Result]:
        shape, count = self._choose(program, lengths)
        results = keep(shape.run(rows[:count]), count)
        # So that a step's time is its own, and not the next one's.
        self._wait()
        key = program, shape.length
        row_costs_s = [
            shapes[key].cost_s / batch for batch, shapes in self._shapes.items() if key in shapes
        ]
        self._saving_s += max(shape.cost_s - count * min(row_costs_s, default=0), 0)
        return results

    def _choose(self, program: Program, lengths: Sequence[int]) -> tuple["_Shape", int]:
        for count in range(len(lengths), 0, -1):
            longest, batch = max(lengths[:count]), 1 << (count - 1).bit_length()
            length = next((n for n in program.lengths if n >= longest), 0)
            if shape := self._shapes.get(batch, {}).get((program, length)):
                return shape, count
        # cuDNN plans afresh for each length that is new to it.
        length = -(-lengths[0] // _LENGTH_GRAIN) * _LENGTH_GRAIN
        return _Shape(program, 1, length, self.device), 1

    def _shapes_of(
        self, programs: Sequence[Program], batch: int
    ) -> dict[tuple[Program, int], "_Shape"]:
        shapes = {
            (program, length): _Shape(program, batch, length, self.device)
            for program in programs
            for length in sorted(program.lengths, reverse=True)
            if batch <= program.batch_limit and batch * length <= program.area
        }
        if self._is_cuda:
            # A stream of its own too: a graph that is freed takes its stream's cuBLAS workspace.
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
        """So torch runs out before CUDA does, with an error that can be recovered from."""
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
    def __init__(self, program: Program, batch: int, length: int, device: torch.device) -> None:
        self.length = length
        self.cost_s = 0.0
        """Of one replay of its graph."""
        self.graph_bytes = 0
        """What CUDA keeps for the graph, outside torch. It grows with a recurrent layer's steps."""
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
    """In one kernel."""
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
    """CUDA's own allocations fail with a plain `RuntimeError`, and torch's with a subclass."""
    try:
        yield
    except RuntimeError as error:
        if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
            raise


def release_memory() -> None:
    # The server freezes what it has loaded, which would keep an old model alive.
    gc.unfreeze()
    gc.collect()
    # A broken card fails every call, and its caller may still have the CPU to fall back on.
    with suppress(RuntimeError):
        torch.cuda.empty_cache()


def allowed_bytes(share: float) -> int:
    """What a replica with this share of the card may allocate. With 0, it has no limit."""
    free, total = torch.cuda.mem_get_info()
    share = share or 1
    allowed = int(min(share * total, free + torch.cuda.memory_reserved())) - _OUTSIDE_TORCH_BYTES
    if allowed <= 0:
        raise EngineError(
            f"It has too little memory: {share:.0%} of a card with {free >> 20} MiB free."
        )
    return allowed
