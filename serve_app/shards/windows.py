"""Joins windows of audio, since much of the ingress's work on one is the same for any length."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from engines.contract import Audio, Samples

Other = TypeVar("Other")

_LONGEST_JOIN_S = 4
"""A socket sends a window as one message, and clients commonly refuse those over 1 MiB."""


def joined(replies: Iterable[Other], sample_rate: float) -> list[Other | Audio]:
    """The same replies in the same order, with neighbouring windows as one where they fit."""
    groups: list[Other | list[Samples]] = []
    room = 0.0
    for reply in replies:
        if not isinstance(reply, Audio):
            groups.append(reply)
        elif groups and isinstance(windows := groups[-1], list) and len(reply.samples) <= room:
            windows.append(reply.samples)
            room -= len(reply.samples)
        else:
            groups.append([reply.samples])
            room = _LONGEST_JOIN_S * sample_rate - len(reply.samples)
    return [_as_one(group) if isinstance(group, list) else group for group in groups]


def _as_one(windows: list[Samples]) -> Audio:
    return Audio(np.concatenate(windows) if len(windows) > 1 else windows[0])
