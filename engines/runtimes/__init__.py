"""One interface to the libraries that run ONNX graphs on the CPU."""

import importlib.util
import platform
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from engines.contract import EngineError

Tensors = Mapping[str, NDArray[Any]]
Session = Callable[[Tensors], Tensors]
"""A loaded graph, which maps named inputs to named outputs. The caller owns the outputs."""


class Runtime(Protocol):
    name: str
    precision: str
    """`fp32`, `bf16` or `int8`."""

    def load(self, graph: Path) -> Session: ...


def choose_runtime(name: str, precision: str, threads: int | None) -> Runtime:
    """Create a runtime. `auto` is OpenVINO in its fastest precision on x86, else ONNX Runtime."""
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


def cpu_runtimes(name: str, precision: str, threads: int | None) -> list[Runtime]:
    """Return the requested runtime, followed by those to fall back on."""
    best = choose_runtime(name, precision, threads)
    plainer = [(best.name, "fp32")] * (best.precision != "fp32")
    plainer += [("onnxruntime", "fp32")] * (best.name != "onnxruntime")
    return [best, *(choose_runtime(*choice, threads) for choice in plainer)]
