"""ONNX Runtime on the CPU."""

import os
from pathlib import Path

from engines.runtimes import Session, Tensors

# ONNX Runtime reads this once, on import. Without it, it reports usage to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime


class OnnxRuntime:
    name = "onnxruntime"
    precision = "fp32"

    def __init__(self, threads: int | None = None, *, reuses_memory: bool = False) -> None:
        """`reuses_memory` saves thousands of page faults a run, but keeps the peak allocated."""
        onnxruntime.disable_telemetry_events()
        self._options = onnxruntime.SessionOptions()
        self._options.intra_op_num_threads = threads or 0
        self._options.log_severity_level = 3
        # Sessions take turns on the same cores, so an idle one must not spin.
        self._options.add_session_config_entry("session.force_spinning_stop", "1")
        # A memory pattern is kept for every new input length, and each sentence has its own.
        self._options.enable_mem_pattern = False
        self._options.enable_cpu_mem_arena = reuses_memory

    def load(self, graph: Path) -> Session:
        session = onnxruntime.InferenceSession(graph, self._options, ["CPUExecutionProvider"])
        names = [output.name for output in session.get_outputs()]

        def run(inputs: Tensors) -> Tensors:
            return dict(zip(names, session.run(names, inputs), strict=True))

        return run
