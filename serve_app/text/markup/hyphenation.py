"""Joins words that are broken across the end of a line, as in text taken from a PDF."""

from serve_app.text.markup.tokens import Match, State, Token, drop
from serve_app.text.notation import word_set

# A compound keeps its hyphen. These words mark one, since they are seldom part of a longer word.
_FIRST_PARTS = word_set(
    "well self non half high low long short full cross world first second third one two three four "
    "five twenty thirty forty fifty sixty seventy eighty ninety real open old free built so all"
)
_LAST_PARTS = word_set(
    "known based free term time old year up off of to the like related specific friendly driven "
    "owned made level scale class wide party effective"
)
_CONJUNCTIONS = word_set("and or")
_LINE_BREAK = r"[ \t]{0,4}+\r?\n[ \t]{0,24}+"


def _join(state: State, match: Match) -> None:
    first, last = match["first"].lower(), match["last"]
    if last in _CONJUNCTIONS:
        # As in "pre- and post-war".
        state.parsed.put("- ", *match.span("taken"))
    elif match["compound"] or first in _FIRST_PARTS or last in _LAST_PARTS or last.istitle():
        state.parsed.put("-", *match.span("taken"))


TOKENS = (
    Token(r"\xad", rf"\xad{_LINE_BREAK}", drop),
    Token(r"\xad", r"\xad", drop),
    # Some PDF readers write U+FFFE for a hyphen and the line's end together.
    Token(
        r"\-‐\ufffe",
        r"(?<=(?P<compound>-)?\b(?P<first>\p{Latin}{2,30}))"
        rf"(?P<taken>[-‐]\r?\n[ \t]{{0,24}}+|\ufffe(?:{_LINE_BREAK})?)"
        r"(?P<last>\p{Latin}{1,30}+)",
        _join,
    ),
    Token(r"\ufffe", r"\ufffe", drop),
)
