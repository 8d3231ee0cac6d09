"""Compiles an fp16 ONNX graph with TensorRT, and runs it on torch tensors of any batch size."""

from collections.abc import Mapping

import tensorrt as trt
import torch
from torch import Tensor

from engines.contract import EngineError
from engines.runtimes.cuda_graphs import allowed_bytes
from engines.runtimes.engine_store import EngineKey

_LOGGER = trt.Logger(trt.Logger.Severity.WARNING)


def key_for(model: str) -> EngineKey:
    major, minor = torch.cuda.get_device_capability()
    name = torch.cuda.get_device_name()
    return EngineKey(f"sm{major}{minor}", name, f"tensorrt{trt.__version__}", "fp16", model)


def build(graph: bytes, batch_limit: int, share: float = 0) -> bytes:
    """Compile the graph to a serialised engine, whose precision follows the graph's own types.

    The engine's workspace may take half the memory of a replica with this `share` of the GPU.
    """
    builder = trt.Builder(_LOGGER)
    network = builder.create_network()
    parser = trt.OnnxParser(network, _LOGGER)
    if not parser.parse(graph):
        raise EngineError(f"TensorRT cannot read the graph: {parser.get_error(0).desc()}")

    profile = builder.create_optimization_profile()
    for tensor in map(network.get_input, range(network.num_inputs)):
        row = list(tensor.shape)[1:]
        least, usual, most = (trt.Dims([n, *row]) for n in (1, batch_limit, batch_limit))
        profile.set_shape(tensor.name, least, usual, most)
    config = builder.create_builder_config()
    config.add_optimization_profile(profile)
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, allowed_bytes(share) // 2)
    if (engine := builder.build_serialized_network(network, config)) is None:
        raise EngineError("TensorRT could not build the engine. Its own message is above.")
    return bytes(engine)


class TensorRtModule:
    def __init__(self, serialized: bytes) -> None:
        self._runtime = trt.Runtime(_LOGGER)
        self._engine = engine = self._runtime.deserialize_cuda_engine(serialized)
        if engine is None:
            raise EngineError("TensorRT could not load the engine. Its own message is above.")
        names = list(map(engine.get_tensor_name, range(engine.num_io_tensors)))
        self._inputs = [n for n in names if engine.get_tensor_mode(n) == trt.TensorIOMode.INPUT]
        self._outputs = [name for name in names if name not in self._inputs]
        # torch allocates this, so that it counts towards the replica's share. Calls never overlap.
        self._scratch = torch.empty(engine.device_memory_size_v2, dtype=torch.uint8, device="cuda")
        self._contexts: dict[int, trt.IExecutionContext] = {}
        """One per batch size, because changing a context's shape invalidates its CUDA graph."""

    def __call__(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        given = {name: inputs[name].half().contiguous() for name in self._inputs}
        context = self._context_for(given)
        outputs = {
            name: self._scratch.new_empty(tuple(context.get_tensor_shape(name)), dtype=torch.half)
            for name in self._outputs
        }
        for name, tensor in (given | outputs).items():
            _require(context.set_tensor_address(name, tensor.data_ptr()), f"the address of {name}")
        _require(context.execute_async_v3(torch.cuda.current_stream().cuda_stream), "to run")
        return outputs

    def _context_for(self, inputs: Mapping[str, Tensor]) -> trt.IExecutionContext:
        batch = len(inputs[self._inputs[0]])
        if batch not in self._contexts:
            strategy = trt.ExecutionContextAllocationStrategy.USER_MANAGED
            context = self._engine.create_execution_context(strategy)
            _require(context is not None, "a context")
            context.set_device_memory(self._scratch.data_ptr(), len(self._scratch))
            for name, tensor in inputs.items():
                _require(context.set_input_shape(name, tuple(tensor.shape)), f"the shape of {name}")
            self._contexts[batch] = context
        return self._contexts[batch]


def _require(succeeded: bool, what: str) -> None:
    if not succeeded:
        raise EngineError(f"TensorRT refused {what}. Its own message is above.")
