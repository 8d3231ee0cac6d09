"""Pronunciations that the operator or the caller gives for particular words."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from unicodedata import normalize

import regex

from serve_app.text.alphabets import has_tones, transcription
from serve_app.text.languages import primary
from serve_app.text.parsed import FixedReading, Pronunciation

MAX_WORD_CHARS = 100

_SPACED = r"[[\p{L}\p{N}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}]]"
_INSIDE_WORD = regex.compile(
    rf"(?V1)(?<={_SPACED})(?:{_SPACED}|['’]t\b)|(?<=\p{{Latin}}['’])[a-z]{{1,2}}\b"
    r"|[\u3099\u309a]"  # A kana's voicing mark, where it is a character of its own.
)
_HAN = regex.compile(r"\p{Han}")
_ALIKE = str.maketrans("’\u00a0\t\n", "'   ")


@dataclass(frozen=True)
class Entry:
    word: str
    """A word with no capital matches in any letter case."""
    say: str
    """Other words, or IPA, ARPAbet or pinyin between slashes."""
    language: str | None = None

    @property
    def phonemes(self) -> str | None:
        """The phonemes in IPA, whichever alphabet they were given in."""
        return self._transcription[0]

    @property
    def pinyin(self) -> str | None:
        return self._transcription[1]

    @cached_property
    def _transcription(self) -> tuple[str | None, str | None]:
        has_slashes = len(self.say) > 2 and self.say[0] == self.say[-1] == "/"
        written = self.say[1:-1] if has_slashes else self.say
        # For a Chinese word, pinyin with tones is unambiguous, so it needs no slashes.
        if _HAN.search(self.word) and has_tones(written):
            return transcription(written, "pinyin")
        return transcription(written, None) if has_slashes else (None, None)


class Lexicon:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = tuple(entries)
        self.version = hashlib.sha256(ascii(self.entries).encode()).hexdigest()
        # An accent may be a character of its own, in the entry or in the text.
        self._by_key = {
            (spell(entry.word).translate(_ALIKE), entry.language): entry
            for spell in (partial(normalize, "NFD"), partial(normalize, "NFC"), str)
            for entry in self.entries
        }
        lengths = defaultdict(set)
        for word, _ in self._by_key:
            lengths[word[0].lower()].add(len(word))
        self._lengths = {first: sorted(found, reverse=True) for first, found in lengths.items()}

    def find(self, text: str, start: int, end: int, language: str) -> Iterator[FixedReading]:
        """Yields the longest entry at each position. In scripts with spaces, whole words match."""
        position = start
        while self.entries and position < end:
            found = self._at(text, position, end, language)
            position = found.end if found else position + 1
            if found:
                yield found

    def _at(self, text: str, start: int, end: int, language: str) -> FixedReading | None:
        lengths = self._lengths.get(text[start].lower())
        if not lengths or _INSIDE_WORD.match(text, start):
            return None
        for stop in (start + length for length in lengths if start + length <= end):
            written = text[start:stop].translate(_ALIKE)
            for word in (written, written.lower()):
                for tag in (language, primary(language), None):
                    entry = self._by_key.get((word, tag))
                    if entry and not _INSIDE_WORD.match(text, stop):
                        said = written if entry.phonemes else entry.say
                        sounds = Pronunciation(said, entry.phonemes, pinyin=entry.pinyin)
                        return FixedReading(start, stop, sounds)
        return None
