"""Libraries that run an ONNX graph, behind one interface."""

import importlib.util
import platform
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from engines.contract import EngineError

Tensors = Mapping[str, NDArray[Any]]
Session = Callable[[Tensors], Tensors]
"""A loaded graph: inputs by name in, outputs by name out. The caller owns what it gets."""


class Runtime(Protocol):
    name: str
    precision: str
    """`fp32` or `bf16`."""

    def load(self, graph: Path) -> Session: ...


def choose_runtime(name: str, precision: str, threads: int | None) -> Runtime:
    """`auto` is OpenVINO on x86, in bf16 if the CPU has it, and ONNX Runtime elsewhere."""
    has_openvino = importlib.util.find_spec("openvino") is not None
    if name == "auto":
        on_x86 = platform.machine().lower() in ("x86_64", "amd64")
        name = "openvino" if on_x86 and has_openvino else "onnxruntime"

    if name == "openvino" and has_openvino:
        from engines.runtimes.openvino import OpenVino

        return OpenVino(precision, threads)
    if name == "onnxruntime":
        from engines.runtimes.onnxruntime import OnnxRuntime

        if precision not in ("auto", "fp32"):
            raise EngineError(f"ONNX Runtime cannot run in {precision}: set precision to fp32.")
        return OnnxRuntime(threads)
    raise EngineError(f"The runtime {name!r} is not installed: set runtime to auto.")
