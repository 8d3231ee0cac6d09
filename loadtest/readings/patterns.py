"""A set of acceptable readings, written with `{a|b}` for alternatives and `*` for any name."""

import re

_INNERMOST = re.compile(r"\{([^{}]*)\}")
_MARKS = str.maketrans({"{": "(?:", "}": ")", "*": ".{1,40}"})


def accepts(pattern: str, spoken: str) -> bool:
    """Only letters and digits count."""
    kept = "".join(c for c in pattern.lower() if c.isalnum() or c in "{|}*")
    return bool(re.fullmatch(kept.translate(_MARKS), "".join(filter(str.isalnum, spoken.lower()))))


def readings(pattern: str, most: int) -> list[str]:
    """Up to so many of them."""
    found = [pattern]
    while any("{" in one for one in found):
        chosen = (reading for one in found for reading in _choices(one))
        found = list(dict.fromkeys(chosen))[:most]
    return found


def _choices(pattern: str) -> list[str]:
    if not (group := _INNERMOST.search(pattern)):
        return [pattern]
    return [pattern[: group.start()] + one + pattern[group.end() :] for one in group[1].split("|")]
