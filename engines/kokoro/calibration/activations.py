"""Records each layer's input on real speech, from which the int8 ranges are set."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch

from engines.kokoro.architecture import front, vocoder
from engines.kokoro.architecture.weights import Weights
from engines.kokoro.front import Front
from engines.kokoro.layout import Floats
from engines.kokoro.ranges import runs_in_int8
from engines.kokoro.statistics import Predictor
from engines.kokoro.vocoder import Vocoder
from engines.runtimes.int8_net import Range
from engines.runtimes.net import Layer
from engines.runtimes.torch_net import TorchNet

ActivationStats = dict[str, Floats]
"""For each layer, three rows: each input channel's minimum, maximum and mean."""

_WINDOW_FRAMES = 32
_LEAST_MARGIN = 1e-6


class ActivationObserver:
    def __init__(self, weights: Weights, predictor: Predictor, device: str) -> None:
        self._device, self._predictor = device, predictor
        self._inputs: dict[str, list[torch.Tensor]] = defaultdict(list)
        stages = (front.text_stage, front.prosody_stage, front.decoder_stage, vocoder.last_layer)
        text, prosody, decoder, last_layer, step = (self._net() for _ in range(5))
        for stage, net in zip(stages, (text, prosody, decoder, last_layer), strict=True):
            stage(net, weights)
        shapes = vocoder.Step(step, weights, _WINDOW_FRAMES).state_shapes
        self._front = Front(text.run, prosody.run, decoder.run, vocoder.harmonic_mix(weights))
        self._vocoder = Vocoder(
            {_WINDOW_FRAMES: step.run}, last_layer.run, shapes, *vocoder.norm_projection(weights)
        )

    def __call__(self, tokens: Sequence[int], style: Floats, speed: float) -> ActivationStats:
        self._inputs.clear()
        encoding = self._front.encode(tokens, style, speed)
        prosody = self._front.predict_prosody(encoding)
        decoding = self._front.decode(encoding, prosody)
        audible = decoding.between(*prosody.audible_frames())
        stream = self._vocoder.open(audible, self._predictor(decoding))
        while stream.frames_left:
            stream.advance(math.inf)
        return {name: _describe(torch.cat(rows)) for name, rows in self._inputs.items()}

    def _net(self) -> TorchNet:
        net = TorchNet(self._device)
        net.observer = self._record
        return net

    def _record(self, layer: Layer, x: torch.Tensor) -> None:
        rows = x.flatten(0, -2)
        # Steps outside the utterance are all zero.
        self._inputs[layer.name].append(rows[rows.any(1)])


def _describe(rows: torch.Tensor) -> Floats:
    described: Floats = torch.stack([rows.amin(0), rows.amax(0), rows.mean(0)]).cpu().numpy()
    return described


def ranges_of(utterances: Sequence[ActivationStats]) -> dict[str, Range]:
    """Return the full observed ranges. Clipping rare values loses more than finer steps gain."""
    ranges = {}
    for layer in utterances[0]:
        seen = np.stack([activation_stats[layer] for activation_stats in utterances], axis=1)
        if runs_in_int8(layer, seen.shape[-1]):
            low, high = seen[0].min(0) - _LEAST_MARGIN, seen[1].max(0) + _LEAST_MARGIN
            ranges[layer] = Range(low, high, seen[2].mean(0))
    return ranges
