"""Interprets an ONNX graph node by node with PyTorch.

Calibration uses it, for gradients and to run on a GPU. It supports only the operators of Kokoro's
decoder and vocoder, in the forms that they use.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch.nn import functional

from engines.runtimes import Session, Tensors


def _slice(x: Any, starts: Any, stops: Any, axes: Any, _steps: Any = None) -> Any:
    return x[(slice(None),) * axes[0] + (slice(starts[0], stops[0]),)]


def _conv(x: Any, weight: Any, bias: Any = None, **a: Any) -> Any:
    return functional.conv1d(x, weight, bias, a["strides"], a["pads"][0], a["dilations"])


def _conv_transpose(x: Any, weight: Any, bias: Any, **a: Any) -> Any:
    return functional.conv_transpose1d(
        x, weight, bias, a["strides"], a["pads"][0], a.get("output_padding", 0), a["group"]
    )


_OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": torch.add,
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Conv": _conv,
    "ConvTranspose": _conv_transpose,
    "Div": torch.div,
    "Gemm": lambda x, weight, bias, **_: functional.linear(x, weight, bias),
    "LeakyRelu": lambda x, alpha: functional.leaky_relu(x, alpha),
    "Mul": torch.mul,
    "Pad": lambda x, pads, mode: functional.pad(x, (pads[2], pads[5]), mode.decode()),
    "Pow": torch.pow,
    "ReduceMean": lambda x, axes, keepdims: x.mean(axes, keepdim=bool(keepdims)),
    "Resize": lambda x, _roi, scales, **_: x.repeat_interleave(int(scales[2]), dim=2),
    "Sin": torch.sin,
    "Slice": _slice,
    "Sqrt": torch.sqrt,
    "Sub": torch.sub,
    "Unsqueeze": lambda x, axes: x.unsqueeze(axes[0]),
}


class TorchGraph:
    def __init__(self, path: Path, device: str) -> None:
        graph = onnx.load(path).graph
        self._outputs = [output.name for output in graph.output]
        self._constants: dict[str, Any] = {"": None}
        for tensor in graph.initializer:
            array = numpy_helper.to_array(tensor)
            is_argument = array.dtype.kind == "i" or array.ndim == 0
            value = array.tolist() if is_argument else torch.tensor(array, device=device)
            self._constants[tensor.name] = value

        last_use = {name: i for i, node in enumerate(graph.node) for name in node.input}
        self._program = [
            (
                _OPERATORS[node.op_type],
                list(node.input),
                {a.name: helper.get_attribute_value(a) for a in node.attribute},
                node.output[0],
                {x for x in node.input if last_use[x] == i and x not in self._outputs},
            )
            for i, node in enumerate(graph.node)
        ]

    def __call__(self, inputs: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        values = {**self._constants, **inputs}
        for operator, operands, attributes, result, spent in self._program:
            values[result] = operator(*(values[name] for name in operands), **attributes)
            for name in spent:
                del values[name]
        return {name: values[name] for name in self._outputs}


class Torch:
    name = "torch"
    precision = "fp32"

    def __init__(self, device: str) -> None:
        self.device = device
        # cuDNN plans afresh for every new length, which takes longer than the convolution.
        torch.backends.cudnn.enabled = False

    def load(self, graph: Path) -> Session:
        module = TorchGraph(graph, self.device)

        def run(inputs: Tensors) -> Tensors:
            tensors = {name: torch.tensor(x, device=self.device) for name, x in inputs.items()}
            with torch.inference_mode():
                outputs = module(tensors)
            return {name: tensor.cpu().numpy() for name, tensor in outputs.items()}

        return run
