"""Measuring an utterance's true statistics on the CPU, for the predictor to learn from."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from engines.kokoro.front import Decoding, Front
from engines.kokoro.layout import Floats
from engines.kokoro.prepared import PreparedGraphs
from engines.kokoro.statistics import Statistics, summarise
from engines.runtimes.native import Native, instruction_sets
from engines.runtimes.onnxruntime import OnnxRuntime

if TYPE_CHECKING:
    from engines.kokoro.native.front import NativeFront


class Measurer:
    _front: "Front | NativeFront"

    def __init__(self, graphs: PreparedGraphs, precision: str, threads: int | None) -> None:
        """`precision` is the native runtime's. Where that cannot run, this is in fp32."""
        if instruction_sets.available():
            model = graphs.native(Native(precision, threads))
            self._front, self._measure = model.front, model.vocoder.measure
        else:
            runtime = OnnxRuntime(threads)
            self._whole = graphs.whole_vocoder(runtime)
            self._front, self._measure = graphs.front(runtime), self._measure_on_graph

    def __call__(self, tokens: Sequence[int], style: Floats, speed: float) -> tuple[Floats, Floats]:
        """The predictor's input, and the right answer."""
        encoding = self._front.encode(tokens, style, speed)
        decoding = self._front.decode(encoding, self._front.predict_prosody(encoding))
        return summarise(decoding), self._measure(decoding).vector()

    def _measure_on_graph(self, decoding: Decoding) -> Statistics:
        return Statistics.from_tensors(self._whole(decoding.tensors()))
