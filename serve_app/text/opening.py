"""Where to cut the opening of a text that is still being written, if it has no punctuation."""

from dataclasses import dataclass
from itertools import islice

import regex

from serve_app.text.boundaries import Boundary, Cut, leads_on

MOST_WORDS = 12
_FEWEST_WORDS, _FEWEST_LEFT = 5, 2
_ENOUGH_WORDS = 8
"""After so many, a sure place is taken at once, without waiting to see if a better follows."""
_REACH_CHARS = 200
# Two Han characters make a typical word.
_WORD = regex.compile(r"\p{Han}{1,2}|[[\p{L}\p{N}]--\p{Han}][^\s\p{Han}]*", regex.VERSION1)
# Before a word that nearly always begins a phrase. Those of the first kind are seldom the start of
# a longer word, so the cut need not wait to see where they end.
_SURE_PLACE = regex.compile(
    r"(?<=\p{L})(?= (?:about|and|because|before|from|if|into|since|until|when|which|while"
    r"|with|(?:after|but|who) ))"
)
# Best first: before a clause, before a phrase, between any two words, and inside Chinese.
_PLACES = tuple(
    regex.compile(rf"(?r){place}")
    for place in (
        r"(?<=\p{L})(?= (?:and|because|but|if|or|since|so|that|until|when|which|while|who) )",
        r"(?<=\p{L})(?= (?:about|after|at|before|by|for|from|in|into|on|to|with) )"
        r"|(?<=[的了])(?=\p{Han})",
        r"(?<=\p{L})(?= \p{L})",
        r"(?<=\p{Han})(?=\p{Han})|(?=\s)",
    )
)


@dataclass(frozen=True)
class ForcedCut:
    cut: Cut
    due_at: int
    """It holds if no clause has ended by this position."""


def forced_cut(text: str, first_word: int) -> ForcedCut | None:
    words = _WORD.finditer(text, first_word, first_word + _REACH_CHARS)
    starts = [word.start() for word in islice(words, MOST_WORDS + 1)]
    if len(starts) > _ENOUGH_WORDS:
        bound = starts[MOST_WORDS] if len(starts) > MOST_WORDS else first_word + _REACH_CHARS
        for place in _SURE_PLACE.finditer(text, starts[_ENOUGH_WORDS] - 1, bound):
            if not leads_on(text, place.start()):
                return ForcedCut(Cut(place.start(), Boundary.WORD), place.start())
    if len(starts) <= MOST_WORDS:
        return None
    for pattern in _PLACES:
        for place in pattern.finditer(text, starts[_FEWEST_WORDS] - 1, starts[-1]):
            if place.start() <= starts[-1 - _FEWEST_LEFT] and not leads_on(text, place.start()):
                return ForcedCut(Cut(place.start(), Boundary.WORD), starts[-1])
    return ForcedCut(Cut(starts[-1], Boundary.WORD), starts[-1])
