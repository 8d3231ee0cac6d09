"""Runs a Piper voice as three graphs: a front per sentence, and a flow and a decoder per window."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper

from engines.contract import EngineError, Samples
from engines.piper.description import Description
from engines.piper.phonemes import Phonemizer
from engines.runtimes import Runtime, Tensors
from engines.runtimes.graphs import cut
from engines.runtimes.net import Shape

_FLOW_FRAMES, _DECODER_FRAMES = 32, 14
"""The context that the flow and the decoder need on each side for a window to match the whole."""
_WINDOW_FRAMES = (24, 256)
_NOISE_SHAPE = (1, 256, 1021)
"""The noise table has enough channels for any voice, and repeats after about 12 s."""


@dataclass(frozen=True)
class Phrase:
    prior: Samples
    durations: list[int]
    """How many frames each phoneme id lasts."""
    speaker: Tensors

    @property
    def frames(self) -> int:
        return int(self.prior.shape[2])


class Model:
    def __init__(self, graph: Path, description: Description, runtime: Runtime) -> None:
        self.description = description
        self.phonemizer = Phonemizer(description)
        try:
            graphs = split_graph(onnx.load(graph))
        except (DecodeError, EngineError) as error:
            raise EngineError(f"Cannot use {graph}. {error}") from None
        self._has_speakers = any(value.name == "sid" for value in graphs["front"].graph.input)
        with tempfile.TemporaryDirectory() as scratch:
            paths = [Path(scratch, f"{name}.onnx") for name in graphs]
            for part, path in zip(graphs.values(), paths, strict=True):
                onnx.save(part, path)
            self._front, self._flow, self._decoder = map(runtime.load, paths)
        self._frame_s = 1.0
        """The seconds that decoding one frame took in the latest window."""

    def plan(
        self, ids: Sequence[int], speaker_id: int, speed: float, fixed: Sequence[int] | None = None
    ) -> Phrase:
        own = self.description
        speaker = {"sid": np.array([speaker_id])} if self._has_speakers else {}
        inputs = {
            "input": np.array([ids]),
            "input_lengths": np.array([len(ids)]),
            "scales": np.array([own.noise_scale, own.length_scale / speed, own.noise_w], "f4"),
            "fixed": np.array([[fixed or [-1] * len(ids)]], np.float32),
        }
        outputs = self._front(inputs | speaker)
        return Phrase(outputs["prior"], outputs["durations"][0, 0].astype(int).tolist(), speaker)

    def decode(self, phrase: Phrase, start_frame: int, budget_s: float) -> Samples:
        """Decode as large a window from `start_frame` as the time budget allows."""
        frames = int(np.clip(budget_s / self._frame_s - 2 * _DECODER_FRAMES, *_WINDOW_FRAMES))
        began = time.perf_counter()
        prior, start = _around(phrase.prior, start_frame, frames, _FLOW_FRAMES + _DECODER_FRAMES)
        inputs = {"prior": prior, "mask": np.ones_like(prior[:, :1]), **phrase.speaker}
        latent, start = _around(self._flow(inputs)["latent"], start, frames, _DECODER_FRAMES)
        audio = self._decoder({"latent": latent, **phrase.speaker})["audio"].ravel()
        self._frame_s = (time.perf_counter() - began) / latent.shape[2]
        hop = self.description.hop_length
        return audio[start * hop :][: frames * hop]


def _around(whole: Samples, start: int, frames: int, context: int) -> tuple[Samples, int]:
    """Return a window with its context on both sides, and the window's offset in that."""
    first = max(start - context, 0)
    return whole[:, :, first : start + frames + context], start - first


def split_graph(model: onnx.ModelProto) -> dict[str, onnx.ModelProto]:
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
