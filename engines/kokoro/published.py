"""Reads Kokoro's published ONNX graph, for its weights and to cut reference subgraphs from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
from numpy.typing import NDArray
from onnx import numpy_helper

from engines.contract import EngineError
from engines.kokoro.architecture import vocoder
from engines.kokoro.architecture.vocoder import GENERATOR
from engines.kokoro.layout import (
    FEATURE_CHANNELS,
    MEASURED_BY,
    SPECTRUM_CHANNELS,
    STYLE_SIZE,
    Floats,
)
from engines.runtimes.graphs import cut
from engines.runtimes.net import Shape

FEATURES = "/decoder/decoder/decode.3/Div_4_output_0"
SOURCE = GENERATOR + "Concat_3_output_0"
PITCH = "/decoder/decoder/Unsqueeze_output_0"
_ENERGY = "/decoder/decoder/Unsqueeze_1_output_0"
_STYLE: dict[str, tuple[str, Shape]] = {"style": ("style", (1, STYLE_SIZE))}
_VOCODER_INPUTS: dict[str, tuple[str, Shape]] = {
    "features": (FEATURES, (1, FEATURE_CHANNELS, "frames")),
    "source": (SOURCE, (1, SPECTRUM_CHANNELS, "columns")),
    **_STYLE,
}
_SPECTRUM = {"spectrum": GENERATOR + "conv_post/Conv_output_0"}
_STATISTICS = {
    **{f"mean/{norm}": f"{GENERATOR}{norm}/ReduceMean_output_0" for norm in MEASURED_BY.values()},
    **{f"deviation/{norm}": f"{GENERATOR}{norm}/Sqrt_output_0" for norm in MEASURED_BY.values()},
}


class PublishedGraph:
    def __init__(self, path: Path) -> None:
        self.model = onnx.load(path)
        self._nodes = {node.output[0]: node for node in self.model.graph.node}
        self._constants = {tensor.name: tensor for tensor in self.model.graph.initializer}

    def text_stage(self) -> onnx.ModelProto:
        """Cut out the graph that gives each token two encodings and an unrounded duration."""
        return cut(
            self.model,
            {"tokens": ("input_ids", (1, "tokens")), **_STYLE},
            {
                "text": "/encoder/text_encoder/Transpose_2_output_0",
                "context": "/encoder/Transpose_output_0",
                "durations": "/encoder/predictor/ReduceSum_output_0",
            },
        )

    def prosody_stage(self) -> onnx.ModelProto:
        return cut(
            self.model,
            {"context": ("/encoder/MatMul_output_0", (1, 640, "steps")), **_STYLE},
            {"pitch": PITCH, "energy": _ENERGY},
        )

    def decoder_stage(self) -> onnx.ModelProto:
        return cut(
            self.model,
            {
                "text": ("/encoder/MatMul_1_output_0", (1, 512, "steps")),
                "pitch": (PITCH, (1, 1, "frames")),
                "energy": (_ENERGY, (1, 1, "frames")),
                **_STYLE,
            },
            {"features": FEATURES},
        )

    def whole_vocoder(self) -> onnx.ModelProto:
        """Cut out the vocoder, with the statistics that its norms measure as extra outputs."""
        return cut(self.model, _VOCODER_INPUTS, {**_SPECTRUM, **_STATISTICS})

    def one_shot_vocoder(self) -> onnx.ModelProto:
        """Cut out the vocoder with its statistics as inputs, as the reference for streaming."""
        statistics = {name: (tensor, (1, name, 1)) for name, tensor in _STATISTICS.items()}
        return cut(self.model, {**_VOCODER_INPUTS, **statistics}, _SPECTRUM)

    def constants(self, node: str, *shapes: Sequence[int]) -> list[Floats]:
        """Return a node's constant inputs, or one constant by name. This implements `Weights`."""
        names = self._nodes[f"{node}_output_0"].input if node.startswith("/") else [node]
        found = [self._constant(name) for name in names if name in self._constants][: len(shapes)]
        if [array.shape for array in found] != [tuple(shape) for shape in shapes]:
            raise EngineError(f"The model is not Kokoro v1.0: its {node} has other weights.")
        return found

    def layer(self, name: str) -> tuple[Floats, Floats]:
        """Return the weight and bias of a vocoder layer such as `ups.0/ConvTranspose`."""
        _, weight, bias = self._nodes[f"{GENERATOR}{name}_output_0"].input
        return self._constant(weight), self._constant(bias)

    def snake_alpha(self, norm: str) -> Floats:
        return vocoder.snake_alpha(self, norm)

    def harmonic_mix(self) -> Floats:
        return vocoder.harmonic_mix(self)

    def _constant(self, name: str) -> NDArray[Any]:
        return numpy_helper.to_array(self._constants[name])
