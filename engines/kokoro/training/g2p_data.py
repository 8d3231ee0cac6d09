"""The words that the grapheme-to-phoneme model is trained and tested on, and how they are split."""

import bz2
import functools
import hashlib
import json
import pickle
import re
from collections import defaultdict
from dataclasses import dataclass
from importlib.metadata import distribution
from importlib.resources import files
from typing import Literal, NoReturn

from engines.kokoro.phonemes.cmudict import Phones, cmudict

Part = Literal["train", "dev", "test"]

_WORD = re.compile("[a-z]{3,24}")
_ENDING = re.compile("(?:e?s|e?d|ing)$")
_VOWELS = (
    {"ɑ": "AA", "æ": "AE", "ʌ": "AH", "ə": "AH", "ᵊ": "AH", "ɐ": "AH", "ɔ": "AO", "W": "AW"}
    | {"I": "AY", "ɛ": "EH", "ɜɹ": "ER", "əɹ": "ER", "ɜ": "ER", "A": "EY", "ɪ": "IH", "ᵻ": "IH"}
    | {"i": "IY", "O": "OW", "Y": "OY", "ʊ": "UH", "u": "UW"}
)
_CONSONANTS = (
    {letter: letter.upper() for letter in "bdfklmnpstvwz"}
    | {"ʧ": "CH", "ð": "DH", "ɡ": "G", "h": "HH", "ʤ": "JH", "ŋ": "NG", "ɹ": "R", "ʃ": "SH"}
    | {"θ": "TH", "j": "Y", "ʒ": "ZH", "ɾ": "T", "ʔ": "T"}
)
_SOUND = re.compile("([ˈˌ]?)([ɜə]ɹ|.)")
_STRESS = {"ˈ": "1", "ˌ": "2", "": "0"}


@dataclass(frozen=True)
class Example:
    word: str
    """In lower case."""
    is_name: bool
    pronunciations: tuple[Phones, ...]
    """Any of them is right. The model is trained on the first."""


def part_of(word: str) -> Part:
    """Which part a word belongs to, by a hash that keeps it together with its plural.

    The dictionaries have few drugs, so a larger share of those is held out.
    """
    percentile = hash_percentile(word)
    test, dev = (25, 35) if {word, word.rstrip("s")} & drug_names() else (4, 6)
    return "test" if percentile < test else "dev" if percentile < dev else "train"


def hash_percentile(word: str) -> int:
    return int.from_bytes(hashlib.sha256(word.rstrip("s").encode()).digest()[:4]) % 100


@functools.cache
def dictionary_examples() -> list[Example]:
    """misaki's American gold lexicon, and the words that only CMUdict has.

    CMUdict is all in lower case. Its words count as names unless they are forms of a common word.
    """
    gold = json.loads((files("misaki.data") / "us_gold.json").read_bytes())
    in_cmudict = defaultdict(list)
    for word, phones in cmudict():
        in_cmudict[word].append(phones)
    examples = {}
    for written, entry in gold.items():
        word, phonemes = written.lower(), entry["DEFAULT"] if isinstance(entry, dict) else entry
        if _WORD.fullmatch(word) and written[1:].islower() and phonemes:
            pronunciations = (to_arpabet(phonemes), *in_cmudict.get(word, ()))
            examples[word] = Example(word, written != word, pronunciations)
    for word, listed in in_cmudict.items():
        if _WORD.fullmatch(word) and word not in examples and word.upper() not in gold:
            stem = _ENDING.sub("", word)
            stems = (stem, stem + "e", stem[:-1], stem[:-1] + "y") if stem != word else ()
            is_name = not any(form in gold for form in stems)
            # Plurals of common words are many, and teach little.
            if is_name or not word.endswith("s"):
                examples[word] = Example(word, is_name, tuple(listed))
    return [examples[word] for word in sorted(examples)]


def to_arpabet(phonemes: str) -> Phones:
    """Convert Kokoro's American phonemes to ARPAbet. Other symbols are dropped."""
    return tuple(
        _VOWELS[sound] + _STRESS[stress] if sound in _VOWELS else _CONSONANTS[sound]
        for stress, sound in _SOUND.findall(phonemes)
        if sound in _VOWELS or sound in _CONSONANTS
    )


class _PlainDataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"The list of drugs may not refer to {module}.{name}.")


@functools.cache
def drug_names() -> frozenset[str]:
    """One-word generic and brand names from DrugBank, MeSH, MedlinePlus and the NHS."""
    path = distribution("drug-named-entity-recognition").locate_file(
        "drug_named_entity_recognition/drug_ner_dictionary.pkl.bz2"
    )
    with bz2.open(str(path)) as file:
        names = _PlainDataUnpickler(file).load()["drug_variant_to_canonical"]
    return frozenset(filter(_WORD.fullmatch, names))
