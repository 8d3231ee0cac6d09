"""Catches work that grows faster than its input, on a machine of any speed."""

import gc
import time

_FACTOR = 4
_MOST_RATIO = 6
"""Linear work costs 4 times as much at 4 times the size, and quadratic work 16 times."""
_SMALLEST_SIZE = 500
"""Several text rules apply only up to a length, of 200 to 400 characters, and cost less or more
than the rule that takes over. Both sizes must lie above those lengths."""
_SHORTEST_TIMING_S = 0.002
_ATTEMPTS = 6


def in_linear_time(work, size):
    """Returns `work(size)`, which must cost about 4 times the CPU time of `work(size // 4)`."""
    assert size // _FACTOR >= _SMALLEST_SIZE, "The size, in characters, is too small to compare."
    ratios = []
    # Noise spoils single attempts, and work that grows too fast fails them all.
    for _ in range(_ATTEMPTS):
        # The first run may load tables.
        part_s = min(_timed(work, size // _FACTOR)[1] for _ in range(2))
        result, whole_s = _timed(work, size)
        if whole_s < _MOST_RATIO * part_s:
            return result
        ratios.append(round(whole_s / part_s, 1))
    raise AssertionError(f"Size {size} cost {ratios} times as much as a quarter of it.")


def _timed(work, size):
    """The result, and the CPU time of one run. Very quick work is repeated and averaged."""
    # A collection's cost depends on what other tests have loaded.
    gc.disable()
    try:
        began_s, runs = time.thread_time(), 0
        while True:
            result, runs = work(size), runs + 1
            if (spent_s := time.thread_time() - began_s) >= _SHORTEST_TIMING_S:
                return result, spent_s / runs
    finally:
        gc.enable()
