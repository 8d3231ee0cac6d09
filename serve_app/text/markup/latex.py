"""Finds formulas written in LaTeX. `serve_app.text.mathematics` puts them in words.

A formula is held back until its closing mark comes, or until the text turns out to be prose.
"""

import regex

from serve_app.text import mathematics
from serve_app.text.markup.tokens import Match, State, Token, taken
from serve_app.text.parsed import Pronunciation

MAX_TOKENS = 1000
"""The most tokens (commands, words, numbers and signs) that a formula may have."""
_MAX_DEPTH = 5
_PART_CHARS = 80
_SHORT_NAME = r"(?:d[a-z]|sin|cos|tan|log|ln|mod)\b"
_TEXT = r"\\(?:text[a-z]{0,2}|mathrm|operatorname|mbox) ?\{[^{}\n]{0,200}+\}"
_SIGNS = r"\-+*/=<>^_{}()\[\]|,:;!'&~%\p{Sm}\p{Greek}°·²³′…–€£¥À-ÿ"


def _body(prose_words: int = 2, stop: str = "[.?]", others: str = "(?!)") -> str:
    """Returns a pattern for a formula's body. `others` matches anything extra that it may hold.

    The pattern rejects prose: a word followed by `stop`, or `prose_words` words in a row.
    """
    next_word = rf"[,;:]? (?!{_SHORT_NAME})[a-z]{{2}}"
    prose = rf"{next_word}[a-z]{{0,20}}+" * (prose_words - 2) + next_word
    word = rf"[a-z]{{2,30}}+(?!{prose}|{stop}|(?<=[a-z]{{3}})!)"
    return (
        rf"(?:{_TEXT}|\\(?:left|right)\.|\.\.\.|\\[a-z]{{1,30}}+|\\[^a-z()\[\]]|(?<=\\\\)\["
        rf"|{_SHORT_NAME}|{word}|[a-z](?![a-z])|[0-9]{{1,30}}+"
        r"|\.(?=[0-9.$\\]|\s{1,8}[$\\])"
        rf"|[{_SIGNS} ]|{others}){{1,{MAX_TOKENS}}}+"
    )


def _group(depth: int) -> str:
    inner = f"|{_group(depth - 1)}" if depth > 1 else ""
    return rf"\{{(?:[^{{}}\n]{inner}){{0,120}}+\}}"


_INLINE = _body(others=r"\p{Han}")
_DISPLAYED = _body(4, r"[.?]\s[^$\\]", r"[\p{Han}\t?.\"#，]|\r?\n(?!\r?\n)")
_AMOUNT = r"(?<![\\$a-z0-9])\$ ?[0-9](?:[-0-9,kmb ]|\.(?! )){0,24}"
_AFTER_DOLLAR = r"(?:(?-i:[^A-Za-z0-9$])|th|\Z)"
_ARGUMENTS = rf"(?:[_^]?{_group(_MAX_DEPTH)}|[_^](?:\\[a-z]{{1,12}}+|\w)){{0,4}}+"
_ENVIRONMENTS = (
    "equation|align(?:ed|at)?|gather(?:ed)?|multline|split|eqnarray|(?:display)?math|cases|array"
    "|[pbv]?matrix"
)
_MATHEMATICS = regex.compile(
    r"[0-9\\=^\p{Greek}∞]|\b[A-Za-z]\b|^\(?[A-Za-z]+\)?$|^ ?[A-Z]+ ?$"
    r"|[A-Za-z] ?[-+*/<>_(] ?[A-Za-z]"
)
_TOUCHES_WORD = regex.compile("[A-Za-z0-9]")
_EDGE = regex.compile(r"\s*+(?P<formula>.*[^\s.,;])?\s*(?P<mark>[.,;])?", regex.DOTALL)


def _add_formula(state: State, text: str, start: int, end: int, prefix: str = "") -> None:
    """Records `text[start:end]` as a formula, with a `prefix` that is already in the plain text."""
    edges = _EDGE.match(text, start - len(prefix), end)
    assert edges
    # The reading also covers the dollar sign before the prefix.
    offset, covers = edges.start("formula"), len(prefix) + 1 if prefix else 0
    for left, right in mathematics.parts(edges["formula"] or "", _PART_CHARS):
        source = text[offset + left : offset + right]
        if not mathematics.is_silent(source):
            span = max(offset + left, start), max(offset + right, start + 1)
            if not covers and (left or _TOUCHES_WORD.match(state.parsed.tail())):
                state.parsed.put(" ", span[0], span[0] + 1)
            state.parsed.fix(Pronunciation(source, interpret_as="latex"), *span, covers)
            covers = 0
    if edges.start("mark") >= start:
        state.parsed.copy(text, *edges.span("mark"))


