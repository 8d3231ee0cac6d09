"""Finds how much of a growing text is safe to speak, because the next token cannot change it."""

import regex

from serve_app.text.boundaries import find_boundary

_CONTEXT_CHARS = 200
_WIDE_MARKS = "。｡！？，、；：।॥"
_TOKEN = rf"[^\s{_WIDE_MARKS}]"
_LAST_TOKEN = regex.compile(rf"(?r){_TOKEN}*")
# Matches a word that punctuation has ended. It excludes web addresses, which go on after a dot.
_CLOSED_WORD = regex.compile(
    r"(?!.*(?:@|://|(?i:www)\.|\w\.\w))(?:.*[\p{L}\p{M}]|.*[0-9]%?(?=[!?;]|(?<=%)))"
    r"""[)\]"”’»]*(?<!(?i:https?|file|ftp|mailto)(?=:))[.!?…,;:—]+[)\]"”’»]*"""
)
# The parts of an amount may have spaces between them: "$ 5", "1 200", "2.5 million", "EUR 30".
_AMOUNT_BEFORE = regex.compile(
    r"(?r)(?<!\S)(?:(?:\S{0,3}\p{Sc}|[A-Z]{3}|[-+(]?\S{0,4}[0-9](?:\S*[0-9)])?) +)+"
)
_WORD_AND_DOT_BEFORE = regex.compile(r"(?r)(?<!\S)\S*\p{L}(?P<gap>\. +)")


def finished_chars(text: str) -> int:
    """Returns the text's length without a last word or amount that may be incomplete."""
    floor = max(len(text) - _CONTEXT_CHARS, 0)
    last = _LAST_TOKEN.match(text, floor)
    assert last
    if _CLOSED_WORD.fullmatch(last[0]) and not _is_abbreviation(text, len(text) - 1):
        return len(text)
    end = last.start()
    if amount := _AMOUNT_BEFORE.match(text, floor, end):
        end = amount.start()
    title = _WORD_AND_DOT_BEFORE.match(text, floor, end)
    return title.start() if title and _is_abbreviation(text, title.start("gap")) else end


def _is_abbreviation(text: str, dot: int) -> bool:
    """Whether `text[dot]` is a dot that would not end the sentence, even before a capital."""
    probe = text[max(dot - _CONTEXT_CHARS, 0) : dot] + ". Smith"
    gap = probe.rindex(". ")
    return text[dot] == "." and find_boundary(probe, gap, gap + 2) is None
