"""The parts of a text that the language's rules do not read, and how each is said instead."""

from collections.abc import Sequence

from serve_app.text import foreign_words
from serve_app.text.languages import foreign_runs, unreadable
from serve_app.text.lexicon import Lexicon
from serve_app.text.parsed import FixedReading, ParsedText


class Pronunciations:
    def __init__(self, parsed: ParsedText, lexicons: Sequence[Lexicon]) -> None:
        """The first lexicon that has a word wins."""
        self._parsed, self._lexicons = parsed, lexicons

    def given(self, start: int, end: int, language: str) -> list[FixedReading]:
        """The user's pronunciations: the markup's, and then each lexicon's in what is left."""
        fixed = self._parsed.fixed_within(start, end)
        for lexicon in self._lexicons:
            for left, right in _between(fixed, start, end):
                fixed += lexicon.find(self._parsed.plain, left, right, language)
            fixed.sort(key=lambda one: one.start)
        return fixed

    def foreign(
        self, given: Sequence[FixedReading], start: int, end: int, language: str
    ) -> list[FixedReading]:
        """Pronunciations for the words in another script that `given` does not cover."""
        return [
            word
            for left, right in _between(given, start, end)
            for word in foreign_words.find(self._parsed.plain, left, right, language)
        ]

    def first_foreign_word(self, start: int, end: int, language: str) -> str | None:
        """A word in another script does not count if it has been given a pronunciation."""
        plain = self._parsed.plain
        if unreadable(plain[start:end], language):
            fixed = self.given(start, end, language)
            said = [plain[left:right] for left, right in _between(fixed, start, end)]
        else:
            fixed, said = self._parsed.fixed_within(start, end), []
        said += (one.pronunciation.text for one in fixed if not one.pronunciation.phonemes)
        return unreadable(" ".join(said), language)

    def is_all_foreign(self, start: int, end: int, language: str) -> bool:
        """Whether every word is in another script, and there are more of them than numbers."""
        plain, position, count = self._parsed.plain, start, 0
        for left, right in foreign_runs(plain, language, start, end):
            if any(map(str.isalpha, plain[position:left])):
                return False
            position, count = right, count + 1
        if not count or any(map(str.isalpha, plain[position:end])):
            return False
        numbers = sum(any(map(str.isdigit, token)) for token in plain[start:end].split())
        return count > numbers and not self.given(start, end, language)


def _between(fixed: Sequence[FixedReading], start: int, end: int) -> list[tuple[int, int]]:
    edges = [start, *(edge for one in fixed for edge in (one.start, one.end)), end]
    return list(zip(edges[::2], edges[1::2], strict=True))
