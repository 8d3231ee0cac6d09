"""Turns what is written into what is said, keeping track of where each part came from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex

from engines.contract import Span
from serve_app.text.foreign_words import romanise
from serve_app.text.parsed import PLACEHOLDER, FixedReading, Pronunciation
from serve_app.text.registry import rules_for
from serve_app.text.rules import MINIMAL_RULES, Rules
from serve_app.text.say_as import disambiguate

_HAN = regex.compile(r"\p{Han}")
_POSSESSIVE = regex.compile(r"['’]s\b")
_LETTER_A = regex.compile(r"(?<![A-Za-z.])A\.(?![A-Za-z])")
_WORD_FOLLOWS = regex.compile(r" *\w")
_LAST_SOUND = regex.compile(r"(?:(?P<sibilant>[szʃʒʧʤ])|(?P<voiceless>[ptkfθ]))\W*$")


def to_spans(
    text: str,
    start: int,
    end: int,
    language: str,
    fixed: Sequence[FixedReading] = (),
    *,
    normalise: bool = True,
    context_chars: int = 0,
) -> tuple[Span, ...]:
    """Returns spans that cover `text[start:end]`: one per rewritten token, one per run between.

    The rules may look `context_chars` before `start`, for a cue such as "order" before "4821".
    """
    rules = (normalise and rules_for(language)) or MINIMAL_RULES
    if language.startswith("en"):
        fixed = _with_possessives(text, end, fixed)
    by_rule = list(_by_rule(text, start - context_chars, end, rules, fixed))
    if any(left < start < right for left, right, _ in by_rule):
        by_rule = list(_by_rule(text, start, end, rules, fixed))
    rewrites = [(one.start, one.end, _said(one.pronunciation, language)) for one in fixed]
    rewrites += (_trimmed(text, *rewrite) for rewrite in by_rule if rewrite[0] >= start)
    spans: list[Span] = []
    position = start
    for left, right, said in sorted(rewrites, key=lambda rewrite: rewrite[0]):
        spoken = _without_stray_dots(said.text, text[right : min(right + 2, end)], language)
        if position < left:
            spans.append(Span(text[position:left], language, position, left))
        if spoken.strip() and (rules.spaced or spoken.isascii()):
            # "MP3" and "R&D" must not become single words.
            before = spans and spans[-1].spoken[-1:].isalnum() and spoken[0].isalnum()
            after = right < end and text[right].isalpha() and spoken[-1] != " "
            spoken = " " * bool(before) + spoken + " " * after
        spans.append(
            Span(spoken, language, left, right, said.phonemes, said.pinyin, said.is_verbatim)
        )
        position = right
    if position < end:
        spans.append(Span(text[position:end], language, position, end))
    return tuple(spans)


_Rewrite = tuple[int, int, Pronunciation]


def _by_rule(
    text: str, start: int, end: int, rules: Rules, fixed: Sequence[FixedReading]
) -> Iterator[_Rewrite]:
    masked = list(text[start:end])
    for one in fixed:
        masked[one.start - start : one.end - start] = PLACEHOLDER * (one.end - one.start)
    for left, right, spoken in rules.rewrites("".join(masked)):
        if not any(one.start < start + right and start + left < one.end for one in fixed):
            yield start + left, start + right, Pronunciation(spoken)


def _trimmed(text: str, start: int, end: int, said: Pronunciation) -> _Rewrite:
    """Trims the Chinese characters that a rule only copied, so that each keeps its own offset."""
    spoken = said.text
    while end - start > 1 and spoken[1:] and spoken[0] == text[start] and _HAN.match(spoken[0]):
        start, spoken = start + 1, spoken[1:]
    while end - start > 1 and spoken[1:] and spoken[-1] == text[end - 1] and _HAN.match(spoken[-1]):
        end, spoken = end - 1, spoken[:-1]
    return start, end, replace(said, text=spoken)


def _said(fixed: Pronunciation, language: str) -> Pronunciation:
    if fixed.phonemes or fixed.is_verbatim:
        return fixed
    text = fixed.text
    if fixed.interpret_as:
        text = disambiguate(text, fixed.interpret_as, fixed.format, language)
    text = romanise(text, language)
    return Pronunciation("".join(span.spoken for span in to_spans(text, 0, len(text), language)))


def _without_stray_dots(spoken: str, following: str, language: str) -> str:
    """Rules write the letter A as "A.", so that English does not take it for the article.

    That is a risk only before a word. Anywhere else the dot would be heard as a full stop.
    """

    def letter(match: regex.Match[str]) -> str:
        rest = spoken[match.end() :] + following
        return "A." if language.startswith("en") and _WORD_FOLLOWS.match(rest) else "A"

    return _LETTER_A.sub(letter, spoken)


def _with_possessives(text: str, end: int, fixed: Sequence[FixedReading]) -> list[FixedReading]:
    """Extends given phonemes over a following 's, which alone would be read as the letter S."""
    starts, extended = {one.start for one in fixed}, []
    for one in fixed:
        said = one.pronunciation
        ending = said.phonemes and _POSSESSIVE.match(text, one.end, end)
        if said.phonemes and ending and starts.isdisjoint(range(*ending.span())):
            last = _LAST_SOUND.search(said.phonemes)
            sound = "z" if not last else "ɪz" if last["sibilant"] else "s"
            said = replace(said, text=f"{said.text}'s", phonemes=said.phonemes + sound)
            one = FixedReading(one.start, ending.end(), said)
        extended.append(one)
    return extended
