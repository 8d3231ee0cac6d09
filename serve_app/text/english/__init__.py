"""How numbers, symbols and abbreviations are read in English.

Most rules rewrite one small token and only look at its neighbours. So "2-3 lbs/wk" needs no rule
of its own: it is a number, a dash, a number, a unit and a rate.
"""

import regex

from serve_app.text.english import (
    abbreviations,
    codes,
    computing,
    dates,
    money,
    numbers,
    places,
    roman,
    signs,
    times,
    units,
)
from serve_app.text.rules import Rule, Rules

_BRITISH_AND = regex.compile(r"(?<=hundred|thousand|illion) and(?! an? )(?= )")


def _rules(british: bool) -> tuple[Rule, ...]:
    """From the forms that are surest of their meaning to those that take what is left."""
    return (
        *computing.RULES,
        *money.RULES,
        *dates.rules(day_first=british),
        *times.RULES,
        *codes.RULES,
        *places.RULES,
        *units.RULES,
        *numbers.RULES,
        *roman.RULES,
        *abbreviations.RULES,
        *signs.RULES,
    )


def _american(rule: Rule) -> Rule:
    return Rule(rule.pattern, lambda match: _BRITISH_AND.sub("", rule.read(match)))


AMERICAN = Rules(*map(_american, _rules(british=False)), spaced=True)
BRITISH = Rules(*_rules(british=True), spaced=True)
