"""Compiles the vocoder's step to a TensorRT engine. This module also needs `onnx`."""

import importlib.util
from pathlib import Path

from engines.contract import EngineError
from engines.kokoro.architecture.weights import Weights
from engines.kokoro.gpu.vocoder import WINDOW_FRAMES, Step
from engines.kokoro.step_graph import StepGraph
from engines.runtimes.cuda_graphs import BATCH_LIMIT
from engines.runtimes.engine_store import EngineStore


def has_tensorrt() -> bool:
    return importlib.util.find_spec("tensorrt") is not None


def compiled_step(
    weights: Weights, model: str, folder: Path, *, may_build: bool, share: float = 0
) -> Step:
    """Load or build the engine. `model` is its cache key, and must change with weights or graph."""
    if not has_tensorrt():
        raise EngineError("TensorRT is not installed: pip install 'onset-tts[tensorrt]'")
    from engines.runtimes import tensorrt

    def build() -> bytes:
        graph = StepGraph(weights, WINDOW_FRAMES, "fp16").model
        return tensorrt.build(graph.SerializeToString(), BATCH_LIMIT, share)

    store = EngineStore(folder, tensorrt.key_for(f"{model} {BATCH_LIMIT}x{WINDOW_FRAMES}"))
    if (engine := store.read_or_build(build) if may_build else store.read()) is None:
        raise EngineError("No TensorRT engine exists for this GPU and release: run `onset build`.")
    return tensorrt.TensorRtModule(engine)
