"""The parser's state, the `Token` class, and the actions that many kinds of markup share."""

from collections.abc import Callable
from dataclasses import dataclass, field

import regex

from serve_app.text.boundaries import Boundary
from serve_app.text.options import TagVoice
from serve_app.text.parsed import ParsedText, Style

Match = regex.Match[str]

NOT_A_LINK = r"(?:[^(]|\Z)"
"""Goes after a closing square bracket in a pattern, to rule out a Markdown link."""
_CLOSING_MARKS = frozenset(".,;:!?)。，、；：！？）।")
_WEAK_MARKS = frozenset(",;:，、；：")
_SPACED_WORD = regex.compile(r"(?V1)[[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}]]")


@dataclass
class State:
    parsed: ParsedText
    line_start: int = 0
    line_ends_with: Boundary | None = None
    in_table_row: bool = False
    closers: dict[int, int] = field(default_factory=dict)
    """Maps the start of a link's `](target)` to its end, so that it is skipped when reached."""
    hidden_until: regex.Pattern[str] | None = None
    open_tags: list[tuple[str, Style]] = field(default_factory=list)
    """The open SSML tags, each with the style that its closing tag restores."""
    open_emphasis: set[str] = field(default_factory=set)
    """The runs of stars that have opened emphasis in this line and not yet closed it."""
    removed_until: int = -1
    """The end of the last text that `remove` took out."""
    mode: tuple["Token", ...] = ()
    """Inside a code block or a tool call, these replace all other tokens. One must match."""
    open_brackets: list[str] = field(default_factory=list)
    """What must be closed to leave the mode: a code block's fence, or JSON's brackets."""
    tag_voices: dict[str, TagVoice] = field(default_factory=dict)
    """The voices that a `[voice:NAME]` tag may choose, by name."""
    voice_rate: float = 1.0
    """The rate of the last such voice, which a `[rate:…]` tag multiplies."""

    def end_line(self, text: str, position: int) -> None:
        if self.line_ends_with:
            self.parsed.mark(position, position, self.line_ends_with)
        self.parsed.copy(text, position, position + 1)
        self.line_start, self.line_ends_with, self.in_table_row = position + 1, None, False
        self.open_emphasis.clear()

    def tidy_after_removal(self, following: str) -> bool:
        """Fixes spaces and punctuation after a removal. Returns True if `following` is dropped."""
        parsed = self.parsed
        if following == " ":
            return parsed.tail() in " \n"
        if following in _CLOSING_MARKS:
            parsed.trim_spaces()
            last = parsed.tail()
            is_repeated = last in _CLOSING_MARKS and last not in ")）" and following not in ")）"
            return is_repeated and (following in _WEAK_MARKS or last not in _WEAK_MARKS)
        if _SPACED_WORD.match(following) and parsed.tail() not in " \n(\"“'":
            parsed.put(" ", self.removed_until - 1, self.removed_until)
        return False


def taken(match: Match) -> tuple[int, int]:
    """Returns the range that a token consumes, without the text that it only looks ahead at."""
    return match.start(), match.end("taken" if "taken" in match.re.groupindex else 0)


def drop(state: State, match: Match) -> None:
    if state.removed_until == match.start():
        state.removed_until = match.end()


def keep(state: State, match: Match) -> None:
    state.parsed.copy(match.string, *taken(match))


def paragraph_break(state: State, match: Match) -> None:
    state.parsed.mark(*match.span(), Boundary.PARAGRAPH)


def sentence_break(state: State, match: Match) -> None:
    state.parsed.mark(*match.span(), Boundary.SENTENCE)


def remove(state: State, match: Match) -> None:
    """Takes words out of a sentence. Unlike `drop`, it leaves no stray space or comma."""
    start, state.removed_until = taken(match)
    if state.line_start == start:
        state.line_start = state.removed_until


class Token:
    """One kind of markup: a pattern, and the action to apply to its matches.

    A match that reaches the end of an incomplete text waits for more. So a pattern must be bounded,
    and more text must not change a match. A pattern that depends on what follows matches that too,
    and puts the part that it consumes in a group named `taken`.
    """

    def __init__(
        self,
        first: str,
        pattern: str,
        apply: Callable[[State, Match], int | None],
        *,
        after: str = "",
        when: Callable[[State], bool] | None = None,
        accepts: Callable[[State, Match], bool] | None = None,
        is_closed: bool = False,
    ) -> None:
        self.first = first
        """Its possible first characters, as a character class. Empty means the start of a line."""
        self.apply = apply
        """The action. It may return the position at which parsing resumes."""
        self.after = after
        """A pattern for what must precede it, which makes a common first character cheap."""
        self.when = when
        """A test made before the pattern is tried, so that no text waits needlessly."""
        self.accepts = accepts
        """A test made after the pattern has matched."""
        self.is_closed = is_closed
        """Whether it ends in a closing mark, so that a match need not wait for more text."""
        self.pattern = regex.compile(f"(?<={after})(?:{pattern})" if after else pattern, regex.I)
