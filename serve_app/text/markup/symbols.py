"""`TOKENS` reads the emoji and symbols that stand for words, and `EMOJI` removes the rest."""

import unicodedata

import regex

from serve_app.text.markup.tokens import Match, State, Token, drop, taken
from serve_app.text.parsed import Pronunciation

_YES, _NO = "✅✓✔☑⭕", "❌✗✘✖✕❎☒🚫"
_TICK = rf"(?P<taken>[{_YES}{_NO}]\ufe0f?+)"
_PADDING = r"[ \t*_]{0,40}"
_LABEL = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}'’/&-]{0,20}"
_LABEL = rf"{_LABEL}(?: {_LABEL}){{0,2}}"
_VALUE_END = rf"{_PADDING}+(?:[|,;.(，；。、（/\r\n]|</|\Z)"
_ITEM_START = rf"(?:(?:^|\n) {{0,8}}[-*•] |[{_YES}{_NO}]\ufe0f?[,;，、]? ?)"
_NOT_BULLETS = rf"(?<!(?:^|\n)\W{{0,8}}[{_YES}{_NO}].{{0,200}})"
_HEARTS = "❤♥💕💖💗💙💚💛💜🧡🖤🤍"
_LOVE = {
    **dict.fromkeys(
        ("i", "we", "they", "you'll", "you’ll", "would", "will", "people", "with"), "love"
    ),
    **dict.fromkeys(("我", "我们", "我們"), "爱"),
    **dict.fromkeys(("yo", "eu", "io", "te", "ti"), "amo"),
    **dict.fromkeys(("j'", "j’", "je", "t'", "t’"), "aime"),
    "nous": "aimons",
}
"""Maps the word before a heart to "love" in that word's language."""
_OPERATORS = {"➕": "+", "➖": "-", "➗": "÷", "✖": "×", "➡": "→", "🟰": "="}
_TRENDS = dict.fromkeys("⬆↗🔺🔼📈", "↑") | dict.fromkeys("⬇↘🔻🔽📉", "↓")
_ICON_NAMES = {"☰": "menu", "⋮": "three dots", "⋯": "three dots", "🗑": "trash", "▶": "play"} | {
    "⏸": "pause",
    "ℹ": "info",
}
"""The names of icons that people do not call by their Unicode name."""
_NAME_FILLER = regex.compile(r"\b(?:sign|symbol|heavy|black|white|medium|\w+-pointing)\b")
_AFTER_OBJECT = "(?:to|and|or|in|at|on|if|next|beside|below|above|near)"
_ICON = r"\p{Extended_Pictographic}☰⋮⋯"
_PICTURE = r"\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}"
_JOINERS = r"\ufe0f\u20e3\U000e0020-\U000e007f"


def _say(state: State, match: Match, reading: Pronunciation, covers: int = 0) -> None:
    start, end = taken(match)
    if not covers and state.parsed.tail().isalnum():
        state.parsed.put(" ", start, end)
    state.parsed.fix(reading, start, end, covers)


def _answer(state: State, match: Match) -> None:
    answer = "yes" if match[0][0] in f"{_YES}√" else "no"
    _say(state, match, Pronunciation(answer, interpret_as="symbol"))


def _rating(state: State, match: Match) -> None:
    full, empty = len(match.captures("full")), len(match.captures("empty"))
    half = match["half"] is not None
    rating = f"{full}{'.5' * half}" + (f"/{full + half + empty}" if empty else "")
    _say(state, match, Pronunciation(rating, interpret_as="rating"))


def _score(state: State, match: Match) -> None:
    rating = Pronunciation(match["score"].strip().replace(",", "."), interpret_as="rating")
    _say(state, match, rating, covers=len(match["score"]))


def _follows_score(state: State, match: Match) -> bool:
    return state.parsed.tail(len(match["score"])) == match["score"]


def _love(state: State, match: Match) -> None:
    _say(state, match, Pronunciation(_LOVE.get(match["subject"].lower(), "love")))


def _icon(state: State, match: Match) -> None:
    sign = match[0][0]
    name = _ICON_NAMES.get(sign) or _NAME_FILLER.sub("", unicodedata.name(sign, "").lower())
    _say(state, match, Pronunciation(" ".join(name.split())))


def _key(state: State, match: Match) -> None:
    _say(state, match, Pronunciation("star" if match[0][0] == "*" else "hash", None, "symbol"))


