"""Compares the grapheme-to-phoneme model with espeak-ng on words that it was not trained on.

    python -m engines.kokoro.training.g2p_evaluate --wikipron eng_latn_us_broad.tsv

The file is data/scrape/tsv/eng_latn_us_broad.tsv of github.com/CUNY-CL/wikipron at commit 185dfcf:
Wiktionary's pronunciations, without stress. Nothing is trained on it. No set has a word of this
project's own supplement. Dictionaries differ in how they write weak vowels, so both sides are
compared in American ARPAbet with the distinctions of `_comparable` removed.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from engines.contract import UnspeakableError
from engines.download import Pin
from engines.espeak import Espeak
from engines.kokoro.phonemes.accents import to_phonemes
from engines.kokoro.phonemes.cmudict import Phones, cmudict, supplement
from engines.kokoro.phonemes.g2p import WEIGHTS, G2pModel
from engines.kokoro.phonemes.guess import SpellingRules
from engines.kokoro.phonemes.lexicon import Lexicon
from engines.kokoro.phonemes.prediction import predict
from engines.kokoro.phonemes.symbols import from_ipa
from engines.kokoro.training.g2p_data import (
    Example,
    Part,
    dictionary_examples,
    drug_names,
    hash_percentile,
    part_of,
    to_arpabet,
)

_WIKIPRON = Pin("dacb3999c770e52a59a2700153322f66389eed00769bfff166010c9313eb28ef", 2157565)
_WIKIPRON_DEV_PERCENT = 25
_NON_SYLLABIC_MARK = "\u032f"
_WORD = re.compile("[A-Za-z][a-z]{3,23}")
# Wiktionary's editors use some British and some narrow symbols in American entries.
_WIKTIONARY_SYMBOLS = {"ɒ": "ɑ", "a": "ɑ", "o": "O", "Q": "O", "ɨ": "ɪ", "T": "t", "x": "k"}
_MERGERS = (
    ("ER", "AH R"),
    ("R R", "R"),
    ("IH", "AH"),
    ("AO(?! R)", "AA"),
    ("OW R", "AO R"),
    ("AE R", "EH R"),
)

Reader = Callable[[Example], str]


def read_wikipron(path: Path) -> list[Example]:
    """Read the file's words of plain letters, taking the capitalised ones for names."""
    if flaw := _WIKIPRON.flaw(path):
        raise SystemExit(f"{path} {flaw}.")
    pronunciations = defaultdict(list)
    for line in path.read_text(encoding="utf-8").splitlines():
        word, ipa = line.split("\t")
        if _WORD.fullmatch(word):
            ipa = ipa.replace(" ", "").replace(_NON_SYLLABIC_MARK, "")
            try:
                phonemes = from_ipa(ipa, "en").translate(str.maketrans(_WIKTIONARY_SYMBOLS))
            except UnspeakableError:
                continue
            pronunciations[word].append(to_arpabet(phonemes))
    return [
        Example(word.lower(), word.istitle(), tuple(listed))
        for word, listed in pronunciations.items()
    ]


def held_out_sets(wikipron: Sequence[Example], part: Part) -> dict[str, list[Example]]:
    lexicon, drugs = Lexicon(british=False), drug_names()
    lists = ("generic_drugs", "brands", "names", "loanwords", "proper_nouns", "acronyms")
    ours = {word.lower() for name in lists for word in supplement(name)}
    listed = [e for e in dictionary_examples() if part_of(e.word) == part and e.word not in ours]
    unlisted = [
        example
        for example in wikipron
        if not (lexicon.find(example.word.capitalize()) or example.word in cmudict())
        and (hash_percentile(example.word) < _WIKIPRON_DEV_PERCENT) == (part == "dev")
    ]
    return {
        "CMUdict names": [
            e for e in listed if e.is_name and e.word not in drugs and not lexicon.find(e.word)
        ],
        "Dictionary drugs": [e for e in listed if e.word in drugs],
        "Wiktionary names": [e for e in unlisted if e.is_name and e.word not in drugs],
        "Wiktionary drugs": [e for e in unlisted if e.word in drugs],
        "Wiktionary other words": [e for e in unlisted if not e.is_name and e.word not in drugs],
    }


def score(examples: Sequence[Example], read: Reader) -> str:
    """Format the word accuracy, phoneme error rate, and accuracy with stress where known."""
    right = right_with_stress = errors = length = 0
    for example in examples:
        said = to_arpabet(read(example))
        distance, nearest = min(
            (_edit_distance(_comparable(said), _comparable(phones)), _comparable(phones))
            for phones in example.pronunciations
        )
        right += distance == 0
        errors += distance
        length += len(nearest)
        right_with_stress += any(
            (_comparable(said), _stressed_syllable(said))
            == (_comparable(phones), _stressed_syllable(phones))
            for phones in example.pronunciations
        )
    has_stress = _stressed_syllable(examples[0].pronunciations[0]) is not None
    with_stress = f"{right_with_stress / len(examples):.1%}" if has_stress else ""
    return f"{right / len(examples):.1%} | {errors / length:.1%} | {with_stress}"


def _comparable(phones: Phones) -> list[str]:
    """Remove stress, and merge the vowels that American speakers or dictionaries merge."""
    text = " ".join(phone.rstrip("012") for phone in phones)
    for pattern, replacement in _MERGERS:
        text = re.sub(rf"\b{pattern}\b", replacement, text)
    return text.split()


def _stressed_syllable(phones: Phones) -> int | None:
    stresses = [phone[-1] for phone in phones if phone[-1].isdigit()]
    return stresses.index("1") if "1" in stresses else None


def _edit_distance(left: Sequence[str], right: Sequence[str]) -> int:
    row = list(range(len(right) + 1))
    for one in left:
        above, row = row, [row[0] + 1]
        for index, other in enumerate(right):
            row.append(min(above[index] + (one != other), above[index + 1] + 1, row[-1] + 1))
    return row[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wikipron", type=Path, required=True)
    parser.add_argument("--part", choices=("dev", "test"), default="test")
    parser.add_argument("--weights", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    model, rules = G2pModel(arguments.weights), SpellingRules(Espeak(), british=False)

    def by_model(example: Example) -> str:
        phones = predict(model, example.word, example.is_name) or ()
        return to_phonemes(phones, example.word, british=False)

    readers: dict[str, Reader] = {"model": by_model, "espeak-ng": lambda e: rules(e.word)}
    print("| Set | Words | Reader | Words right | Phoneme error rate | Right with stress |")
    print("|---|---|---|---|---|---|")
    for name, examples in held_out_sets(read_wikipron(arguments.wikipron), arguments.part).items():
        for reader, read in readers.items():
            print(f"| {name} | {len(examples)} | {reader} | {score(examples, read)} |", flush=True)


if __name__ == "__main__":
    main()
