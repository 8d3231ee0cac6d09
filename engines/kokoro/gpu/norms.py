"""Predicts statistics for padded batches, and turns them into the vocoder's `scale` and `shift`."""

import torch
from torch import Tensor
from torch.nn import functional

from engines.kokoro.architecture.vocoder import norm_projection
from engines.kokoro.architecture.weights import Weights
from engines.kokoro.gpu.signals import mask_of
from engines.kokoro.layout import COLUMNS_PER_FRAME, TIMBRE_SIZE, Floats
from engines.kokoro.statistics import LEAST_DEVIATION, Predictor
from engines.runtimes.torch_net import moments


class Norms:
    def __init__(self, weights: Weights, predictor: Predictor, device: torch.device) -> None:
        weight, bias = (torch.tensor(x, device=device) for x in norm_projection(weights))
        self._weight, self._bias = weight.flatten(0, 1), bias.flatten()
        self._arrays = {n: torch.tensor(x, device=device) for n, x in predictor.arrays.items()}

    def __call__(
        self, features: Tensor, source: Tensor, style: Tensor, frames: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return predicted scale and shift, and plain gain and offset, as batch × 2 × channels."""
        timbre, frames = style[:, :TIMBRE_SIZE], frames.clamp(min=1)
        summary = [timbre, frames.log(), 1 / frames]
        for signal, length in (
            (functional.leaky_relu(features.float(), 0.1), frames),
            (source, frames * COLUMNS_PER_FRAME + 1),
        ):
            mean, variance = moments(signal, 1, mask_of(length, signal.shape[1]))
            summary += [mean[:, 0], (variance[:, 0].sqrt() + LEAST_DEVIATION).log()]
        mean, log_deviation = self._predict(torch.cat(summary, 1)).chunk(2, 1)

        plain = functional.linear(timbre, self._weight, self._bias).unflatten(1, (2, -1))
        scale = plain[:, 0] / log_deviation.exp()
        return torch.stack([scale, plain[:, 1] - scale * mean], 1), plain

    def _predict(self, summary: Tensor) -> Tensor:
        arrays = self._arrays
        x = (summary - arrays["input_mean"]) / arrays["input_deviation"]
        offsets = arrays["centres"] - (x @ arrays["projection"].T)[:, None]
        distance = offsets.square().sum(2).double().sqrt()
        coordinates = ((1 + distance) * (-distance).exp()) @ arrays["weights"].T.double()
        scaled = coordinates.float() @ arrays["basis"].T
        return arrays["output_mean"] + arrays["output_scale"] * scaled


def corrected(predicted: Tensor, plain: Tensor, correction: Floats) -> Tensor:
    """Return an utterance's `predicted` norms as if `correction` were added to its statistics."""
    added_mean, added_log_deviation = torch.tensor(correction, device=predicted.device).chunk(2)
    (scale, shift), offset = predicted.float(), plain[1].float()
    factor = (-added_log_deviation).exp()
    shift = offset + factor * (shift - offset - scale * added_mean)
    return torch.stack([factor * scale, shift]).to(predicted.dtype)
