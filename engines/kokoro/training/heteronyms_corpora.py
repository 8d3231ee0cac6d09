"""Reads the labelled text that the English tagger and heteronym classifier are fitted on."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import regex
from num2words import num2words

from engines.kokoro.phonemes.heteronym_readings import (
    ADJECTIVE_TAGS,
    NOUN_TAGS,
    VERB_TAGS,
    Reading,
    readings_of,
)
from engines.kokoro.phonemes.tagger import TOKEN
from engines.kokoro.phonemes.typography import simplify

LINES = Path(__file__).with_name("heteronyms_lines.txt")

_NUMBER = regex.compile(r"(?P<digits>[0-9]+(?:,[0-9]{3})*)(?P<ordinal>(?:st|nd|rd|th)\b)?")
_YEARS = range(1500, 2100)
_MARKED_WORD = regex.compile(r"(\p{L}+)/([a-z]+)")

# The homograph data's word ids whose ending does not tell which of our readings they are.
_READING_NAMES = {
    word_id: name
    for name, word_ids in {
        "verb": "affect compress correlate_nou-vrb intrigue_nou-vrb isolate transform sow "
        "axes_nou-vrb bow_nou-ship ravel_nou",
        "usual": "aged august blessed_vrb bologna celtic content_adj-nou-vrb jesus job "
        "lead_nou-vrb learned_vrb mate minute mobile pasty_nou polish read_present reading_en "
        "rodeo row_1 sake upset_vrb wound_nou-vrb",
        "adjective": "aged_adj august_adj blessed_adj close_adj-nou invalid_adj learned_adj "
        "minute_adj pasty_adj",
        "name": "august_nam bologna_geo celtic_adj-nou-sports jesus_es job_bible mobile_geo "
        "nestle_nam polish_geo ravel_nam reading_geo rodeo_geo",
        "past": "read_past wound_vrb",
        "drink": "mate_nou sake_jp",
        "music": "bass",
        "fish": "bass_corp",
        "metal": "lead_nou",
        "quarrel": "row_2",
        "sculpture": "mobile_nou-art",
    }.items()
    for word_id in word_ids.split()
}


@dataclass
class Sentence:
    tokens: list[str] = field(default_factory=list)
    tags: dict[int, frozenset[str]] = field(default_factory=dict)
    """By a token's index, the tags that its label allows. Unlabelled tokens are absent."""
    readings: dict[int, Reading] = field(default_factory=dict)

    def add(self, text: str, tags: frozenset[str] = frozenset()) -> None:
        """Append text, with its numbers as words, because that is how it reaches the tagger."""
        for token in TOKEN.findall(_NUMBER.sub(_in_words, simplify(text))):
            if tags:
                self.tags[len(self.tokens)] = tags
            self.tokens.append(token)

    def add_heteronym(self, word: str, name: str) -> None:
        named = {reading.name: reading for reading in readings_of(word.lower())}
        if name not in named:
            raise ValueError(f"{word!r} has no reading called {name!r}, only {', '.join(named)}.")
        self.readings[len(self.tokens)] = named[name]
        self.add(word, named[name].tags)


def homographs(folder: Path) -> Iterator[Sentence]:
    """Read the training part of WikipediaHomographData, whose offsets count bytes."""
    for path in sorted(folder.glob("data/train/*.tsv")):
        for row in csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t"):
            text, start, end = row["sentence"].encode(), int(row["start"]), int(row["end"])
            word = text[start:end].decode(errors="ignore")
            # An accent, as in "résumé", tells the reading by itself.
            if word.lower() != row["homograph"]:
                continue
            regular = "verb" if row["wordid"].endswith("_vrb") else "noun"
            sentence = Sentence()
            sentence.add(text[:start].decode())
            sentence.add_heteronym(word, _READING_NAMES.get(row["wordid"], regular))
            sentence.add(text[end:].decode())
            yield sentence


def conversation(path: Path = LINES) -> Iterator[Sentence]:
    """Read lines in which a heteronym is followed by a slash and the name of its reading."""
    for line in path.read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            sentence, parts = Sentence(), _MARKED_WORD.split(line)
            sentence.add(parts[0])
            for word, name, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
                sentence.add_heteronym(word, name)
                sentence.add(after)
            yield sentence


def treebank(folder: Path) -> Iterator[Sentence]:
    """Read every document of UD_English-EWT, with its Penn Treebank tags."""
    for path in sorted(folder.glob("not-to-release/sources/*/*.conllu")):
        for block in path.read_text("utf-8").split("\n\n"):
            sentence = Sentence()
            for row in (line.split("\t") for line in block.splitlines()):
                if row and row[0].isdigit():
                    # An ending such as 's is one token only while it is attached to a word.
                    if regex.fullmatch(r"['’]\p{L}+", row[1]):
                        sentence.tags[len(sentence.tokens)] = frozenset({row[4]})
                        sentence.tokens.append(simplify(row[1]))
                    else:
                        sentence.add(row[1], frozenset({row[4]}))
            if sentence.tokens:
                yield sentence


def wordnet(folder: Path) -> Iterator[Sentence]:
    """Read WordNet's examples, which are short, often imperative, and label the word they show."""
    parts = {"verb": VERB_TAGS, "noun": NOUN_TAGS, "adj": ADJECTIVE_TAGS | VERB_TAGS}
    for part, tags in parts.items():
        for line in (folder / f"data.{part}").read_text("utf-8").splitlines():
            if not line[0].isdigit():
                continue
            fields = line.split()
            lemmas = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
            forms = {lemma + end for lemma in lemmas for end in ("", "s", "es", "d", "ed")}
            # One example for each adjective's sense is enough to balance the others.
            for example in regex.findall(r'"([^"]+)"', line)[: 1 if part == "adj" else None]:
                sentence = Sentence()
                sentence.add(example[0].upper() + example[1:] + "." * example[-1].isalpha())
                found = [i for i, token in enumerate(sentence.tokens) if token.lower() in forms]
                if len(found) == 1:
                    sentence.tags[found[0]] = tags
                    yield sentence


def _in_words(number: regex.Match[str]) -> str:
    digits = number["digits"]
    value = int(digits.replace(",", "")[:6])
    is_year = value in _YEARS and "," not in digits
    kind = "ordinal" if number["ordinal"] else "year" if is_year else "cardinal"
    return f" {num2words(value, to=kind).replace(',', '').replace(' and ', ' ')} "
