"""What each kind of markup is made of."""

from collections.abc import Callable
from dataclasses import dataclass, field

import regex

from serve_app.text.boundaries import Boundary
from serve_app.text.parsed import ParsedText, Style

Match = regex.Match[str]

NOT_A_LINK = r"(?:[^(]|\Z)"
"""Follows a closing square bracket."""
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
    """From where to where the end of a link will be skipped."""
    hidden_until: regex.Pattern[str] | None = None
    open_tags: list[tuple[str, Style]] = field(default_factory=list)
    """Each with the style that its end brings back."""
    open_emphasis: set[str] = field(default_factory=set)
    """The runs of stars that have come an odd number of times in this line."""
    removed_until: int = -1
    """Where the last thing that was taken out of a sentence ended."""
    mode: tuple["Token", ...] = ()
    """Inside a code block or a tool call, these replace all other tokens. One must match."""
    open_brackets: list[str] = field(default_factory=list)
    """What the mode is waiting to see closed: a code block's fence, or JSON's brackets."""

    def end_line(self, text: str, position: int) -> None:
        if self.line_ends_with:
            self.parsed.mark(position, position, self.line_ends_with)
        self.parsed.copy(text, position, position + 1)
        self.line_start, self.line_ends_with, self.in_table_row = position + 1, None, False
        self.open_emphasis.clear()

    def close_gap(self, following: str) -> bool:
        """Mends the spaces and punctuation around what was removed. True if `following` goes."""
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
    """What a token takes in, without the text that it only looks ahead at."""
    return match.start(), match.end("taken" if "taken" in match.re.groupindex else 0)


def drop(state: State, match: Match) -> None:
    if state.removed_until == match.start():
        state.removed_until = match.end()


def keep(state: State, match: Match) -> None:
    state.parsed.copy(match.string, *taken(match))


def remove(state: State, match: Match) -> None:
    """Takes words out of a sentence. Unlike `drop`, it leaves no stray space or comma."""
    start, state.removed_until = taken(match)
    if state.line_start == start:
        state.line_start = state.removed_until


class Token:
    """It is matched while the text is arriving, and held back if it reaches the end.

    So a pattern is bounded, and once it has matched, more text must not change the match. A pattern
    that depends on what follows therefore matches that too, and has a group named `taken`, from
    whose end reading goes on.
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
        """What it can begin with, as in a character class. Empty, it opens a line."""
        self.apply = apply
        """May return where reading goes on."""
        self.after = after
        """A pattern for what must come before it. This lets it begin with a common character."""
        self.when = when
        """Asked before the pattern is tried, so that nothing is held back in vain."""
        self.accepts = accepts
        """Asked once the pattern has matched."""
        self.is_closed = is_closed
        """It ends in a closing mark, so a match need not wait for the next character."""
        self.pattern = regex.compile(f"(?<={after})(?:{pattern})" if after else pattern, regex.I)
