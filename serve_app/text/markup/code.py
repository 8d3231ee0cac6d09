"""Finds code between backticks, in fenced blocks and in `<code>`. Nothing inside it is markup."""

import html

import regex

from serve_app.text.boundaries import Boundary
from serve_app.text.english.programming import read_code
from serve_app.text.english.spelling import is_announced_code, is_password
from serve_app.text.markup.tokens import (
    Match,
    State,
    Token,
    drop,
    keep,
    paragraph_break,
    sentence_break,
)
from serve_app.text.parsed import Pronunciation

MAX_INLINE_CHARS = 300
MAX_HTML_BLOCK_CHARS = 4000
_PART_CHARS = 100
_CUE_CHARS = 80
_PART = regex.compile(rf"\S(?:.{{0,{_PART_CHARS - 2}}}\S)?(?!\S)|\S{{1,{_PART_CHARS}}}")
_WORD = r"(?:\p{Lu}?[\p{Ll}\p{Lo}\p{M}]++(?:['’]\p{Ll}++)?|\p{Lu}++)"
_FIGURE = r"[-+#]?\p{Sc}?[0-9]++(?:[-.,:/][0-9]++)*+(?:%|\p{L}{1,3}+)?"
_ORDINARY = regex.compile(
    # One word, an address, a reference such as "AB-12", figures with their units, or a sentence.
    r"https?://\S+|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|[A-Z]{1,8}-[0-9-]+|v[0-9.]+"
    rf"|{_WORD}|(?:{_FIGURE})(?:,? (?:{_FIGURE}|{_WORD}))*+"
    rf"|(?=\p{{Lu}}[\p{{Ll}} ']|\p{{Lo}})(?:(?:{_WORD}|{_FIGURE})"
    r"(?:[,.!?:]?+(?: |$)|[，。！？：、]|-(?=\p{L})))++"
)
_SPACES = regex.compile(r"\s+")
_WORDS = regex.compile(r"[\p{L}\p{M} ]+")
_SPEAKABLE = regex.compile(r"[\p{L}\p{N}]")
_LINE_END = r"(?:\r?\n|\r|\Z)"
_OPENING_FENCE = r"(?P<fence>`{3,8}+|(?<![^\n ])~~~)[\w+#.:=/\" -]{0,60}+(?=[\r\n])"
_CLOSING_FENCE = rf"[ \t>]{{0,40}}+(?P<taken>(?P<fence>`{{3,8}}+|~~~))[ \t]{{0,8}}+{_LINE_END}"
_HTML_BLOCK = (
    rf"<pre[^<>]{{0,200}}+><code[^<>]{{0,200}}+>(?P<code>[^<]{{1,{MAX_HTML_BLOCK_CHARS}}}+)</code>"
)
_LINE = regex.compile(r"[^\r\n]+")
_PROSE = r"[\p{Lu}\p{Lo}][^\r\n`{}=<>_\\|;]{0,500}+(?<=[\p{L}\p{N}][.!?。！？])"


def _is_ordinary(code: str) -> bool:
    """Whether text marked as code is prose, which is left to the lexicons and the usual rules."""
    return bool(_ORDINARY.fullmatch(code) or (_WORDS.fullmatch(code) and read_code(code) == code))


def _say(state: State, text: str, start: int, end: int, is_html: bool = False) -> None:
    for part in _PART.finditer(text, start, end):
        if part.start() > start and state.parsed.tail() != " ":
            state.parsed.put(" ", part.start() - 1, part.start())
        code = html.unescape(part[0]) if is_html else part[0]
        before = _SPACES.sub(" ", state.parsed.tail(_CUE_CHARS))
        if is_password(code, before):
            state.parsed.fix(Pronunciation(code, interpret_as="password"), *part.span())
        elif _is_ordinary(part[0]) or is_announced_code(part[0], before):
            state.parsed.copy(text, *part.span())
        else:
            state.parsed.fix(Pronunciation(code, interpret_as="code"), *part.span())


