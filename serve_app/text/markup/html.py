"""Removes HTML. Only known tags are removed, so that "<your name>" and "a<b" keep their words."""

import html

import regex

from serve_app.text.boundaries import Boundary
from serve_app.text.markup.tokens import Match, State, Token, drop

_VALUE = r"""(?:"(?P<value>[^"<]{0,2000}+)"|'(?P<value>[^'<]{0,2000}+)'"""
_VALUE += r"""|(?P<value>(?:[^\s"'<>/]|/(?!>)){1,2000}+))"""
_ATTRIBUTE = rf"(?P<key>[\w:.-]{{1,40}}+)\s{{0,8}}=\s{{0,8}}{_VALUE}"
_FLAG = r"async|autoplay|checked|controls|defer|disabled|hidden|loop|muted|open|required|selected"


def tag(names: str) -> str:
    """Returns a pattern for an opening, closing or empty tag with one of these names."""
    return (
        rf"<(?P<closing>/)?(?P<name>{names})(?:\s{{1,80}}+(?:{_ATTRIBUTE}|{_FLAG})){{0,20}}"
        r"\s{0,80}+(?P<empty>/)?>"
    )


def attributes(match: Match) -> dict[str, str]:
    pairs = zip(match.captures("key"), match.captures("value"), strict=True)
    return {key.lower(): html.unescape(value).strip() for key, value in pairs}


def breaking(names: str, boundary: Boundary) -> Token:
    return Token("<", tag(names), lambda state, match: state.parsed.mark(*match.span(), boundary))


def _cell(state: State, match: Match) -> None:
    state.parsed.put(", " if match["closing"] else "", *match.span())


def _hide(state: State, match: Match) -> None:
    if not match["closing"] and not match["empty"]:
        state.hidden_until = regex.compile(f"(?i)</{match['name'].lower()}>")


def _comment(state: State, match: Match) -> None:
    state.hidden_until = regex.compile("-->")


def _reference(state: State, match: Match) -> None:
    state.parsed.put(html.unescape(match[0]), *match.span())


REFERENCE = Token("&", r"&(?:[a-z][a-z0-9]{1,30}|#[0-9]{1,7}|#x[0-9a-f]{1,6});", _reference)
COMMENT = Token("<", "<!--", _comment)
TOKENS = (
    breaking("p|h[1-6]|hr|blockquote|pre|section|article|header|footer|title", Boundary.PARAGRAPH),
    breaking(
        "br|li|ul|ol|dl|dt|dd|div|table|tr|caption|details|summary|figure|figcaption|nav|main|aside",
        Boundary.SENTENCE,
    ),
    Token("<", tag("td|th"), _cell),
    Token("<", tag("script|style"), _hide),
    Token(
        "<",
        tag(
            "a|abbr|b|body|button|center|cite|code|del|em|font|form|head|html|i|iframe|img|input|ins"
            "|kbd|label|link|mark|meta|q|s|samp|small|source|span|strike|strong|sub|sup|tbody|tfoot"
            "|thead|time|tt|u|var|video|wbr"
        ),
        drop,
    ),
    Token("<", r"<!doctype[^<>\[]{0,200}>", drop),
    COMMENT,
    REFERENCE,
)
