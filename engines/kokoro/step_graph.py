"""Builds the vocoder's step as ONNX graphs. `architecture.vocoder` lists its inputs and outputs."""

from collections.abc import Callable

import onnx

from engines.kokoro.architecture import vocoder
from engines.kokoro.architecture.weights import Weights
from engines.kokoro.ranges import load_ranges
from engines.runtimes.int8_net import Int8Net
from engines.runtimes.onnx_net import HalfNet, OnnxNet, WinogradNet

_NETS: dict[str, Callable[[], OnnxNet]] = {
    "fp32": WinogradNet,
    "bf16": OnnxNet,
    "fp16": HalfNet,
    "int8": lambda: Int8Net(load_ranges()),
}


def last_layer(published: Weights) -> onnx.ModelProto:
    net = OnnxNet()
    vocoder.last_layer(net, published)
    return net.model()


class StepGraph:
    def __init__(self, published: Weights, window_frames: int, precision: str) -> None:
        net = _NETS[precision]()
        self.state_shapes = vocoder.Step(net, published, window_frames).state_shapes
        self.model: onnx.ModelProto = net.model()
