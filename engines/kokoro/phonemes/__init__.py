"""Text to the phoneme strings that Kokoro v1.0 was trained on."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from pathlib import Path

import regex

from engines.contract import Span, UnspeakableError
from engines.kokoro.layout import require_languages
from engines.kokoro.phonemes.symbols import PHONEME_WORD, from_ipa, join
from engines.kokoro.phonemes.typography import has_han, simplify

_WRITTEN = regex.compile(
    r"(?P<han>\p{Han}+)|(?:(?!--|\.\.)[^\s\p{Han}—–…，。、；：！？（）।॥¿¡])+",
)
_WITHOUT_MARKS = regex.compile(r"(?s)[\p{L}\p{N}\p{S}&%@](?:.*[\p{L}\p{M}\p{N}\p{S}&%@])?")
_CHARACTER = regex.compile(r"\X")

Extents = Iterator[tuple[int, int, int]]


class Phonemizer:
    """Loads everything up front, and may then be called from any thread."""

    def __init__(self, languages: Collection[str], cache_dir: Path) -> None:
        # Imported here because an ingress imports this package just for its alphabet.
        from engines.kokoro.phonemes.readers import Readers

        require_languages(languages)
        self._readers = Readers(languages, cache_dir)

    def __call__(self, spans: Sequence[Span]) -> str:
        """One segment's phonemes. Text with nothing to say gives only its punctuation, if any."""
        phonemes = ""
        # Backwards, because how a word is said depends on the sound that follows it.
        for span in reversed(list(_merged(spans))):
            phonemes = join(self._read(span, following=phonemes), phonemes)
        return " ".join(phonemes.split())

    def words(self, spans: Sequence[Span]) -> Extents:
        """Each word's start and end in the spoken text, and how many words of phonemes it makes."""
        offset = 0
        for span in _merged(spans):
            for start, end, count in self._words_of(span):
                if count:
                    yield offset + start, offset + end, count
            offset += len(span.spoken)

    def _words_of(self, span: Span) -> Extents:
        def count(spoken: str) -> int:
            return len(PHONEME_WORD.findall(self._read(replace(span, spoken=spoken), "")))

        if span.phonemes is not None:
            yield 0, len(span.spoken), count(span.spoken)
            return
        if _primary(span) == "ja":
            yield from self._japanese_words(span.spoken)
            return
        chinese = self._readers.chinese
        for run in _WRITTEN.finditer(span.spoken):
            if run["han"] and chinese:
                edges = accumulate(map(len, chinese.cut(run[0])), initial=run.start())
                yield from ((start, end, 1) for start, end in pairwise(edges))
            elif word := _WITHOUT_MARKS.search(span.spoken, *run.span()):
                yield word.start(), word.end(), count(run[0])

    def _japanese_words(self, spoken: str) -> Extents:
        """Where a word ends depends on the whole sentence, so its place is traced through it."""
        if not (japanese := self._readers.japanese):
            raise _not_loaded("ja")
        traced = [
            (simple, written)
            for written in _CHARACTER.finditer(spoken)
            for simple in simplify(written[0])
        ]
        for start, end, phonemes in japanese.words("".join(simple for simple, _ in traced)):
            first, last = traced[start][1], traced[end - 1][1]
            yield first.start(), last.end(), len(PHONEME_WORD.findall(phonemes))

    def _read(self, span: Span, following: str) -> str:
        if span.phonemes is not None:
            before = " " if span.spoken[:1].isspace() else ""
            after = " " if span.spoken[-1:].isspace() else ""
            return before + from_ipa(span.phonemes, span.language) + after
        readers, text, language = self._readers, simplify(span.spoken), _primary(span)
        if language == "ja" and readers.japanese:
            return readers.japanese(text)
        if language != "ja" and (language == "zh" or has_han(text)):
            if not readers.chinese:
                raise _not_loaded("zh-CN")
            return readers.chinese(text)
        if language in readers.phrases:
            return readers.phrases[language](text)
        if span.language in readers.english:
            return readers.english[span.language](text, following)
        raise _not_loaded(span.language)


def _primary(span: Span) -> str:
    return span.language.partition("-")[0]


def _not_loaded(language: str) -> UnspeakableError:
    return UnspeakableError(f"This engine was not started with the language {language}.")


def _merged(spans: Sequence[Span]) -> Iterator[Span]:
    """Join neighbours of one language, so that span borders do not change what is said."""
    for (_, is_text), group in groupby(spans, lambda span: (span.language, span.phonemes is None)):
        run = list(group)
        if is_text:
            yield replace(run[0], spoken="".join(span.spoken for span in run), end=run[-1].end)
        else:
            yield from run
