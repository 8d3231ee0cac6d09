"""Emoji are not spoken."""

from serve_app.text.markup.tokens import Match, State, Token, drop

_PICTURE = r"\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}"
_JOINERS = r"\ufe0f\u20e3\U000e0020-\U000e007f"


def _space(state: State, match: Match) -> None:
    state.parsed.put(" ", *match.span())


TOKENS = (
    # These few count as emoji, but are punctuation, letters or signs with a reading.
    Token(_PICTURE, rf"(?![‼⁉©〰])[{_PICTURE}][{_PICTURE}{_JOINERS}\u200d]{{0,64}}", _space),
    Token(_JOINERS, f"[{_JOINERS}]", drop),
    # As chat programs write one: ":thumbs_up:".
    Token(":", r":(?:[a-z][a-z_]{1,30}|[-+]1):", _space, after=r"^|\s", is_closed=True),
)
