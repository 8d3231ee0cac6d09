"""Parses the markup of a text as it arrives. The result does not depend on how it was chunked."""

from dataclasses import replace
from functools import cache, lru_cache
from itertools import count

import regex

from serve_app.text.markup import (
    chat,
    citations,
    code,
    controls,
    html,
    hyphenation,
    latex,
    markdown,
    stage_directions,
    strikethrough,
    symbols,
    verbatim,
    voice_tags,
)
from serve_app.text.markup.tokens import State, Token, taken
from serve_app.text.options import DialectOptions, TextOptions
from serve_app.text.parsed import ParsedText

# Each group of tokens is listed with the options that must be on for it (or off, after "not"). The
# first token that matches wins.
_KINDS = (
    (["phonemes"], verbatim.PHONEMES),
    (["voice_tags"], voice_tags.TOKENS),
    (["markdown", "reasoning"], chat.FENCED_REASONING),
    (["markdown", "latex"], latex.FENCED),
    (["markdown", "not code_blocks"], code.SKIPPED_BLOCKS),
    (["markdown", "code"], code.MARKDOWN_TOKENS),
    (["html", "not code_blocks"], code.SKIPPED_HTML_BLOCKS),
    (["html", "code"], code.HTML_TOKENS),
    (["reasoning"], chat.REASONING),
    (["reasoning", "html"], chat.HTML_REASONING),
    (["special_tokens"], chat.SPECIAL_TOKENS),
    (["strikethrough", "html"], strikethrough.HTML_TOKENS),
    (["controls"], controls.TOKENS),
    (["citations"], citations.TOKENS),
    (["citations", "markdown"], citations.LINKS),
    (["stage_directions"], stage_directions.BRACKETED),
    (["stage_directions", "markdown"], stage_directions.EMPHASISED),
    (["strikethrough", "markdown"], strikethrough.MARKDOWN_TOKENS),
    (["latex"], latex.TOKENS),
    (["symbols", "emoji"], symbols.TOKENS),
    (["hyphenation"], hyphenation.TOKENS),
    (["html"], html.TOKENS),
    (["markdown"], markdown.TOKENS),
    (["emoji"], symbols.EMOJI),
    (["verbatim_urls"], verbatim.URLS),
    (["verbatim_emails"], verbatim.EMAILS),
    (["verbatim_phone_numbers"], verbatim.PHONE_NUMBERS),
    (["verbatim_plurals"], verbatim.PLURALS),
    (["verbatim_symbols"], verbatim.SYMBOLS),
)
_OPTION_SETS_CACHED = 64
_RUN_CHARS = 256
"""The most plain text that one step takes, so that a step is short however long the text is."""


class Markup:
    def __init__(self, options: TextOptions, longest_pause_s: float) -> None:
        self.parsed = ParsedText(longest_pause_s)
        self.position = 0
        """How much of the written text has been parsed. The rest waits for more text."""
        extended = DialectOptions(**vars(options))
        self._state = State(self.parsed, tag_voices={v.name: v for v in extended.tag_voices})
        # Patterns are cached by their options, and the voices change no pattern.
        self._options = replace(extended, tag_voices=())
        self._next_token = _token_starts(self._options)

    @property
    def is_hiding(self) -> bool:
        """Whether the text so far ends inside something unspoken, such as a tool call."""
        return self._state.hidden_until is not None or chat.is_in_json(self._state)

    def read(self, text: str, *, is_whole: bool, most_steps: int | None = None) -> bool:
        """Parses until more text could change the result. Returns True if `most_steps` ran out."""
        for _ in range(most_steps) if most_steps else count():
            if self.position == len(text) or (end := self._step(text, is_whole)) is None:
                return False
            self.position = end
        return self.position < len(text)

    def _step(self, text: str, is_whole: bool) -> int | None:
        """Parses one token or run of plain text, and returns its end, or None to wait for more."""
        state, start = self._state, self.position
        if state.hidden_until:
            return self._skip_hidden(state.hidden_until, text, is_whole)
        if not state.mode:
            if start in state.closers:
                return state.closers.pop(start)
            if start == state.removed_until and state.tidy_after_removal(text[start]):
                return start + 1
            if text[start] in "\r\n":
                state.end_line(text, start)
                return start + 1
        opens_line = start == state.line_start
        for token in state.mode or _candidates(self._options, text[start], opens_line):
            if token.when and not token.when(state):
                continue
            if match := token.pattern.match(text, start, partial=not is_whole):
                may_grow = not (is_whole or token.is_closed) and match.end() == len(text)
                if match.partial or may_grow:
                    return None
                if token.accepts is None or token.accepts(state, match):
                    end = token.apply(state, match)
                    return taken(match)[1] if end is None else end
        following = self._next_token.search(text, start + 1, limit := start + _RUN_CHARS)
        end = following.start() if following else min(limit, len(text))
        self.parsed.copy(text, start, end)
        return end

    def _skip_hidden(self, closer: regex.Pattern[str], text: str, is_whole: bool) -> int | None:
        found = closer.search(text, self.position, partial=not is_whole)
        if found is None or found.partial:
            end = found.start() if found else len(text)
            return end if end > self.position else None
        self._state.hidden_until = None
        if self.parsed.tail() in "\n":
            self._state.line_start = found.end()
        return found.end()


@lru_cache(maxsize=_OPTION_SETS_CACHED)
def _tokens(options: TextOptions) -> list[Token]:
    def holds(condition: str) -> bool:
        name = condition.removeprefix("not ")
        return bool(getattr(options, name)) == (name == condition)

    return [token for conditions, own in _KINDS if all(map(holds, conditions)) for token in own]


@lru_cache(maxsize=_OPTION_SETS_CACHED)
def _token_starts(options: TextOptions) -> regex.Pattern[str]:
    """Returns a pattern for the characters at which a token or a new line may begin."""
    tokens = _tokens(options)
    anywhere = "".join(dict.fromkeys(token.first for token in tokens if not token.after))
    in_context = dict.fromkeys(f"(?<={t.after})[{t.first}]" for t in tokens if t.after)
    return regex.compile("|".join([rf"[\r\n\]{anywhere}]", *in_context]), regex.IGNORECASE)


@lru_cache(maxsize=4096)
def _candidates(options: TextOptions, first: str, opens_line: bool) -> list[Token]:
    return [
        token
        for token in _tokens(options)
        if (_one_of(token.first).match(first) if token.first else opens_line)
    ]


@cache
def _one_of(characters: str) -> regex.Pattern[str]:
    return regex.compile(f"[{characters}]")
