"""Builds ONNX graphs, from scratch or by cutting a part out of another graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

from engines.runtimes.net import Shape

_OPSET = 20
_IR_VERSION = 9


class GraphBuilder:
    """Builds an ONNX graph. A string operand names a tensor, and any other becomes a constant."""

    def __init__(self, floats: DTypeLike = np.float32) -> None:
        self._graph = onnx.GraphProto(name="onset")
        self._floats = np.dtype(floats)
        self._float_type = helper.np_dtype_to_tensor_dtype(self._floats)

    def input(self, name: str, shape: Shape, *, integer: bool = False) -> str:
        kind = onnx.TensorProto.INT64 if integer else self._float_type
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, tensor: str) -> None:
        self._graph.node.append(helper.make_node("Identity", [tensor], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, self._float_type, None))

    def op(self, kind: str, *operands: str | ArrayLike, **attributes: Any) -> str:
        name = f"{kind}_{len(self._graph.node)}"
        inputs = [x if isinstance(x, str) else self.constant(x) for x in operands]
        self._graph.node.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def several(self, kind: str, *operands: str, results: int) -> list[str]:
        """Add an operator that has several outputs, and return their names."""
        names = [self.op(kind, *operands)]
        names += [f"{names[0]}_{i}" for i in range(1, results)]
        self._graph.node[-1].output[:] = names
        return names

    def slice(self, tensor: str, axis: int, start: int, stop: int | None) -> str:
        return self.op("Slice", tensor, [start], [2**31 - 1 if stop is None else stop], [axis])

    def interleave(self, phases: str, channels: int) -> str:
        """Interleave n phases: 1 × (n × channels) × 1 × time to 1 × channels × 1 × (n × time)."""
        by_step = self.op("Transpose", phases, perm=(0, 2, 3, 1))
        steps = self.op("Reshape", by_step, (0, 1, -1, channels))
        return self.op("Transpose", steps, perm=(0, 3, 1, 2))

    def model(self) -> onnx.ModelProto:
        domains = sorted({""} | {node.domain for node in self._graph.node})
        opsets = [helper.make_opsetid(domain, 1 if domain else _OPSET) for domain in domains]
        return helper.make_model(self._graph, opset_imports=opsets, ir_version=_IR_VERSION)

    def constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        if array.itemsize > 1:
            array = array.astype(self._floats if array.dtype.kind == "f" else np.int64)
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name


def cut(
    model: onnx.ModelProto, inputs: Mapping[str, tuple[str, Shape]], outputs: Mapping[str, str]
) -> onnx.ModelProto:
    """Return the part of `model` that computes `outputs` from `inputs`.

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
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=_IR_VERSION)
