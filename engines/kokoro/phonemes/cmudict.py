"""Pronouncing dictionaries in CMUdict's format: a lower-case word and its ARPAbet on each line."""

import functools
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

Phones = tuple[str, ...]
"""ARPAbet phones. Each vowel ends in its stress: 1 for primary, 2 for secondary, 0 for none."""

WORD_BREAK = "|"
"""Stands between the phones of two words."""

_SUPPLEMENT_DIR = Path(__file__).with_name("supplement")

# CMUdict is sorted only roughly, so a binary search narrows it to this many bytes and scans them.
_SCANNED_BYTES = 2048


class SortedDictionary:
    """Looks words up in the file's bytes, which take a tenth of the memory of a dict."""

    def __init__(self, data: bytes) -> None:
        self._data = b"\n" + data

    def variants(self, word: str) -> list[Phones]:
        """Return the pronunciations of a lower-case word, in the file's order."""
        if not word.isascii() or " " in word:
            return []
        data, key = self._data, f"\n{word} ".encode()
        low, high = 0, len(data)
        while high - low > _SCANNED_BYTES:
            middle = (low + high) // 2
            start = data.rfind(b"\n", 0, middle)
            if data[start : start + len(key)] < key:
                low = middle
            else:
                high = middle
        start = data.find(key, max(0, low - _SCANNED_BYTES), high + _SCANNED_BYTES)
        variants = []
        # Later variants follow the first, as "word(2)" and so on.
        while start >= 0 and data.startswith((key, key[:-1] + b"("), start):
            end = data.index(b"\n", start + 1)
            variants.append(_parse(data[start:end].decode())[1])
            start = end
        return variants

    def __contains__(self, word: str) -> bool:
        return bool(self.variants(word))

    def __iter__(self) -> Iterator[tuple[str, Phones]]:
        """Yield every pronunciation, including a word's second and later ones."""
        return entries(self._data.decode())


def entries(text: str) -> Iterator[tuple[str, Phones]]:
    """Yield the word and the phones of each line that is not blank or a comment."""
    return (_parse(line) for line in text.splitlines() if line and not line.startswith("#"))


def _parse(line: str) -> tuple[str, Phones]:
    word, *phones = line.partition("#")[0].split()
    return word.partition("(")[0], tuple(phones)


@functools.cache
def cmudict() -> SortedDictionary:
    """Load the CMU Pronouncing Dictionary."""
    # The dictionary has a BSD licence. The package's own code is GPL, and is never imported.
    path = distribution("cmudict").locate_file("cmudict/data/cmudict.dict")
    return SortedDictionary(Path(str(path)).read_bytes())


@functools.cache
def supplement(name: str) -> dict[str, Phones]:
    """Load one of this project's own word lists from the `supplement` folder."""
    return dict(entries((_SUPPLEMENT_DIR / f"{name}.dict").read_text(encoding="utf-8")))
