"""Parses `[voice:NAME]` and `[rate:1.2]`. Each holds until the next. A voice resets the rate."""

from dataclasses import replace

import regex

from serve_app.text.boundaries import Boundary
from serve_app.text.markup.tokens import Match, State, Token

VOICE_NAME = r"[A-Za-z0-9_][A-Za-z0-9_+(). -]{0,399}"
_VOICE = rf"\[voice: {{0,8}}(?P<name>{VOICE_NAME})\]"
_RATE = r"\[rate: {0,8}(?P<rate>[0-9]{1,3}(?:\.[0-9]{1,20})?) {0,8}\]"
_ANY_TAG = regex.compile(f"{_VOICE}|{_RATE}", regex.I)


def names_in(text: str) -> list[str]:
    """Returns the name in each voice tag, in lower case, and each only once."""
    names = (_name(tag) for tag in _ANY_TAG.finditer(text) if tag["name"])
    return list(dict.fromkeys(names))


def without_tags(text: str) -> str:
    return _ANY_TAG.sub("", text)


def _name(match: Match) -> str:
    return str(match["name"]).strip().lower()


def _is_known(state: State, match: Match) -> bool:
    return _name(match) in state.tag_voices


def _change_voice(state: State, match: Match) -> None:
    chosen = state.tag_voices[_name(match)]
    style = replace(state.parsed.style, voice=chosen.voice, rate=chosen.rate)
    state.voice_rate = chosen.rate
    state.parsed.mark(*match.span(), Boundary.SENTENCE, style)


def _change_rate(state: State, match: Match) -> None:
    style = replace(state.parsed.style, rate=state.voice_rate * float(match["rate"]))
    state.parsed.mark(*match.span(), style=style)


TOKENS = (
    Token(r"\[", _VOICE, _change_voice, accepts=_is_known, is_closed=True),
    Token(r"\[", _RATE, _change_rate, is_closed=True),
)
