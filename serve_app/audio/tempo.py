"""Changes the speed of a stream and keeps its pitch, for an engine that has only one speed."""

import math
from fractions import Fraction

import av
import av.filter
import numpy as np

from engines.contract import Samples

_SLOWEST_STAGE = 0.5


class Stretcher:
    def __init__(self, sample_rate: int, speed: float) -> None:
        self._rate, self._position = sample_rate, 0
        self._graph = graph = av.filter.Graph()
        graph.threads = 1
        # Beyond a factor of two, one filter would skip samples rather than blend them.
        stages = max(math.ceil(abs(math.log(speed, _SLOWEST_STAGE))), 1)
        graph.link_nodes(
            graph.add_abuffer(
                sample_rate=sample_rate,
                format="flt",
                layout="mono",
                time_base=Fraction(1, sample_rate),
            ),
            *(graph.add("atempo", f"{speed ** (1 / stages):f}") for _ in range(stages)),
            graph.add("abuffersink"),
        ).configure()

    def push(self, samples: Samples) -> Samples:
        if len(samples):
            frame = av.AudioFrame.from_ndarray(np.array([samples], np.float32), "flt", "mono")
            frame.sample_rate, frame.pts = self._rate, self._position
            self._position += len(samples)
            self._graph.push(frame)
        return self._ready()

    def flush(self) -> Samples:
        self._graph.push(None)
        return self._ready()

    def _ready(self) -> Samples:
        pieces = [np.zeros(0, np.float32)]
        while True:
            try:
                frame = self._graph.pull()
            except (av.BlockingIOError, av.EOFError):
                return np.concatenate(pieces)
            pieces.append(frame.to_ndarray()[0])
