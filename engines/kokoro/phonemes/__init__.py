"""Converts text to the phoneme strings that Kokoro v1.0 was trained on."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from itertools import accumulate, islice, pairwise
from pathlib import Path

import regex

from engines.contract import Span, UnspeakableError, WordPhonemes
from engines.kokoro.layout import require_languages
from engines.kokoro.phonemes.runs import Run, runs_of
from engines.kokoro.phonemes.symbols import PHONEME_WORD, from_ipa, join, nearest
from engines.kokoro.phonemes.typography import has_han, simplify

_WRITTEN = regex.compile(r"(?P<han>\p{Han}+)|(?:(?!--|\.\.)[^\s\p{Han}—–…，。、；：！？（）।॥¿¡])+")
_WITHOUT_MARKS = regex.compile(r"(?s)[\p{L}\p{N}\p{S}&%@](?:.*[\p{L}\p{M}\p{N}\p{S}&%@])?")
_CHARACTER = regex.compile(r"\X")

Extents = Iterator[tuple[int, int, int]]
_Word = tuple[int, int, list[str]]
"""A word's start and end in the spoken text, and its phoneme words when it is read alone."""


class Phonemizer:
    """Converts spans to phonemes. It loads everything up front, and is then thread-safe."""

    def __init__(self, languages: Collection[str], cache_dir: Path) -> None:
        # Imported here because an ingress imports this package just for its alphabet.
        from threadpoolctl import ThreadpoolController

        from engines.kokoro.phonemes.readers import Readers

        require_languages(languages)
        self._readers = Readers(languages, cache_dir)
        # The readers' models multiply small matrices. Spread over cores that the vocoder is using,
        # each product waits for a thread to be scheduled, and a sentence takes five times as long.
        self._on_one_thread = partial(
            ThreadpoolController().select(user_api="blas").limit, limits=1
        )

    def __call__(self, spans: Sequence[Span]) -> str:
        """Return a segment's phonemes. Text with nothing to say gives only its punctuation."""
        phonemes = ""
        # Runs are read from the last, because a word's sound depends on the sound after it.
        with self._on_one_thread():
            for run in reversed(list(runs_of(spans))):
                phonemes = join(self._read(run, following=phonemes), phonemes)
        return " ".join(phonemes.split())

    def words(self, spans: Sequence[Span]) -> Extents:
        """Yield each word's start and end in the spoken text, and its number of phoneme words."""
        with self._on_one_thread():
            words = self._words(spans)
        return ((start, end, len(sounds)) for start, end, sounds in words)

    def word_phonemes(self, spans: Sequence[Span], phonemes: str) -> Iterator[WordPhonemes]:
        """Yield each word with its part of `phonemes`, which are those of the whole segment."""
        with self._on_one_thread():
            words, syllables = self._words(spans), self._syllables(spans)
        alone = [sound for *_, sounds in words for sound in sounds]
        in_context = iter(_aligned(alone, PHONEME_WORD.findall(phonemes)))
        starts = accumulate((len(span.spoken) for span in spans), initial=0)
        span_at = dict(zip(starts, spans, strict=False))
        for start, end, sounds in words:
            said = " ".join(islice(in_context, len(sounds)))
            if start not in syllables:
                pinyin = span_at[start].pinyin if start in span_at else None
                yield WordPhonemes(start, end, said, pinyin)
                continue
            # A number and the character after it may be one word, but were written as two.
            edges = [start, *(at for at in range(start + 1, end) if at in span_at), end]
            for left, right in pairwise(edges):
                own = [syllables[at] for at in range(left, right) if at in syllables]
                said = "".join(sound for _, sound in own)
                yield WordPhonemes(left, right, said, " ".join(pinyin for pinyin, _ in own))

    def _syllables(self, spans: Sequence[Span]) -> dict[int, tuple[str, str]]:
        """Return the pinyin and the phonemes of each Chinese character, by its offset."""
        found = {}
        for run in runs_of(spans):
            if (chinese := self._readers.chinese) and _is_chinese(run):
                text, fixed, offsets = run.for_chinese_reader()
                for index, pinyin, sound in chinese.syllables(text, fixed):
                    if index in offsets:
                        found[run.offset + offsets[index]] = pinyin, sound
        return found

    def _words(self, spans: Sequence[Span]) -> list[_Word]:
        return [
            (run.offset + start, run.offset + end, sounds)
            for run in runs_of(spans)
            for start, end, sounds in self._words_of(run)
            if sounds
        ]

    def _words_of(self, run: Run) -> Iterator[_Word]:
        def sounds(spoken: str) -> list[str]:
            alone = Run(replace(run.span, spoken=spoken), 0, {})
            return PHONEME_WORD.findall(self._read(alone, ""))

        text = run.span.spoken
        if run.span.phonemes is not None:
            yield 0, len(text), sounds(text)
            return
        if run.language == "ja":
            yield from self._japanese_words(text)
            return
        chinese = self._readers.chinese
        for token in _WRITTEN.finditer(text):
            if token["han"] and chinese:
                edges = accumulate(map(len, chinese.cut(token[0])), initial=token.start())
                # Each counts as one phoneme word. `_syllables` supplies its sounds if needed.
                yield from ((start, end, [""]) for start, end in pairwise(edges))
            elif word := _WITHOUT_MARKS.search(text, *token.span()):
                yield word.start(), word.end(), sounds(token[0])

    def _japanese_words(self, spoken: str) -> Iterator[_Word]:
        """Segment the whole sentence, as Japanese requires, and map each word back to `spoken`."""
        if not (japanese := self._readers.japanese):
            raise _not_loaded("ja")
        traced = [
            (simple, written)
            for written in _CHARACTER.finditer(spoken)
            for simple in simplify(written[0])
        ]
        for start, end, phonemes in japanese.words("".join(simple for simple, _ in traced)):
            first, last = traced[start][1], traced[end - 1][1]
            yield first.start(), last.end(), PHONEME_WORD.findall(phonemes)

    def _read(self, run: Run, following: str) -> str:
        readers, span = self._readers, run.span
        if span.phonemes is not None:
            before = " " if span.spoken[:1].isspace() else ""
            after = " " if span.spoken[-1:].isspace() else ""
            return before + self._given(run, span.phonemes) + after
        if _is_chinese(run):
            if not readers.chinese:
                raise _not_loaded("zh-CN")
            return readers.chinese(*run.for_chinese_reader()[:2])
        text = simplify(span.spoken)
        if run.language == "ja" and readers.japanese:
            return readers.japanese(text)
        if run.language in readers.phrases:
            return readers.phrases[run.language](text)
        if span.language in readers.english:
            return readers.english[span.language](text, following)
        raise _not_loaded(span.language)

    def _given(self, run: Run, ipa: str) -> str:
        if run.span.is_verbatim:
            return nearest(ipa)
        if not (run.span.pinyin and run.language == "zh" and self._readers.chinese):
            return from_ipa(ipa, run.span.language)
        syllables = run.span.pinyin.split()
        # Any character will do as a placeholder, since every syllable is given.
        said = self._readers.chinese.syllables("某" * len(syllables), dict(enumerate(syllables)))
        return "".join(sound for *_, sound in said)


def _is_chinese(run: Run) -> bool:
    if run.span.phonemes is not None or run.language == "ja":
        return False
    return run.language == "zh" or has_han(simplify(run.span.spoken))


def _aligned(alone: list[str], in_context: list[str]) -> list[str]:
    """Return the counterpart in the sentence of each phoneme word in `alone`.

    Where the sentence runs words together, they have no counterparts, and stay as they are.
    """
    if len(alone) == len(in_context):
        return in_context
    aligned = alone.copy()
    for _, a, a_end, b, b_end in SequenceMatcher(None, alone, in_context, False).get_opcodes():
        if a_end - a == b_end - b:
            aligned[a:a_end] = in_context[b:b_end]
    return aligned


def _not_loaded(language: str) -> UnspeakableError:
    return UnspeakableError(f"This engine was not started with the language {language}.")
