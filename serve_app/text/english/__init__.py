"""How numbers, symbols and abbreviations are read in English.

Most rules rewrite one small token and only look at its neighbours. So "2-3 lbs/wk" needs no rule
of its own: it is a number, a dash, a number, a unit and a rate.

A text is read in three steps:

1. Each parser in `_PASSES` scans the whole text for tokens that need a table or a test of their
   context: passwords, addresses, code and specialists' shorthand.
2. `canonicalise` puts the text in the usual letter case and number format.
3. The rules read what the passes have left.
"""

from collections.abc import Iterator
from itertools import pairwise

import regex

from serve_app.text.english import (
    abbreviations,
    codes,
    computing,
    dates,
    finance,
    keys,
    medicine,
    money,
    numbers,
    places,
    roman,
    signs,
    software,
    spelling,
    times,
    travel,
    units,
)
from serve_app.text.english.canonical import canonicalise
from serve_app.text.english.glossary import glossary
from serve_app.text.parsed import PLACEHOLDER
from serve_app.text.rules import Rewrite, Rule, Rules

_BRITISH_AND = regex.compile(r"(?<=hundred|thousand|illion) and(?! an? )(?= )")
_SPACE = regex.compile(r"[\p{Zs}\t\n]")
_BETWEEN_NUMBERS = regex.compile(
    r"(?<=[0-9])[ ,](?=\p{Sc}?[0-9])|(?<=[0-9](?i:st|nd|rd|th)) (?=(?:19|20)[0-9]{2}\b)"
)
# Trying every rule at every letter and space would take most of the time.
_NOTHING_STARTS_HERE = Rule(
    rf"(?:(?<=[A-Za-z])[a-z]++|{PLACEHOLDER}++| (?![-–~]))(*SKIP)(*FAIL)", lambda _: ""
)
_PASSES = (
    *spelling.PASSWORDS,
    *keys.PASSES,
    *computing.PASSES,
    *medicine.PASSES,
    glossary(*medicine.TERMS, *travel.TERMS, *finance.TERMS, *software.TERMS),
    *spelling.PASSES,
    *software.PASSES,
    *finance.PASSES,
    *travel.PASSES,
    *units.PASSES,
)
_COMPILED_PASSES = [(regex.compile(parser.pattern), parser.read) for parser in _PASSES]


class _EnglishRules(Rules):
    def __init__(self, british: bool) -> None:
        super().__init__(*_rules(british), spaced=True)
        self._british = british

    def rewrites(self, text: str) -> Iterator[Rewrite]:
        text = _SPACE.sub(" ", text)
        found, rest = list(_run_passes(text)), list(canonicalise(text))
        for start, end, _ in found:
            rest[start:end] = PLACEHOLDER * (end - start)
        found = sorted([*found, *super().rewrites("".join(rest))])
        for start, end, reading in sorted([*found, *_pauses(text, found)]):
            if not self._british:
                reading = _BRITISH_AND.sub("", reading)
            elif "#" in text[start:end]:
                reading = reading.replace("pound", "hash")
            yield start, end, reading


def _run_passes(text: str) -> Iterator[Rewrite]:
    """Runs each parser over the whole text. Where rewrites overlap, the earlier parser wins."""
    taken = bytearray(len(text))
    for pattern, read in _COMPILED_PASSES:
        for match in pattern.finditer(text):
            if (reading := read(match)) is None:
                continue
            words, end = (reading, match.end()) if isinstance(reading, str) else reading
            if not any(taken[match.start() : end]):
                taken[match.start() : end] = b"\1" * (end - match.start())
                yield match.start(), end, words


def _pauses(text: str, rewrites: list[Rewrite]) -> Iterator[Rewrite]:
    """Yields a comma between neighbouring numbers, so that "D3 2,000" is not heard as one."""
    for (_, end, _), (start, _, _) in pairwise(rewrites):
        if start == end + 1 and _BETWEEN_NUMBERS.match(text, end):
            yield end, start, ", "


def _rules(british: bool) -> tuple[Rule, ...]:
    """Lists the rules in order, from the most specific to the most general."""
    return (
        _NOTHING_STARTS_HERE,
        *computing.RULES,
        *money.RULES,
        *dates.rules(day_first=british),
        *times.RULES,
        times.short_hour_rule(may_be_pence=british),
        *codes.RULES,
        *places.RULES,
        *units.RULES,
        *numbers.RULES,
        *roman.RULES,
        *abbreviations.RULES,
        *signs.RULES,
    )


AMERICAN: Rules = _EnglishRules(british=False)
BRITISH: Rules = _EnglishRules(british=True)
