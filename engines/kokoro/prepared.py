"""The graphs that Onset runs, made once from the published one and kept on disk."""

import hashlib
import inspect
import logging
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from filelock import FileLock

from engines.kokoro import layout, published, step_graph
from engines.kokoro.files import ModelFiles
from engines.kokoro.front import Front
from engines.kokoro.vocoder import Vocoder
from engines.runtimes import Runtime, Session, graphs, winograd
from engines.runtimes.onnxruntime import OnnxRuntime

WINDOW_FRAMES = (8, 32)

logger = logging.getLogger(__name__)


class PreparedGraphs:
    def __init__(self, files: ModelFiles, cache_dir: Path) -> None:
        # Named after everything that shapes the graphs, so an upgrade never finds stale ones.
        makers = (layout, published, step_graph, graphs, winograd, sys.modules[__name__])
        recipe = repr((files.fingerprint, *map(inspect.getsource, makers)))
        self._published = files.graph
        self._folder = cache_dir / "graphs" / hashlib.sha256(recipe.encode()).hexdigest()[:16]
        self._make_once(self._folder, _write_stages)
        with np.load(self._folder / "constants.npz") as constants:
            self._constants = dict(constants)

    def front(self, runtime: Runtime, decoder_runtime: Runtime | None = None) -> Front:
        return Front(
            runtime.load(self._folder / "text.onnx"),
            runtime.load(self._folder / "prosody.onnx"),
            (decoder_runtime or runtime).load(self._folder / "decoder.onnx"),
            self._constants["harmonic_mix"],
        )

    def streaming_vocoder(self, runtime: Runtime) -> Vocoder:
        folder = self._folder / runtime.precision
        self._make_once(folder, partial(_write_steps, precision=runtime.precision))
        steps = {n: runtime.load(folder / f"step{n}.onnx") for n in WINDOW_FRAMES}
        shapes = np.load(folder / "state_shapes.npy").tolist()
        last_layer = OnnxRuntime(threads=1).load(self._folder / "last_layer.onnx")
        weight, bias = self._constants["norm_weight"], self._constants["norm_bias"]
        return Vocoder(steps, last_layer, shapes, weight, bias)

    def whole_vocoder(self, runtime: Runtime) -> Session:
        return runtime.load(self._folder / "whole.onnx")

    @property
    def one_shot_vocoder(self) -> Path:
        return self._folder / "one_shot.onnx"

    def _make_once(
        self, folder: Path, write: Callable[[published.PublishedGraph, Path], None]
    ) -> None:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                logger.info("Preparing Kokoro's graphs in %s", folder)
                unfinished = folder.with_suffix(".part")
                shutil.rmtree(unfinished, ignore_errors=True)
                unfinished.mkdir()
                write(published.PublishedGraph(self._published), unfinished)
                unfinished.rename(folder)


def _write_stages(graph: published.PublishedGraph, folder: Path) -> None:
    onnx.save(graph.text_stage(), folder / "text.onnx")
    onnx.save(graph.prosody_stage(), folder / "prosody.onnx")
    onnx.save(graph.decoder_stage(), folder / "decoder.onnx")
    onnx.save(graph.whole_vocoder(), folder / "whole.onnx")
    onnx.save(graph.one_shot_vocoder(), folder / "one_shot.onnx")
    onnx.save(step_graph.last_layer(graph), folder / "last_layer.onnx")
    norm_weight, norm_bias = step_graph.norm_projection(graph)
    np.savez(
        folder / "constants.npz",
        norm_weight=norm_weight,
        norm_bias=norm_bias,
        harmonic_mix=graph.harmonic_mix(),
    )


def _write_steps(graph: published.PublishedGraph, folder: Path, precision: str) -> None:
    for frames in WINDOW_FRAMES:
        step = step_graph.StepGraph(graph, frames, precision)
        onnx.save(step.model, folder / f"step{frames}.onnx")
    np.save(folder / "state_shapes.npy", step.state_shapes)
