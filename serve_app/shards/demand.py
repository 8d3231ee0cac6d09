"""The test of whether a replica can meet the deadlines of a set of listeners."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Stream(NamedTuple):
    """A listener needs nothing until its slack has run out, and then its RTF until its end."""

    slack_s: float
    audio_s: float
    rtf: float


class Demand:
    """The work that will have fallen due by each time from now.

    Earliest-deadline-first meets every deadline exactly if that work always fits in that time. So a
    stream that is far ahead leaves room for a short one.
    """

    def __init__(self, streams: Sequence[Stream]) -> None:
        self._streams, self._rtf = streams, sum(stream.rtf for stream in streams)

    def fits(self, share: float, *newcomers: Stream) -> bool:
        """Whether `share` of the time meets every deadline, with these streams added."""
        # One stream is always admitted, however slow the engine is.
        is_alone = len(self._streams) + len(newcomers) < 2
        if is_alone or self._rtf + sum(stream.rtf for stream in newcomers) <= share:
            return True
        corners_s, due_s = self._curve
        at_s = np.append(corners_s, [(one.slack_s, one.slack_s + one.audio_s) for one in newcomers])
        due_s = np.interp(at_s, corners_s, due_s)
        for slack_s, audio_s, rtf in newcomers:
            due_s += rtf * np.minimum(np.maximum(at_s - slack_s, 0), audio_s)
        return bool((due_s <= share * at_s).all())

    @cached_property
    def _curve(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The times at which a stream's need starts or ends, and the work that is due by each."""
        slack_s, audio_s, rtf = np.array([Stream(0, 0, 0), *self._streams], float).T
        order = (at_s := np.concatenate([slack_s, slack_s + audio_s])).argsort()
        rates = np.concatenate([rtf, -rtf])[order].cumsum()
        return at_s[order], np.append(0, (rates[:-1] * np.diff(at_s[order])).cumsum())
