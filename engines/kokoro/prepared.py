"""Derives Onset's graphs and weights from the published graph once, and caches them on disk."""

import hashlib
import logging
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import onnx

from engines import runtimes
from engines.derived import derived_file, prune
from engines.digest import code_digest
from engines.kokoro import published, step_graph
from engines.kokoro.architecture import front
from engines.kokoro.architecture.vocoder import norm_projection
from engines.kokoro.files import ModelFiles
from engines.kokoro.front import Front
from engines.kokoro.layout import Floats
from engines.kokoro.ranges import SHIPPED_RANGES, load_ranges
from engines.kokoro.vocoder import Vocoder
from engines.runtimes import Runtime, Session
from engines.runtimes.int8_net import Int8Net
from engines.runtimes.native import Native
from engines.runtimes.onnxruntime import OnnxRuntime

if TYPE_CHECKING:
    from engines.kokoro.native.model import NativeModel

WINDOW_FRAMES = (8, 32)
_INT8_WINDOW_FRAMES = (16, 64)
"""In int8, these windows take about as long as `WINDOW_FRAMES` do in fp32."""

logger = logging.getLogger(__name__)


def graph_digest(files: ModelFiles) -> str:
    """Digest everything that shapes the graphs, so that an upgrade never loads stale ones."""
    here, of_runtimes = Path(__file__), Path(runtimes.__file__)
    sources = [here, SHIPPED_RANGES]
    sources += map(here.with_name, ("architecture", "layout.py", "published.py", "step_graph.py"))
    sources += map(
        of_runtimes.with_name, ("graphs.py", "int8_net.py", "onnx_net.py", "winograd.py")
    )
    sources += (here.with_name("native"), of_runtimes.with_name("native"))
    return hashlib.sha256(f"{files.fingerprint} {code_digest(*sources)}".encode()).hexdigest()[:16]


class PreparedGraphs:
    def __init__(self, files: ModelFiles, cache_dir: Path) -> None:
        self._published = files.graph
        self._folder = cache_dir / "graphs" / graph_digest(files)
        prune(self._folder)

    def native(self, runtime: Native) -> "NativeModel":
        from engines.kokoro.native.model import NativeModel

        def write(graph: published.PublishedGraph, folder: Path) -> None:
            np.savez(
                folder / "weights.npz", allow_pickle=False, **NativeModel(runtime, graph).arrays
            )

        with np.load(self._file(f"native-{runtime.precision}", write, "weights.npz")) as arrays:
            return NativeModel(runtime, arrays)

    def front(
        self, runtime: Runtime, decoder_runtime: Runtime | None = None, *, int8: bool = False
    ) -> Front:
        folder, write = ("front-int8", _write_int8_front) if int8 else ("front", _write_front)
        file = partial(self._file, folder, write)
        return Front(
            runtime.load(file("text.onnx")),
            runtime.load(file("prosody.onnx")),
            (decoder_runtime or runtime).load(file("decoder.onnx")),
            self._constants["harmonic_mix"],
        )

    def streaming_vocoder(self, runtime: Runtime) -> Vocoder:
        precision = runtime.precision
        file = partial(self._file, precision, partial(_write_steps, precision=precision))
        steps = {n: runtime.load(file(f"step{n}.onnx")) for n in _windows(precision)}
        shapes = np.load(file("state_shapes.npy")).tolist()
        last_layer = OnnxRuntime(threads=1).load(self._common("last_layer.onnx"))
        weight, bias = self._constants["norm_weight"], self._constants["norm_bias"]
        return Vocoder(steps, last_layer, shapes, weight, bias)

    def whole_vocoder(self, runtime: Runtime) -> Session:
        return runtime.load(self._common("whole.onnx"))

    @property
    def one_shot_vocoder(self) -> Path:
        return self._common("one_shot.onnx")

    def _common(self, name: str) -> Path:
        """Return one of the files that all the ONNX runtimes use."""
        return self._file("common", _write_common, name)

    @cached_property
    def _constants(self) -> dict[str, Floats]:
        with np.load(self._common("constants.npz")) as constants:
            return dict(constants)

    def _file(
        self, folder: str, write: Callable[[published.PublishedGraph, Path], None], name: str
    ) -> Path:
        def prepare(unfinished: Path) -> None:
            logger.info("Preparing Kokoro's graphs in %s", self._folder / folder)
            write(published.PublishedGraph(self._published), unfinished)

        return derived_file(self._folder / folder / name, prepare)


def _write_front(graph: published.PublishedGraph, folder: Path) -> None:
    onnx.save(graph.text_stage(), folder / "text.onnx")
    onnx.save(graph.prosody_stage(), folder / "prosody.onnx")
    onnx.save(graph.decoder_stage(), folder / "decoder.onnx")


def _write_int8_front(graph: published.PublishedGraph, folder: Path) -> None:
    stages = {
        "text": front.text_stage,
        "prosody": front.prosody_stage,
        "decoder": front.decoder_stage,
    }
    ranges = load_ranges()
    for name, stage in stages.items():
        net = Int8Net(ranges)
        stage(net, graph)
        onnx.save(net.model(), folder / f"{name}.onnx")


def _write_common(graph: published.PublishedGraph, folder: Path) -> None:
    onnx.save(graph.whole_vocoder(), folder / "whole.onnx")
    onnx.save(graph.one_shot_vocoder(), folder / "one_shot.onnx")
    onnx.save(step_graph.last_layer(graph), folder / "last_layer.onnx")
    norm_weight, norm_bias = norm_projection(graph)
    np.savez(
        folder / "constants.npz",
        norm_weight=norm_weight,
        norm_bias=norm_bias,
        harmonic_mix=graph.harmonic_mix(),
    )


def _write_steps(graph: published.PublishedGraph, folder: Path, precision: str) -> None:
    for frames in _windows(precision):
        step = step_graph.StepGraph(graph, frames, precision)
        onnx.save(step.model, folder / f"step{frames}.onnx")
    np.save(folder / "state_shapes.npy", step.state_shapes)


def _windows(precision: str) -> tuple[int, ...]:
    return _INT8_WINDOW_FRAMES if precision == "int8" else WINDOW_FRAMES