def _inline(state: State, match: Match) -> None:
    _say(state, match.string, *match.span("code"), is_html=match[0][0] == "<")


def _html_block(state: State, match: Match) -> None:
    for line in _LINE.finditer(match.string, *match.span("code")):
        if _SPEAKABLE.search(line[0]):
            state.parsed.mark(line.start(), line.start(), Boundary.SENTENCE)
            _say(state, match.string, *line.span(), is_html=True)


def _opening_fences(mode: tuple[Token, ...]) -> tuple[Token, ...]:
    def apply(state: State, match: Match) -> None:
        paragraph_break(state, match)
        state.mode, state.open_brackets = mode, [match["fence"]]

    indented = rf"[ \t]{{1,24}}+{_OPENING_FENCE}"
    return Token("`~", _OPENING_FENCE, apply), Token("", indented, apply)


def _closes_block(state: State, match: Match) -> bool:
    return match["fence"].startswith(state.open_brackets[0])


def _close(state: State, match: Match) -> None:
    state.parsed.mark(match.start(), match.end("taken"), Boundary.PARAGRAPH)
    state.mode = ()


def _line(state: State, match: Match) -> int:
    """Reads the rest of a line, or as much of a long one as ends at a space."""
    text, (start, end) = match.string, match.span("code")
    if match["more"] is not None and (space := text.rfind(" ", start + 1, end)) > 0:
        end = space
    # A line of closing brackets tells a listener nothing.
    if _SPEAKABLE.search(text, start, end):
        _say(state, text, start, end)
    return end


def _leave_block(state: State, match: Match) -> int:
    state.mode, state.line_start = (), match.start()
    return match.start()


_CLOSER = Token("", _CLOSING_FENCE, _close, accepts=_closes_block)
_READING = (
    _CLOSER,
    Token("", r"[\r\n]", sentence_break, is_closed=True),
    # An ordinary sentence does not wait for the end of its line.
    Token(
        "", r"(?<![^\n.!?]) ?(?-i:\p{Lu}\p{Ll}*+) [\p{L} ,'’]{1,200}+[.!?]", keep, is_closed=True
    ),
    Token(
        "",
        rf"(?P<code>.(?:(?!```)[^\r\n]){{0,{_PART_CHARS}}}+)"
        rf"(?:```|{_LINE_END}|(?P<more>.)(?s:..|.?\Z))",
        _line,
    ),
)
_SKIPPING = (
    _CLOSER,
    # The block was never closed, and the text ends in ordinary sentences.
    Token("", rf"(?<=\n)(?:{_PROSE}\s{{0,4}}+){{1,20}}+\Z", _leave_block),
    Token("", r"[^\r\n`~ \t>]{1,200}+|(?s:.)", drop, is_closed=True),
)

SKIPPED_BLOCKS = _opening_fences(_SKIPPING)
MARKDOWN_TOKENS = (
    *_opening_fences(_READING),
    # A stray backtick holds the text back only to the end of its sentence.
    Token(
        "`",
        r"(?<![a-z0-9`\\])(?!` )(?P<ticks>`{1,3}+)(?![\p{L} ,'’]{1,200}+[.!?] (?-i:\p{Lu}))"
        rf"(?P<code>[^\r\n]{{1,{MAX_INLINE_CHARS}}}?)(?P=ticks)",
        _inline,
        is_closed=True,
    ),
)
SKIPPED_HTML_BLOCKS = (Token("<", _HTML_BLOCK, paragraph_break, is_closed=True),)
HTML_TOKENS = (
    Token("<", _HTML_BLOCK, _html_block, is_closed=True),
    Token(
        "<", rf"<code>(?P<code>[^<\r\n]{{1,{MAX_INLINE_CHARS}}}+)</code>", _inline, is_closed=True
    ),
)
