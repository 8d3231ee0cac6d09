"""What each kind of markup is made of."""

from collections.abc import Callable
from dataclasses import dataclass, field

import regex

from serve_app.text.boundaries import Boundary
from serve_app.text.draft import Draft, Style

Match = regex.Match[str]


@dataclass
class State:
    draft: Draft
    line_start: int = 0
    line_ends_with: Boundary | None = None
    in_table_row: bool = False
    closers: dict[int, int] = field(default_factory=dict)
    """From where to where the end of a link will be skipped."""
    hidden_until: regex.Pattern[str] | None = None
    open_tags: list[tuple[str, Style]] = field(default_factory=list)
    """Each with the style that its end brings back."""

    def end_line(self, text: str, position: int) -> None:
        if self.line_ends_with:
            self.draft.mark(position, position, self.line_ends_with)
        self.draft.copy(text, position, position + 1)
        self.line_start, self.line_ends_with, self.in_table_row = position + 1, None, False


def drop(state: State, match: Match) -> None:
    pass


def keep(state: State, match: Match) -> None:
    state.draft.copy(match.string, *match.span())


class Token:
    """It is matched while the text is arriving, and held back if it reaches the end.

    So a pattern is bounded, and once it has matched, more text must not lengthen the match. If it
    has a group named `taken`, reading goes on from the end of that.
    """

    def __init__(self, first: str, pattern: str, apply: Callable[[State, Match], None]) -> None:
        """`first` is what it can begin with, as in a character class. Empty, it opens a line."""
        self.first, self.apply = first, apply
        self.pattern = regex.compile(pattern, regex.IGNORECASE)
