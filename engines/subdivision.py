"""Splits phonemes or text into pieces that fit a model's longest input."""

import math
import re

_MARKS = "\u0303ːʰʲ↓→↗↘.!?…,;:—”)"
"""Marks that belong to the symbol before them, so that no piece may start with one."""
# Where to cut, best first. Each pattern matches the empty string where a piece may start.
_CUTS = tuple(
    re.compile(f"(?:{after})(?=[^ {_MARKS}])")
    for after in (
        '(?<=[.!?…] )|(?<=[.!?…][”")] )|(?<=[…。！？])',
        '(?<=[,;:—] )|(?<=[,;:—][”")] )|(?<=[—，、；：])',
        "(?<= )",
        "(?<![ˈˌ“(])",
    )
)


def subdivide(phonemes: str, limit: int = 510) -> list[str]:
    """Cut into pieces of at most `limit` symbols. Only the spaces at their ends are dropped."""
    if limit < 1:
        raise ValueError("limit must be at least 1")
    pieces = []
    rest = phonemes.strip()
    while len(rest) > limit:
        cut = _best_cut(rest, limit)
        pieces.append(rest[:cut].rstrip())
        rest = rest[cut:].lstrip()
    return [*pieces, rest] if rest else pieces


def _best_cut(phonemes: str, limit: int) -> int:
    even = len(phonemes) // math.ceil(len(phonemes) / limit)
    # Uneven pieces are accepted for the sake of a good cut, but very short ones are not.
    first = max(1, even // 2)
    last = min(limit, len(phonemes) - first)
    for pattern in _CUTS:
        if places := [found.start() for found in pattern.finditer(phonemes, first, last + 1)]:
            return min(places, key=lambda place: abs(place - even))
    return even
