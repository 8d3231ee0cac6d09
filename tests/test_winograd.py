import numpy as np
import onnx
import pytest

from engines.runtimes import winograd
from engines.runtimes.graphs import GraphBuilder
from engines.runtimes.onnxruntime import OnnxRuntime


@pytest.mark.parametrize("dilation", [1, 3, 5])
@pytest.mark.parametrize("taps", [3, 7, 8, 11])
def test_the_result_is_that_of_a_plain_convolution(tmp_path, taps, dilation):
    rng, length = np.random.default_rng(0), 12
    weight, bias = rng.standard_normal((3, 5, taps), "f4"), rng.standard_normal(3, "f4")
    x = rng.standard_normal((1, 5, 1, length + (taps - 1) * dilation), "f4")
    graph = GraphBuilder()
    graph.input("x", x.shape)
    graph.output("fast", winograd.convolve(graph, "x", weight, bias, dilation, length))
    graph.output("plain", graph.op("Conv", "x", weight[:, :, None], bias, dilations=(1, dilation)))
    onnx.save(graph.model(), tmp_path / "both.onnx")

    outputs = OnnxRuntime().load(tmp_path / "both.onnx")({"x": x})
    np.testing.assert_allclose(outputs["fast"], outputs["plain"], atol=1e-4)
