"""Cuts Chinese text into words with jieba, and says what is known about each word."""

import functools
import marshal
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

from engines.derived import derived_file
from engines.kokoro.phonemes.traditional import Simplifier

# Rarer words get no class, which keeps the table to a tenth of jieba's dictionary.
_MIN_COUNT_FOR_CLASS = 60
_COMMON_SURNAMES = "王李张刘陈杨黄赵吴周徐孙朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭"
_MIN_NAMES_PER_CHARACTER = 12


@dataclass(frozen=True)
class WordFacts:
    """What jieba's dictionary tells about words, besides that they exist."""

    classes: Mapping[str, str]
    """The part of speech of each common word, such as `v` or `nr`."""
    name_characters: frozenset[str]
    """The characters that are common in given names."""


class Segmenter:
    def __init__(self, cache_dir: Path) -> None:
        with warnings.catch_warnings():
            # jieba has invalid escapes in its patterns, and imports pkg_resources.
            warnings.simplefilter("ignore")
            import jieba

        tokenizer = jieba.Tokenizer()

        def tables() -> bytes:
            counts, total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
            with tokenizer.get_dict_file() as lines:
                return marshal.dumps((counts, total, *_classes_and_name_characters(lines)))

        # jieba's own cache logs, and is slower to read. The 2 is the version of this file's layout.
        path = cache_dir / f"jieba-{jieba.__version__}-2" / "tables.marshal"
        try:
            derived_file(path, lambda folder: (folder / path.name).write_bytes(tables()))
            stored = path.read_bytes()
        except OSError:
            # A read-only cache only makes the start slower.
            stored = tables()
        counts, total, classes, name_characters = marshal.loads(stored)
        tokenizer.FREQ, tokenizer.total, tokenizer.initialized = counts, total, True
        self.facts = WordFacts(classes, frozenset(name_characters))
        self._tokenizer = tokenizer
        self._simplify = Simplifier(self.is_word)

    def is_word(self, text: str) -> bool:
        return bool(self._tokenizer.FREQ.get(text))

    def simplified_words(self, han: str) -> list[str]:
        """Return the words of a run of Han characters, in simplified characters."""
        return list(self._tokenizer.cut(self._simplify(han)))

    def cut(self, han: str) -> list[str]:
        """Return the same words as `simplified_words`, but in their original characters."""
        edges = accumulate(map(len, self.simplified_words(han)), initial=0)
        return [han[start:end] for start, end in pairwise(edges)]


@functools.cache
def shared_segmenter(cache_dir: Path) -> Segmenter:
    """Return the process's one segmenter, which is shared because its tables are large."""
    return Segmenter(cache_dir)


def _classes_and_name_characters(lines: Iterable[bytes]) -> tuple[dict[str, str], set[str]]:
    classes: dict[str, str] = {}
    # One string for each class, which marshal then stores once.
    known: dict[str, str] = {}
    in_names: Counter[str] = Counter()
    for line in lines:
        word, count, word_class = line.decode().split()
        if int(count) >= _MIN_COUNT_FOR_CLASS:
            classes[word] = known.setdefault(word_class, word_class)
        if word_class.startswith("nr") and len(word) <= 3 and word[0] in _COMMON_SURNAMES:
            in_names.update(word[1:])
    return classes, {char for char, names in in_names.items() if names >= _MIN_NAMES_PER_CHARACTER}
