"""DNSMOS, which predicts listeners' opinion of a sound from 1 to 5. Needs the `mos` extra."""

import os
from collections.abc import Iterable
from statistics import fmean

import soxr

from loadtest.player import SAMPLE_RATE, Samples

_RATE = 16_000


def opinion_scores(clips: Iterable[Samples]) -> tuple[float, float]:
    """The means by its two models: P.835's overall score, and P.808."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from speechmos import dnsmos

    scores = [dnsmos.run(soxr.resample(x, SAMPLE_RATE, _RATE).clip(-1, 1), _RATE) for x in clips]
    return fmean(s["ovrl_mos"] for s in scores), fmean(s["p808_mos"] for s in scores)
