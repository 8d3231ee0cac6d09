"""Compares what was heard with what should have been said."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_CONTEXT_UNITS = 3


@dataclass(frozen=True)
class Mismatch:
    before: str
    expected: str
    heard: str
    errors: int
    """Words or syllables substituted, dropped or added."""

    def __str__(self) -> str:
        return f"{self.before} [{self.expected}] heard as [{self.heard}]"


def toneless_syllables(text: str) -> list[str]:
    """Chinese by sound alone, since a recogniser can only guess between homophones."""
    import cn2an
    from pypinyin import lazy_pinyin

    spelled = " ".join(lazy_pinyin(cn2an.transform(text, "an2cn")))
    return re.findall(r"[^\W_]+", spelled.lower())


def mismatches(expected: Sequence[str], heard: Sequence[str]) -> list[Mismatch]:
    """The differences in an alignment with the fewest errors."""
    import jiwer

    found = []
    for chunk in jiwer.process_words(" ".join(expected), " ".join(heard)).alignments[0]:
        if chunk.type != "equal":
            start = chunk.ref_start_idx
            before = expected[max(0, start - _CONTEXT_UNITS) : start]
            wanted = expected[start : chunk.ref_end_idx]
            got = heard[chunk.hyp_start_idx : chunk.hyp_end_idx]
            errors = max(len(wanted), len(got))
            found.append(Mismatch(" ".join(before), " ".join(wanted), " ".join(got), errors))
    return found
