"""Finds the parts of a text that reach the engine as they were written."""

from serve_app.text.markup.tokens import Match, State, Token
from serve_app.text.parsed import Pronunciation
from serve_app.text.web import ADDRESS

_WORD_START = r"^|[\s(<\"'“‘]"
_PHONE_NUMBER = r"(?:\+?[0-9]{1,2}[ .-]?)?\(?[0-9]{3}\)?[ .-][0-9]{3}[ .-][0-9]{4}(?![0-9])"
_SYMBOL = r"~@#$%^&*_|\\/=+"
_PHONEME = r"\p{L}\p{M}\p{N}\p{S}"


def _keep_text(state: State, match: Match) -> None:
    state.parsed.fix(Pronunciation(match[0], is_verbatim=True), *match.span())


def _keep_phonemes(state: State, match: Match) -> None:
    state.parsed.fix(Pronunciation(match[0], match[0], is_verbatim=True), *match.span())


def _is_email(state: State, match: Match) -> bool:
    return "@" in match[0].partition("/")[0]


def _is_url(state: State, match: Match) -> bool:
    return not _is_email(state, match)


URLS = (Token("A-Za-z0-9", ADDRESS, _keep_text, after=_WORD_START, accepts=_is_url),)
EMAILS = (Token("A-Za-z0-9", ADDRESS, _keep_text, after=_WORD_START, accepts=_is_email),)
PHONE_NUMBERS = (Token("0-9(+", _PHONE_NUMBER, _keep_text, after=_WORD_START),)
PLURALS = (Token("A-Za-z", r"[a-z]{1,40}+\(s\)", _keep_text, after=_WORD_START),)
# Only between words: beside a number it is part of an amount, and inside a word of an address.
SYMBOLS = (Token(_SYMBOL, rf"[{_SYMBOL}]{{1,8}}+(?= \p{{L}})", _keep_text, after=r"\p{L} "),)
# Spaces and punctuation stay plain text, so the phonemes are split into sentences as words are.
PHONEMES = (Token(_PHONEME, f"[{_PHONEME}]{{1,200}}", _keep_phonemes),)
