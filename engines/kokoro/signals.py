"""Signal processing around the vocoder: pitch to its source, and its spectrum to audio."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engines.kokoro.layout import (
    FFT_SIZE,
    SAMPLE_RATE,
    SAMPLES_PER_COLUMN,
    SAMPLES_PER_FRAME,
    Floats,
)

OVERLAP_COLUMNS = FFT_SIZE // SAMPLES_PER_COLUMN - 1

_BINS = FFT_SIZE // 2 + 1
_WINDOW = np.hanning(FFT_SIZE + 1)[:-1]
_FORWARD = np.fft.rfft(np.diag(_WINDOW))
ANALYSIS = np.concatenate([_FORWARD.real, _FORWARD.imag], axis=1).T.astype(np.float32)
# The published graph does not divide by the windows' overlap, so it is 1.5 times louder than a
# textbook inverse. That is the level that Kokoro's users know.
_INVERSE = np.fft.irfft(np.concatenate([np.eye(_BINS), 1j * np.eye(_BINS)])) * _WINDOW
SYNTHESIS = _INVERSE.astype(np.float32)

VOICED_HZ = 10
SINE_LEVEL = 0.1
VOICED_NOISE_LEVEL = 0.003
UNVOICED_NOISE_LEVEL = SINE_LEVEL / 3
# RandomState, because its stream never changes between NumPy versions.
NOISE = np.random.RandomState(0).standard_normal(1 << 17).astype(np.float32)


def source_spectrum(pitch_hz: Floats, harmonic_mix: Floats) -> Floats:
    """Return the spectrum of the pitch's harmonics plus noise, as 22 × (60 × frames + 1).

    Kokoro was trained with this noise and the ONNX export leaves it out, so there the phase of
    a quiet bin is rounding error and differs between runtimes. Fixed noise makes it repeatable.
    """
    weights, bias = harmonic_mix[:-1], harmonic_mix[-1]
    frames = np.arange(len(pitch_hz))
    times = (np.arange(len(frames) * SAMPLES_PER_FRAME) + 0.5) / SAMPLES_PER_FRAME - 0.5
    turns = np.cumsum(pitch_hz, dtype=np.float64) * (SAMPLES_PER_FRAME / SAMPLE_RATE)
    turns = np.interp(times, frames, turns)
    angle = (2 * np.pi * (turns - np.floor(turns))).astype(np.float32)
    tone = sum(weight * np.sin(k * angle) for k, weight in enumerate(weights, 1))

    noise = np.resize(NOISE, len(times)) * np.sqrt(np.sum(weights**2))
    voiced = np.repeat(pitch_hz > VOICED_HZ, SAMPLES_PER_FRAME)
    mixed = np.where(
        voiced, SINE_LEVEL * tone + VOICED_NOISE_LEVEL * noise, UNVOICED_NOISE_LEVEL * noise
    )
    signal = np.pad(np.tanh(mixed + bias), FFT_SIZE // 2, mode="reflect")

    windows = sliding_window_view(signal, FFT_SIZE)[::SAMPLES_PER_COLUMN]
    real, imaginary = np.split(multiply(ANALYSIS, np.ascontiguousarray(windows.T)), 2)
    # These two are zero but for rounding, whose sign would flip a phase between -π and π.
    imaginary[[0, -1]] = 0
    return np.concatenate([np.sqrt(real**2 + imaginary**2), np.arctan2(imaginary, real)])


def overlap_add(spectrum: Floats, columns: Floats | float = 1.0) -> Floats:
    """Return the samples that `spectrum` fully determines: 5 for each column after the first 3.

    `columns` is 1 for a column inside the utterance and 0 for one outside. Output sample 0 lies
    one column after the centre of column 0.
    """
    magnitude, phase = np.exp(spectrum[:_BINS] * columns) * columns, np.sin(spectrum[_BINS:])
    parts = np.concatenate([magnitude * np.cos(phase), magnitude * np.sin(phase)])
    pieces = multiply(SYNTHESIS.T, parts).reshape(OVERLAP_COLUMNS + 1, SAMPLES_PER_COLUMN, -1)
    count = spectrum.shape[1] - OVERLAP_COLUMNS
    shifted = [piece[:, OVERLAP_COLUMNS - i :][:, :count] for i, piece in enumerate(pieces)]
    samples: Floats = np.sum(shifted, axis=0).T.ravel()
    return samples


def to_audio(spectrum: Floats) -> Floats:
    """Convert a whole utterance's spectrum to samples."""
    edges = (1, 1)
    inside = np.pad(np.ones(spectrum.shape[1], np.float32), edges)
    return overlap_add(np.pad(spectrum, ((0, 0), edges)), inside)


def multiply(left: Floats, right: Floats) -> Floats:
    """Multiply matrices without BLAS, whose idle threads would spin on the model's cores."""
    product: Floats = np.einsum("ij,j...->i...", left, right)
    return product
