"""Removes Markdown. Each mark is dropped by itself, so no text waits for a closing mark."""

from serve_app.text.boundaries import Boundary
from serve_app.text.markup.tokens import (
    Match,
    State,
    Token,
    drop,
    keep,
    paragraph_break,
    sentence_break,
)

_INDENT = r"[ \t]{0,24}"
_LINE_END = r"(?![^\r\n])"
_LABEL = r"[^\[\]\r\n]{0,200}+"
TARGET = r"\((?:[^()\r\n]|\([^()\r\n]{0,100}+\)){0,2000}+\)"
_DIAL_VERBS = "dial|press|hit|marque|marca|disque|digite|digiti|(?:composez|tapez)(?: le)?"
_DIALS = rf"(?:(?i:{_DIAL_VERBS}) |[按拨]打? ?)"
_DIALS_TOO = r"\b(?:dial [^.!?\n]{1,50} (?:or|and|then)|call|enter) "
_IN_PASSWORD = r"\bpass(?:word|code|phrase)\b[^\n]{1,60}[a-z0-9!#$%&@]"
_ALNUM = r"[\p{L}\p{N}]"
_TERM = r"(?:[0-9]|(?<!\p{L})[a-z](?!\p{L}))"
_SPECIAL_NAMES = (
    "init|main|name|file|doc|dict|class|str|repr|len|iter|getitem|setitem|getattr|setattr|eq|hash"
    "|del|slots|future|pycache|version|proto|dirname|filename|tests"
)


def _heading(state: State, match: Match) -> None:
    paragraph_break(state, match)
    state.line_ends_with = Boundary.PARAGRAPH


def _quote(state: State, match: Match) -> None:
    state.line_start = match.end()


def _row(state: State, match: Match) -> None:
    sentence_break(state, match)
    state.line_ends_with, state.in_table_row = Boundary.SENTENCE, True


def _cell(state: State, match: Match) -> None:
    if not state.in_table_row:
        keep(state, match)
    elif match["more"] is not None:
        state.parsed.put(", ", *match.span())


def _link(state: State, match: Match) -> None:
    state.closers[match.start("closer")] = match.end()


def _emphasis(state: State, match: Match) -> None:
    state.open_emphasis ^= {match[0]}
    drop(state, match)


def _sign(state: State, match: Match) -> None:
    """Keeps stars that are meant literally, unless they close an open emphasis."""
    if match["taken"] in state.open_emphasis:
        state.open_emphasis.remove(match["taken"])
    else:
        keep(state, match)


def _alert(state: State, match: Match) -> None:
    state.parsed.put(f"{match['kind'].capitalize()}:", *match.span())


def _escaped(state: State, match: Match) -> None:
    state.parsed.put(match[0][1], *match.span())


TOKENS = (
    Token("", rf"{_INDENT}(?:```|~~~)[\w+#. -]{{0,40}}+{_LINE_END}", paragraph_break),
    Token("", rf"{_INDENT}\|[-:| \t]{{3,1000}}+{_LINE_END}", sentence_break),
    Token("", rf"{_INDENT}[-=*_][-=*_:| \t]{{2,1000}}+{_LINE_END}", paragraph_break),
    Token("", rf"{_INDENT}#{{1,6}}[ \t]", _heading),
    Token("", rf"{_INDENT}[-*+•◦▪·][ \t]", sentence_break),
    Token("", rf"{_INDENT}>(?![=0-9])", _quote),
    Token("", rf"{_INDENT}\|", _row),
    Token("|", r"\|[ \t]{0,200}+(?P<more>(?=[^\r\n]))?", _cell),
    Token(r"\[", r"\[!(?P<kind>note|tip|important|warning|caution)\]", _alert, is_closed=True),
    Token(r"\[!", rf"(?P<taken>!?\[){_LABEL}(?P<closer>\]){TARGET}", _link),
    # A footnote's number, and a task's box.
    Token(r"\[", r"(?<![^\r\n])\[\^\w{1,20}\]: ?|\[\^\w{1,20}\]|(?<=[-*+] )\[[ x]\]", drop),
    Token(r"\\", r"\\[\\`*_{}\[\]()#+.!|~<>$-]", _escaped),
    # A masked number, a product, and a mark inside a word.
    Token("*_`", r"\*{4,64}|(?<=[0-9] ?)\*(?= ?[0-9])|(?<=[a-z])[*`](?=[a-z])", keep),
    # A telephone's key, and a masked area code or exchange.
    Token("*", rf"(?<={_DIALS})\*(?=[ #号键]|[0-9]{{2,4}}+(?!\*))|\*(?= key|号?键)", keep),
    Token("*", r"(?<!\S)\*(?=#?[0-9]{2,4}#)", keep),
    Token("*", rf"(?<={_DIALS_TOO})(?P<taken>\*)[0-9]{{2,4}}+(?:[,.]?(?: [a-z]|\Z))", keep),
    Token("*", r"(?<=#[0-9]{1,12})(?P<taken>\*)(?:[^*]|\Z)", _sign),
    # A star inside a password.
    Token("*", rf"(?<={_IN_PASSWORD})(?P<taken>\*)[\w!#$%&@]", _sign),
    Token("*", r"(?<=\()\*{3}(?=\))|(?<![^ -])\*{2,3}(?=-[0-9*])", keep),
    # No emphasis begins or ends with a space inside its marks: "or * to go back", "SELECT *".
    Token("*", r"(?<=[^\s*] )(?P<taken>\*)(?:[\s,;:?)，。]|\.(?:\s|\Z)|\Z)", _sign),
    # A wildcard, and a star in brackets or quotes.
    Token("*", r"(?<![^\s/(\"'“])(?P<taken>\*)(?:\.[a-z*]|[)\"'”](?:[\s\p{P}]|\Z))", _sign),
    Token("*", r"(?<=/|\s\*\.)\*{1,2}+(?=[/\s])|(?<!\S)\*{1,2}(?=(?:kw)?args[\s,.)])", keep),
    # A power.
    Token(
        "*",
        rf"(?<={_TERM}|[)\]])(?P<taken>\*\*)-?[0-9]|(?<=(?:{_TERM}|[)\]]) )(?P<taken>\*\*) "
        r"(?:-?[0-9(]|[a-z](?:\P{L}|\Z))",
        _sign,
    ),
    Token("*", r"\*{1,3}", _emphasis),
    Token("`~", r"`{1,3}|~~", drop),
    # Python's special names.
    Token("_", rf"__(?-i:{_SPECIAL_NAMES})__|__[a-z_]{{1,30}}__(?=\()", keep),
    Token("_", rf"(?<!{_ALNUM})_{{1,3}}+|_{{1,3}}+(?!{_ALNUM})", drop),
    # A terminal's colours, which come with pasted output.
    Token(r"\x1b", r"\x1b\[[0-9;]{0,40}[a-z]", drop),
)
