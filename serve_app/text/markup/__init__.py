"""Turns a text that may still be growing into a draft. How it was chopped makes no difference."""

from functools import cache, lru_cache

import regex

from serve_app.text.draft import Draft
from serve_app.text.markup import controls, emoji, html, markdown
from serve_app.text.markup.tokens import State, Token
from serve_app.text.options import TextOptions

# The first that matches wins.
_KINDS = {
    "controls": controls.TOKENS,
    "html": html.TOKENS,
    "markdown": markdown.TOKENS,
    "emoji": emoji.TOKENS,
}
_NEWLINE = regex.compile(r"[\r\n]")
_LONGEST_CLOSER = 16


class Markup:
    def __init__(self, options: TextOptions, longest_pause_s: float) -> None:
        self.draft = Draft(longest_pause_s)
        self.position = 0
        """How much of the written text has been taken in."""
        self._state = State(self.draft)
        self._options, self._next_stop = options, _stops(options)

    def read(self, text: str, *, is_whole: bool, most_steps: int | None = None) -> bool:
        """Goes on until more text could change the result. True if `most_steps` stopped it."""
        for _ in range(most_steps or len(text)):
            if self.position == len(text) or (end := self._step(text, is_whole)) is None:
                return False
            self.position = end
        return self.position < len(text)

    def _step(self, text: str, is_whole: bool) -> int | None:
        state, start = self._state, self.position
        if state.hidden_until:
            if closer := state.hidden_until.search(text, start):
                state.hidden_until = None
                return closer.end()
            end = len(text) if is_whole else len(text) - _LONGEST_CLOSER
            return end if end > start else None
        if start in state.closers:
            return state.closers.pop(start)
        if _NEWLINE.match(text, start):
            state.end_line(text, start)
            return start + 1
        for token in _candidates(self._options, text[start], start == state.line_start):
            if match := token.pattern.match(text, start, partial=not is_whole):
                if not is_whole and match.end() == len(text):
                    return None
                token.apply(state, match)
                return match.end("taken") if "taken" in token.pattern.groupindex else match.end()
        stop = self._next_stop.search(text, start + 1)
        self.draft.copy(text, start, end := stop.start() if stop else len(text))
        return end


def _tokens(options: TextOptions) -> list[Token]:
    return [token for kind, own in _KINDS.items() if getattr(options, kind) for token in own]


@cache
def _stops(options: TextOptions) -> regex.Pattern[str]:
    """Where plain text may end."""
    return regex.compile(rf"[\r\n\]{''.join(token.first for token in _tokens(options))}]")


@lru_cache(maxsize=4096)
def _candidates(options: TextOptions, first: str, opens_line: bool) -> list[Token]:
    return [
        token
        for token in _tokens(options)
        if (regex.match(f"[{token.first}]", first) if token.first else opens_line)
    ]
