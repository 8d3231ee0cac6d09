"""Measures how different two renderings of one utterance sound."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engines.kokoro.layout import SAMPLE_RATE, Floats

_FFT_SIZE = 1024
_HOP = 256
_BANDS = 80
_RANGE_DB = 60
_AUDIBLE_DB = 40


def log_mel(samples: Floats) -> Floats:
    """Return the log-mel spectrogram in dB, as frames × bands."""
    frames = sliding_window_view(np.pad(samples, _FFT_SIZE // 2), _FFT_SIZE)[::_HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(_FFT_SIZE))) ** 2
    edges_hz = 700 * np.expm1(np.linspace(0, np.log1p(SAMPLE_RATE / 2 / 700), _BANDS + 2))
    bins_hz = np.fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE)
    filters = [np.interp(bins_hz, edges_hz[i : i + 3], [0, 1, 0]) for i in range(_BANDS)]
    levels: Floats = 10 * np.log10(power @ np.transpose(filters) + 1e-20)
    return levels


def log_mel_distance_db(reference: Floats, other: Floats) -> float:
    """Return the mean absolute difference over audible frames, to 60 dB below the reference's peak.

    A frame is audible if its loudest band is within 40 dB of that peak.
    """
    expected, actual = log_mel(reference), log_mel(other)
    floor = expected.max() - _RANGE_DB
    audible = expected.max(axis=1) > expected.max() - _AUDIBLE_DB
    return float(np.abs(np.maximum(expected, floor) - np.maximum(actual, floor))[audible].mean())
