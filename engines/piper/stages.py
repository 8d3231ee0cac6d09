"""Cuts a Piper graph into a front, run per sentence, and a flow and a decoder, run per window."""

from collections.abc import Iterator

import numpy as np
import onnx
from onnx import helper, numpy_helper

from engines.contract import EngineError
from engines.runtimes.graphs import Shape, cut

_NOISE_SHAPE = (1, 256, 1021)
"""The noise table has enough channels for any voice, and repeats after about 12 s."""


def split(model: onnx.ModelProto) -> dict[str, onnx.ModelProto]:
    """Return the three subgraphs. Old voices name no nodes, so types and weights identify them."""
    nodes = model.graph.node
    try:
        (latent,) = (node.input[0] for node in nodes if "dec.conv_pre.weight" in node.input)
        ((_, mask),) = (node.input for node in nodes if latent in node.output)
        (durations,) = (node.output[0] for node in nodes if node.op_type == "Ceil")
        *_, sampling = (node for node in nodes if node.op_type == "RandomNormalLike")
        while sampling.op_type != "Add":
            (sampling,) = (node for node in nodes if sampling.output[0] in node.input)
    except ValueError:
        raise EngineError("The model is not a Piper voice.") from None
    prior = sampling.output[0]
    rewritten = [new for node in nodes for new in _repeatable(node)]
    del nodes[:]
    nodes.extend(rewritten)
    noise = np.random.default_rng(0).standard_normal(_NOISE_SHAPE, np.float32)
    model.graph.initializer.append(numpy_helper.from_array(noise, "noise"))

    names = {value.name for value in model.graph.input}
    speaker: dict[str, tuple[str, Shape]] = {"sid": ("sid", (1,))} if "sid" in names else {}
    text: dict[str, tuple[str, Shape]] = {
        "input": ("input", (1, "ids")),
        "input_lengths": ("input_lengths", (1,)),
        "scales": ("scales", (3,)),
        "fixed": ("fixed", (1, 1, "ids")),
    }
    frames: Shape = (1, "channels", "frames")
    flow = {"prior": (prior, frames), "mask": (mask, (1, 1, "frames"))}
    audio = model.graph.output[0].name
    return {
        "front": cut(model, text | speaker, {"prior": prior, "durations": durations}),
        "flow": cut(model, flow | speaker, {"latent": latent}),
        "decoder": cut(model, {"latent": (latent, frames)} | speaker, {"audio": audio}),
    }


def _repeatable(node: onnx.NodeProto) -> Iterator[onnx.NodeProto]:
    """Make a node repeatable: noise comes from a table, and durations from `fixed` unless < 0."""
    result = node.output[0]
    made: list[onnx.NodeProto] = []

    def op(kind: str, *inputs: str, **attributes: object) -> str:
        made.append(helper.make_node(kind, inputs, [f"{result}/{len(made)}"], **attributes))  # type: ignore[arg-type]
        return str(made[-1].output[0])

    def whole(value: int) -> str:
        return op("Constant", value_int=value)

    if node.op_type == "RandomNormalLike":
        noise, shape = "noise", op("Shape", node.input[0])
        for axis in (1, 2):
            places = op("Range", whole(0), op("Gather", shape, whole(axis)), whole(1))
            noise = op("Gather", noise, op("Mod", places, whole(_NOISE_SHAPE[axis])), axis=axis)
    elif node.op_type == "Ceil":
        is_free = op("Less", "fixed", op("Constant", value_float=0.0))
        op("Where", is_free, op("Ceil", node.input[0]), "fixed")
    else:
        made.append(node)
    made[-1].output[0] = result
    yield from made
