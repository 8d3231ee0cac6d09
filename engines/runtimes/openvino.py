"""OpenVINO on the CPU, in fp32, bf16 or int8."""

import sys
from pathlib import Path

from filelock import FileLock

from engines.runtimes import Session, Tensors
from engines.runtimes.devices import has_vnni

# `import openvino` loads its model converter, which reports the import to Google Analytics.
# Onset needs no converter, and OpenVINO carries on without one.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino  # noqa: E402


class OpenVino:
    name = "openvino"

    def __init__(self, precision: str = "auto", threads: int | None = None) -> None:
        self._core = openvino.Core()
        if precision == "auto":
            native = self._core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
            precision = "int8" if has_vnni() else "bf16" if "BF16" in native else "fp32"
        self.precision = precision
        self._config = {
            "PERFORMANCE_HINT": "LATENCY",
            # An int8 graph has its own quantisation nodes, and the rest of it runs in fp32.
            "INFERENCE_PRECISION_HINT": {"fp32": "f32", "bf16": "bf16", "int8": "f32"}[precision],
            "INFERENCE_NUM_THREADS": threads or 0,
            # Replicas on one machine would all pin themselves to the same first cores.
            "ENABLE_CPU_PINNING": False,
        }

    def load(self, graph: Path) -> Session:
        config = {**self._config, "CACHE_DIR": str(graph.parent / "openvino")}
        # A process must not read a compiled model that another is still writing.
        with FileLock(graph.with_suffix(".lock")):
            model = self._core.compile_model(graph, "CPU", config)
        request = model.create_infer_request()
        # An output also keeps the names of the tensors that were merged into it.
        positions = {name: i for i, port in enumerate(model.outputs) for name in port.names}

        def run(inputs: Tensors) -> Tensors:
            outputs = request.infer(dict(inputs), share_inputs=True).to_tuple()
            return {name: outputs[i] for name, i in positions.items()}

        return run
