"""Making ONNX graphs: from nothing, or from a part of another."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

Shape = Sequence[int | str]

_OPSET = 20
_IR_VERSION = 9


class GraphBuilder:
    """Tensors are their names. Any other operand becomes a constant."""

    def __init__(self) -> None:
        self._graph = onnx.GraphProto(name="onset")

    def input(self, name: str, shape: Shape) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        return name

    def output(self, name: str, tensor: str) -> None:
        self._graph.node.append(helper.make_node("Identity", [tensor], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))

    def op(self, kind: str, *operands: str | ArrayLike, **attributes: Any) -> str:
        name = f"{kind}_{len(self._graph.node)}"
        inputs = [x if isinstance(x, str) else self._constant(x) for x in operands]
        self._graph.node.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def slice(self, tensor: str, axis: int, start: int, stop: int | None) -> str:
        return self.op("Slice", tensor, [start], [2**31 - 1 if stop is None else stop], [axis])

    def interleave(self, phases: str, channels: int) -> str:
        """From 1 × (n × channels) × 1 × time to 1 × channels × 1 × (n × time)."""
        by_step = self.op("Transpose", phases, perm=(0, 2, 3, 1))
        steps = self.op("Reshape", by_step, (0, 1, -1, channels))
        return self.op("Transpose", steps, perm=(0, 3, 1, 2))

    def model(self) -> onnx.ModelProto:
        return _model(self._graph)

    def _constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name


def cut(
    model: onnx.ModelProto, inputs: Mapping[str, tuple[str, Shape]], outputs: Mapping[str, str]
) -> onnx.ModelProto:
    """The part of `model` that computes `outputs` from `inputs`.

    Both are keyed by the name that the tensor gets in the new graph.
    """
    given = {tensor for tensor, _ in inputs.values()}
    renamed = {tensor: name for name, (tensor, _) in inputs.items()}
    renamed |= {tensor: name for name, tensor in outputs.items()}

    needed = set(outputs.values())
    nodes = []
    for node in reversed(model.graph.node):
        if needed.intersection(node.output) - given:
            needed.update(node.input)
            nodes.append(node)

    graph = onnx.GraphProto(name="onset", node=reversed(nodes))
    graph.initializer.extend(x for x in model.graph.initializer if x.name in needed)
    for node in graph.node:
        node.input[:] = [renamed.get(tensor, tensor) for tensor in node.input]
        node.output[:] = [renamed.get(tensor, tensor) for tensor in node.output]

    types = {x.name: x.type.tensor_type.elem_type for x in model.graph.input}
    for name, (tensor, shape) in inputs.items():
        kind = types.get(tensor, onnx.TensorProto.FLOAT)
        graph.input.append(helper.make_tensor_value_info(name, kind, shape))
    for name in outputs:
        graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))
    return _model(graph)


def _model(graph: onnx.GraphProto) -> onnx.ModelProto:
    opsets = [helper.make_opsetid("", _OPSET)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
