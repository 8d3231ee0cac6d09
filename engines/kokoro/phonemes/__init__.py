"""Text to the phoneme strings that Kokoro v1.0 was trained on."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from pathlib import Path

import regex

from engines.contract import EngineError, Span, UnspeakableError
from engines.kokoro.layout import LANGUAGES
from engines.kokoro.phonemes.chinese import Chinese, has_han
from engines.kokoro.phonemes.english import English
from engines.kokoro.phonemes.espeak import Espeak
from engines.kokoro.phonemes.symbols import PHONEME_WORD, from_ipa, join
from engines.kokoro.phonemes.typography import simplify

_WRITTEN = regex.compile(
    r"(?P<han>\p{Han}+)|(?:(?!--|\.\.)[^\s\p{Han}—–…，。、；：！？（）])+",
)
_WITHOUT_MARKS = regex.compile(r"(?s)[\p{L}\p{N}\p{S}&%@](?:.*[\p{L}\p{M}\p{N}\p{S}&%@])?")


class Phonemizer:
    """Loads everything up front, and may then be called from any thread."""

    def __init__(self, languages: Collection[str], cache_dir: Path) -> None:
        if unknown := sorted(set(languages) - set(LANGUAGES)):
            raise EngineError(
                f"Kokoro has no phonemes for {', '.join(unknown)}; "
                f"choose from {', '.join(LANGUAGES)}."
            )
        espeak = Espeak()
        # Chinese needs this too, for the Latin words in it.
        american = English(espeak, british=False)
        self._readers: dict[str, English | Chinese] = {}
        if "en" in languages:
            self._readers["en-US"] = american
            self._readers["en-GB"] = English(espeak, british=True)
        if "zh" in languages:
            self._readers["zh-CN"] = Chinese(american, cache_dir)

    def __call__(self, spans: Sequence[Span]) -> str:
        """One segment's phonemes. Text with nothing to say gives only its punctuation, if any."""
        phonemes = ""
        # Backwards, because how a word is said depends on the sound that follows it.
        for span in reversed(list(_merged(spans))):
            phonemes = join(self._read(span, following=phonemes), phonemes)
        return " ".join(phonemes.split())

    def words(self, spans: Sequence[Span]) -> Iterator[tuple[int, int, int]]:
        """Each word's start and end in the spoken text, and how many words of phonemes it makes."""
        offset = 0
        for span in _merged(spans):
            for start, end, count in self._words_of(span):
                if count:
                    yield offset + start, offset + end, count
            offset += len(span.spoken)

    def _words_of(self, span: Span) -> Iterator[tuple[int, int, int]]:
        def count(spoken: str) -> int:
            return len(PHONEME_WORD.findall(self._read(replace(span, spoken=spoken), "")))

        if span.phonemes is not None:
            yield 0, len(span.spoken), count(span.spoken)
            return
        chinese = self._readers.get("zh-CN")
        for run in _WRITTEN.finditer(span.spoken):
            if run["han"] and isinstance(chinese, Chinese):
                edges = accumulate(map(len, chinese.cut(run[0])), initial=run.start())
                yield from ((start, end, 1) for start, end in pairwise(edges))
            elif word := _WITHOUT_MARKS.search(span.spoken, *run.span()):
                yield word.start(), word.end(), count(run[0])

    def _read(self, span: Span, following: str) -> str:
        if span.phonemes is not None:
            before = " " if span.spoken[:1].isspace() else ""
            after = " " if span.spoken[-1:].isspace() else ""
            return before + from_ipa(span.phonemes) + after
        text = simplify(span.spoken)
        language = "zh-CN" if has_han(text) else span.language
        match self._readers.get(language):
            case English() as english:
                return english(text, following)
            case Chinese() as chinese:
                return chinese(text)
        raise UnspeakableError(f"This engine was not started with the language {language}.")


def _merged(spans: Sequence[Span]) -> Iterator[Span]:
    """Join neighbours of one language, so that span borders do not change what is said."""
    for (_, is_text), group in groupby(spans, lambda span: (span.language, span.phonemes is None)):
        run = list(group)
        if is_text:
            yield replace(run[0], spoken="".join(span.spoken for span in run), end=run[-1].end)
        else:
            yield from run
