"""Turns what is written into what is said, keeping track of where each part came from."""

from engines.contract import Span
from serve_app.text import chinese, english
from serve_app.text.languages import primary

_RULES = {"en": english.AMERICAN, "en-GB": english.BRITISH, "zh": chinese.RULES}


def to_spans(text: str, start: int, end: int, language: str) -> tuple[Span, ...]:
    """Spans that cover `text[start:end]`: one per rewritten token, one per run between."""
    rules = _RULES.get(language) or _RULES.get(primary(language))
    spans: list[Span] = []
    position = start
    for left, right, spoken in rules.rewrites(text[start:end]) if rules else ():
        left, right = start + left, start + right
        if position < left:
            spans.append(Span(text[position:left], language, position, left))
        if rules and (rules.spaced or spoken.isascii()):
            # "MP3" and "R&D" must not become single words.
            before = " " if spans and spans[-1].spoken[-1:].isalnum() else ""
            after = " " if right < end and text[right].isalpha() else ""
            spoken = before + spoken + after if spoken.strip() else spoken
        spans.append(Span(spoken, language, left, right))
        position = right
    if position < end:
        spans.append(Span(text[position:end], language, position, end))
    return tuple(spans)