def _replace(state: State, match: Match) -> None:
    sign = match[0][0]
    state.parsed.put((_OPERATORS | _TRENDS | {"🔟": "10"}).get(sign, " "), *taken(match))


def _space(state: State, match: Match) -> None:
    state.parsed.put(" ", *match.span())


_SUBJECT = "|".join(map(regex.escape, _LOVE))
_STARS = r"(?:(?P<full>[⭐★])\ufe0f?+){1,10}+(?P<half>[½⯨⯪])?+(?:(?P<empty>[☆✩])\ufe0f?+){0,9}+"
TOKENS = (
    Token("➕➖➗✖🟰", r"(?<=[0-9] ?)(?P<taken>.\ufe0f?+) ?[0-9]", _replace),
    Token("➡", r"(?<=[\p{L}\p{N}] ?)(?P<taken>.\ufe0f?+) ?[\p{L}\p{N}$€£]", _replace),
    Token(
        "".join(_TRENDS),
        r"(?<=[\p{L}\p{N}][:,*]{0,3} \(?)(?P<taken>.\ufe0f?+) ?[-+]?[0-9][0-9.]{0,6}+ ?%",
        _replace,
    ),
    # An icon that names a control, or that is the object of a verb such as "tap".
    Token(
        _ICON,
        r"(?<=\b(?:the|an?) )(?P<taken>.[\ufe0f\p{Emoji_Modifier}]?+) (?:icon|button|emoji|symbol)"
        r"|(?<=\b(?:tap|click|press|hit|select|re(?:ply|act|spond) with)(?: on)?(?: the| an?)? )"
        rf"(?P<taken>.[\ufe0f\p{{Emoji_Modifier}}]?+)(?:[.,]| {_AFTER_OBJECT} |\Z)",
        _icon,
    ),
    # A table's cell, or the value after a label's colon.
    Token(
        _YES + _NO,
        rf"(?<=(?:[|:：=?？]|\w [-–—]|<t[dh][^<>]{{0,80}}>){_PADDING}){_TICK}"
        rf"(?:{_VALUE_END}| {_LABEL}[:：])",
        _answer,
    ),
    # A checklist of short labels, as items or one after another.
    Token(
        _YES + _NO,
        rf"{_NOT_BULLETS}(?:(?<={_ITEM_START}{_PADDING}{_LABEL}{_PADDING}){_TICK}{_VALUE_END}"
        rf"|(?<=\w ?){_TICK}[,;，、]? ?{_LABEL} ?[{_YES}{_NO}])",
        _answer,
    ),
    # Chinese tables use these two signs.
    Token("√×", r"(?<=\| {0,40})(?P<taken>.) {0,40}+\|", _answer),
    Token("✓✗✘✕☒", ".", _replace),
    Token(
        "⭐★",
        r"(?<=(?<![\w.,])(?P<score>(?:10|[0-9])(?:[.,][0-9]{1,2})? ?))"
        r"(?P<taken>[⭐★]\ufe0f?+)(?:[^⭐★☆]|\Z)",
        _score,
        accepts=_follows_score,
    ),
    # One star by itself is a rating only in a table's cell or after a colon.
    Token("⭐★", rf"(?=.\ufe0f?[⭐★☆✩½]){_STARS}", _rating),
    Token("⭐★", rf"(?<=[|:：]{_PADDING})(?P<taken>{_STARS}){_VALUE_END}", _rating),
    Token(
        _HEARTS,
        rf"(?<=(?:\b|(?=我))(?P<subject>{_SUBJECT})(?: (?:really|just|all|absolutely|still))? ?)"
        r"(?:(?P<taken>.\ufe0f?+) ?[\p{L}\p{N}]|(?<=with )(?P<taken>.\ufe0f?+)(?s:.|\Z))",
        _love,
    ),
    Token("*#", r"[*#]\ufe0f?\u20e3", _key, is_closed=True),
    Token("🔟", ".", _replace),
)
EMOJI = (
    # These few count as emoji, but are punctuation, letters or signs with a reading.
    Token(_PICTURE, rf"(?![‼⁉©〰])[{_PICTURE}][{_PICTURE}{_JOINERS}\u200d]{{0,64}}", _space),
    Token(_JOINERS, f"[{_JOINERS}]", drop),
    # A short code, as in ":thumbs_up:".
    Token(":", r":(?:[a-z][a-z_]{1,30}|[-+]1):", _space, after=r"^|\s", is_closed=True),
)