def _formula(state: State, match: Match) -> None:
    _add_formula(state, match.string, *match.span("formula"))


def _inline_formula(state: State, match: Match) -> None:
    # "$n$th" is the word "nth".
    if match[0].endswith("th") and match["formula"].isalnum():
        state.parsed.copy(match.string, *match.span("formula"))
    else:
        _formula(state, match)


def _formula_after_amount(state: State, match: Match) -> None:
    _add_formula(state, match.string, *match.span("formula"), prefix=match["amount"][1:])


def _follows_amount(state: State, match: Match) -> bool:
    amount, rest = match["amount"], match["formula"]
    # Spaces are inside both dollar signs or neither, and "$ 5 $" could be two prices.
    is_spaced = amount[1] == " "
    is_balanced = is_spaced == (amount + rest).endswith(" ") and (rest != "" or not is_spaced)
    return is_balanced and state.parsed.tail(len(amount)) == amount


def _is_mathematics(state: State, match: Match) -> bool:
    """Whether the match is a formula, and not the text between price signs, as in "$$ or $$$"."""
    return bool(_MATHEMATICS.search(match["formula"]))


def _command(state: State, match: Match) -> None:
    _add_formula(state, match.string, *taken(match))


def _is_known(state: State, match: Match) -> bool:
    return match["name"] in mathematics.COMMANDS


TOKENS = (
    Token(
        r"$\\",
        rf"(?:(?<![$\\])(?P<dollars>\$\$)|\\(?:(?P<round>\()|\[))(?P<formula>{_DISPLAYED})"
        r"(?(dollars)\$\$|(?(round)\\\)|\\\]))",
        _formula,
        accepts=_is_mathematics,
        is_closed=True,
    ),
    Token(
        r"\\",
        rf"(?P<formula>\\begin\{{(?P<name>(?:{_ENVIRONMENTS})\*?)\}}"
        r"(?s:(?!\n\n).){1,2000}?\\end\{(?P=name)\})",
        _formula,
        is_closed=True,
    ),
    # Spaces are inside both dollar signs or neither. "5 $" is money.
    Token(
        "$",
        rf"(?<![\\$a-z0-9]|[0-9]\s)(?P<taken>\$(?:(?P<spaced> )(?![0-9])|(?![ 0-9,)]))"
        rf"(?P<formula>{_INLINE})(?(spaced)(?<= )|(?<![ (/]))\$){_AFTER_DOLLAR}",
        _inline_formula,
        accepts=_is_mathematics,
    ),
    # "$5" is most often money, so it goes into the plain text at once. What follows may still make
    # it the start of a formula.
    Token(
        r"$\\a-zA-Z+*/=<>^_(){:!|×÷·²³°\p{Greek}",
        rf"(?<=(?P<amount>{_AMOUNT}))(?!(?<=[0-9])[kmb]|/[a-z]{{2}}|[!:)] [^=])"
        r"(?:(?<![^-] )|(?=[^a-z(]|[a-z]{1,2}[$^_]))"
        rf"(?P<taken>(?P<formula>(?:{_body()})?)(?<![-+/,(] ?)\$){_AFTER_DOLLAR}",
        _formula_after_amount,
        after=_AMOUNT,
        accepts=_follows_amount,
    ),
    # A command outside any delimiters. After a word or a drive letter, it is part of a path.
    Token(
        r"\\",
        rf"(?<![a-z]{{2}}(?<!\\[a-z]{{2,12}})|\b[a-z]:[\w\\]{{0,80}}|[.\\])"
        rf"(?P<taken>\\(?P<name>[a-z]{{2,20}}+)(?:\[[0-9a-z]{{1,3}}\])?{_ARGUMENTS})(?:[^{{\[_^]|\Z)",
        _command,
        accepts=_is_known,
    ),
    Token(r"_\^", rf"(?<=[a-z0-9)])(?=.\{{)(?P<taken>{_ARGUMENTS})(?:[^{{_^]|\Z)", _command),
)
FENCED = (Token("`", r"```math\r?\n(?P<formula>[^`]{1,2000}+)```", _formula, is_closed=True),)
