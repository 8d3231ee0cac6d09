"""Implements `engines.kokoro.signals.source_spectrum` as native kernels."""

import numpy as np

from engines.kokoro import signals
from engines.kokoro.layout import (
    COLUMNS_PER_FRAME,
    FFT_SIZE,
    SAMPLE_RATE,
    SAMPLES_PER_COLUMN,
    SAMPLES_PER_FRAME,
    SPECTRUM_CHANNELS,
    Floats,
)
from engines.runtimes.native import functions
from engines.runtimes.native.buffers import Buffer
from engines.runtimes.native.builder import Builder, Float, Int, Matrix, Value
from engines.runtimes.native.formats import FLOAT, LANES
from engines.runtimes.native.program import Program

SOURCE_WIDTH = 2 * LANES
"""The width of a source row, which holds the spectrum's channels and then zeros."""

_BINS = SPECTRUM_CHANNELS // 2
_HARMONICS = 9
_HALF_FRAME = SAMPLES_PER_FRAME // 2
_NOISE = Buffer.of(np.resize(signals.NOISE, len(signals.NOISE) + LANES))


def _analysis() -> Buffer:
    """Return the DFT matrix: for each sample of a window, a real and an imaginary vector."""
    real, imaginary = np.split(signals.ANALYSIS.copy(), 2)
    # These two are zero but for rounding, whose sign would flip a phase between -π and π.
    imaginary[[0, -1]] = 0
    return Buffer.padded(np.stack([real.T, imaginary.T], axis=1))


_ANALYSIS = _analysis()


def add_source_spectrum(program: Program, pitch_hz: Floats, harmonic_mix: Floats) -> Floats:
    """Add the operations, and return the array that they will fill: columns × `SOURCE_WIDTH`."""
    frames, weights = len(pitch_hz), harmonic_mix[:-1]
    # The phase is linear between frame centres, so each half of a frame has its own slope.
    steps = pitch_hz.astype(np.float64) * (SAMPLES_PER_FRAME / SAMPLE_RATE)
    slopes = np.concatenate([[0], steps[1:].repeat(2), [0]]) / SAMPLES_PER_FRAME
    offsets = np.tile([0.5 - _HALF_FRAME, 0.5], frames)
    phases = (np.cumsum(steps).repeat(2) + slopes * offsets) % 1
    voiced = (pitch_hz > signals.VOICED_HZ).repeat(2)
    noise = np.where(voiced, signals.VOICED_NOISE_LEVEL, signals.UNVOICED_NOISE_LEVEL)
    levels = (voiced * signals.SINE_LEVEL, noise * np.sqrt(np.sum(weights**2)))
    halves = Buffer.of(np.stack([phases, slopes, *levels], axis=1, dtype=np.float32))

    samples, columns = frames * SAMPLES_PER_FRAME, frames * COLUMNS_PER_FRAME + 1
    signal, spectrum = Buffer.temporary(1, samples), Buffer.result(columns, SOURCE_WIDTH)
    mix = (Buffer.padded(weights), float(harmonic_mix[-1]))
    program.add_by_rows(
        _excite, halves.rows, _HALF_FRAME, signal, halves, halves.rows, _NOISE, *mix
    )
    program.add_by_rows(
        _analyse, columns, SOURCE_WIDTH, spectrum, columns, signal, samples, _ANALYSIS
    )
    return spectrum.array


def _excite(
    b: Builder,
    task: Value,
    halves_per_task: Int,
    signal: Matrix,
    halves: Matrix,
    count: Int,
    noise: Matrix,
    weights: Matrix,
    bias: Float,
) -> None:
    for half in b.share(task, halves_per_task, count):
        phase, slope, tone_level, noise_level = (halves.load(half, i, FLOAT) for i in range(4))
        for place in b.range(0, _HALF_FRAME, LANES):
            # The last vector overlaps the one before it.
            first = place.min(_HALF_FRAME - LANES)
            turns = (b.lane_numbers() + first.to_float()) * slope + phase
            turns -= turns.intrinsic("roundeven")
            tone = b.zeros()
            for i in range(_HARMONICS):
                tone = functions.sine_of_turns(turns * (i + 1)) * weights.load(0, i, FLOAT) + tone
            sample = half * _HALF_FRAME + first
            mixed = tone * tone_level + noise[0, sample % len(signals.NOISE)] * noise_level
            signal[0, sample] = functions.tanh(mixed + bias)


def _analyse(
    b: Builder,
    task: Value,
    columns_per_task: Int,
    spectrum: Matrix,
    columns: Int,
    signal: Matrix,
    samples: Int,
    analysis: Matrix,
) -> None:
    for column in b.share(task, columns_per_task, columns):
        real, imaginary = b.zeros(), b.zeros()
        for i in range(FFT_SIZE):
            # The signal is reflected at both ends.
            place = column * SAMPLES_PER_COLUMN + (i - FFT_SIZE // 2)
            place = place.max(place * -1).min((samples - 1) * 2 - place)
            sample = signal.load(0, place, FLOAT)
            real = analysis[2 * i, 0] * sample + real
            imaginary = analysis[2 * i + 1, 0] * sample + imaginary
        spectrum[column, LANES] = b.zeros()
        spectrum[column, 0] = (real * real + imaginary * imaginary).intrinsic("sqrt")
        spectrum[column, _BINS] = functions.arctan2(imaginary, real)
