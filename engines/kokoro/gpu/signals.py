"""Implements `engines.kokoro.signals` for padded batches, in fp32, with time before channels."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from engines.kokoro import signals
from engines.kokoro.layout import (
    FFT_SIZE,
    SAMPLE_RATE,
    SAMPLES_PER_COLUMN,
    SAMPLES_PER_FRAME,
    Floats,
)


def mask_of(lengths: Tensor, size: int) -> Tensor:
    """Make a batch × size × 1 mask from batch × 1 lengths. An all-padding row gets length 1."""
    return (torch.arange(size, device=lengths.device) < lengths.clamp(min=1)).float()[..., None]


class Source:
    def __init__(self, harmonic_mix: Floats, device: torch.device) -> None:
        *self._weights, self._bias = harmonic_mix.tolist()
        noise = signals.NOISE * np.sqrt(np.sum(harmonic_mix[:-1] ** 2))
        self._noise = torch.tensor(noise, device=device)
        self._analysis = torch.tensor(signals.ANALYSIS, device=device)

    def __call__(self, pitch_hz: Tensor, frames: Tensor) -> Tensor:
        """Return the source, batch × (60 × frames + 1) × 22. Pitch must be 0 beyond `frames`."""
        turns = pitch_hz.double().cumsum(1)[:, None] * (SAMPLES_PER_FRAME / SAMPLE_RATE)
        turns = functional.interpolate(turns, scale_factor=SAMPLES_PER_FRAME, mode="linear")[:, 0]
        angle = (2 * math.pi * (turns - turns.floor())).float()
        tone = sum(weight * (k * angle).sin() for k, weight in enumerate(self._weights, 1))

        samples, device = angle.shape[1], angle.device
        noise = self._noise[torch.arange(samples, device=device) % len(self._noise)]
        voiced = (pitch_hz > signals.VOICED_HZ)[..., None].expand(-1, -1, SAMPLES_PER_FRAME)
        mixed = torch.where(
            voiced.flatten(1),
            signals.SINE_LEVEL * tone + signals.VOICED_NOISE_LEVEL * noise,
            signals.UNVOICED_NOISE_LEVEL * noise,
        )
        # The signal is reflected at both ends, and each row has its own length.
        index = torch.arange(-FFT_SIZE // 2, samples + FFT_SIZE // 2, device=device).abs()
        index = torch.minimum(index, 2 * (frames * SAMPLES_PER_FRAME - 1) - index).clamp(min=0)
        signal = (mixed + self._bias).tanh().gather(1, index)

        windows = signal.unfold(1, FFT_SIZE, SAMPLES_PER_COLUMN)
        real, imaginary = functional.linear(windows, self._analysis).chunk(2, 2)
        imaginary = functional.pad(imaginary[..., 1:-1], (1, 1))
        return torch.cat([torch.hypot(real, imaginary), torch.atan2(imaginary, real)], 2)


class OverlapAdd:
    def __init__(self, device: torch.device) -> None:
        self._synthesis = torch.tensor(signals.SYNTHESIS, device=device)

    def __call__(self, spectrum: Tensor, inside: Tensor) -> Tensor:
        levels, phase = spectrum.chunk(2, 2)
        magnitude, phase = (levels * inside).exp() * inside, phase.sin()
        parts = torch.cat([magnitude * phase.cos(), magnitude * phase.sin()], 2)
        pieces = (parts @ self._synthesis).split(SAMPLES_PER_COLUMN, 2)
        overlap = signals.OVERLAP_COLUMNS
        shifted = [piece[:, overlap - i : -i or None] for i, piece in enumerate(pieces)]
        return torch.stack(shifted).sum(0).flatten(1)
