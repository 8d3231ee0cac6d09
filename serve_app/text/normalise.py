"""Turns what is written into what is said, keeping track of where each part came from."""

from collections.abc import Iterator, Sequence

from engines.contract import Span
from serve_app.text.draft import STAND_IN, Fixed, Pronunciation
from serve_app.text.rulebook import rules_for
from serve_app.text.rules import BARE, Rules
from serve_app.text.say_as import unmistakable


def to_spans(
    text: str,
    start: int,
    end: int,
    language: str,
    fixed: Sequence[Fixed] = (),
    *,
    normalise: bool = True,
) -> tuple[Span, ...]:
    """Spans that cover `text[start:end]`: one per rewritten token, one per run between."""
    rules = (normalise and rules_for(language)) or BARE
    rewrites = [_as_fixed(one, language) for one in fixed]
    rewrites += _by_rule(text, start, end, rules, fixed)
    spans: list[Span] = []
    position = start
    for left, right, spoken, phonemes in sorted(rewrites, key=lambda rewrite: rewrite[0]):
        if position < left:
            spans.append(Span(text[position:left], language, position, left))
        if spoken.strip() and (rules.spaced or spoken.isascii()):
            # "MP3" and "R&D" must not become single words.
            before = spans and spans[-1].spoken[-1:].isalnum() and spoken[0].isalnum()
            after = right < end and text[right].isalpha() and spoken[-1] != " "
            spoken = " " * bool(before) + spoken + " " * after
        spans.append(Span(spoken, language, left, right, phonemes))
        position = right
    if position < end:
        spans.append(Span(text[position:end], language, position, end))
    return tuple(spans)


_Rewrite = tuple[int, int, str, str | None]


def _by_rule(
    text: str, start: int, end: int, rules: Rules, fixed: Sequence[Fixed]
) -> Iterator[_Rewrite]:
    masked = list(text[start:end])
    for one in fixed:
        masked[one.start - start : one.end - start] = STAND_IN * (one.end - one.start)
    for left, right, spoken in rules.rewrites("".join(masked)):
        if not any(one.start < start + right and start + left < one.end for one in fixed):
            yield start + left, start + right, spoken, None


def _as_fixed(fixed: Fixed, language: str) -> _Rewrite:
    return (
        fixed.start,
        fixed.end,
        _words(fixed.pronunciation, language),
        fixed.pronunciation.phonemes,
    )


def _words(fixed: Pronunciation, language: str) -> str:
    text = fixed.text
    if fixed.phonemes:
        return text
    if fixed.interpret_as:
        text = unmistakable(text, fixed.interpret_as, fixed.format, language)
    return "".join(span.spoken for span in to_spans(text, 0, len(text), language))
