"""Catches work that grows faster than its input, on a machine of any speed."""

import gc
import time

_FACTOR = 8
_NOISE_S = 0.05


def in_linear_time(work, size):
    """Returns `work(size)`, which must cost about 8 times what an eighth does, and not 64."""
    for _ in range(3):
        # The first run may load tables.
        part_s = min(_timed(work, size // _FACTOR)[1] for _ in range(2))
        result, whole_s = _timed(work, size)
        if whole_s < 3 * _FACTOR * part_s + _NOISE_S:
            return result
    raise AssertionError(f"Size {size} took {whole_s:.3f} s, and an eighth of it {part_s:.3f} s.")


def _timed(work, size):
    # A collection's cost depends on what other tests have loaded.
    gc.disable()
    try:
        began_s = time.thread_time()
        return work(size), time.thread_time() - began_s
    finally:
        gc.enable()
