"""Predicts a word's ARPAbet with the model, guided by its accented letters and its drug stem."""

import re
import unicodedata

from engines.kokoro.phonemes.cmudict import Phones, supplement
from engines.kokoro.phonemes.g2p import G2pModel
from engines.kokoro.phonemes.symbols import ENGLISH_VOWELS, PRIMARY

_MIN_LETTERS_BEFORE_STEM = 2
_ANY_VOWEL = "*"
_LAST_VOWEL = re.compile("[aeiouy](?=[^aeiouy]*$)")
_STRESSED, _UNSTRESSED = "1", "^[^1]*$"

# Letters that sound like an English spelling.
_RESPELLED = str.maketrans(
    {"š": "sh", "ś": "sh", "ş": "sh", "ș": "sh", "č": "ch", "ć": "ch", "ž": "zh", "ż": "zh"}
    | {"ź": "zh", "ř": "rzh", "ł": "w", "ğ": "", "ț": "ts", "ţ": "ts", "ñ": "ny", "å": "o"}
    | {"ß": "ss", "æ": "ae", "œ": "oe", "þ": "th", "ð": "th", "ŋ": "ng", "ı": "i", "ø": "o"}
    | {"đ": "d"}
)
# The phones that a letter with an accent may stand for.
_SOUNDS = (
    dict.fromkeys("áàâā", "^A[AH]")
    | dict.fromkeys("éē", "^E[YH]")
    | dict.fromkeys("èêë", "[0-2]")
    | dict.fromkeys("íîī", "^IY")
    | dict.fromkeys("óôō", "^(OW|AO)")
    | dict.fromkeys("úûū", "^UW")
    | {"ç": "^(S|CH)$", "ï": "^I[YH]"}
)
# In Spanish, Portuguese and Italian these mark the stressed vowel.
_STRESS_ACCENTS = "áíóúàìòù"
_STRESSED_LAST_SYLLABLE = re.compile(f"[{_STRESS_ACCENTS}][^aeiouy]*$")
_OPEN_E_IN_LAST_SYLLABLE = re.compile("è[^aeiouy]+(?:es?)?$")
_NO_VOWEL = f"[^{''.join(sorted(ENGLISH_VOWELS))}]"
# A spelling, and what Kokoro's phonemes for a word with that spelling must contain.
_ACCENTED_SOUNDS = (
    (re.compile("ée?s?$"), re.compile("Az?$")),
    (_OPEN_E_IN_LAST_SYLLABLE, re.compile(f"[ɛA]{_NO_VOWEL}*ə?z?$")),
    (_STRESSED_LAST_SYLLABLE, re.compile(f"{PRIMARY}.{_NO_VOWEL}*$")),
    (re.compile("ç"), re.compile("[sʧ]")),
    (re.compile("ñ"), re.compile("n[ji]")),
)


def predict(model: G2pModel, word: str, is_name: bool) -> Phones | None:
    """Return a lower-case word's phones, or None if the model cannot read one of its characters."""
    word = word.translate(_RESPELLED).replace("'", "")
    letters = "".join(unicodedata.normalize("NFD", letter)[0] for letter in word)
    if not re.fullmatch("[a-z]+", letters):
        return None
    if stem := drug_stem(letters):
        return _predict_drug(model, letters, *stem)
    return tuple(" ".join(model.label(letters, is_name, _accent_constraints(word))).split())


def agrees_with_accents(word: str, phones: Phones) -> bool:
    """Whether a dictionary's entry for the unaccented spelling fits the accented one too."""
    said = " ".join(phones)
    if word.translate(_RESPELLED) != word or "ç" in word:
        return "ñ" in word and "N Y" in said
    if _STRESSED_LAST_SYLLABLE.search(word):
        return bool(re.search("1[^0-2]*$", said))
    if _OPEN_E_IN_LAST_SYLLABLE.search(word):
        return bool(re.search("E[HY][12][^0-2]*$", said))
    return not word.endswith(("é", "ée")) or phones[-1].startswith("EY")


def fits_accents(word: str, phonemes: str) -> bool:
    """Do the check of `agrees_with_accents` on an entry in Kokoro's phonemes."""
    return all(
        sound.search(phonemes) for letters, sound in _ACCENTED_SOUNDS if letters.search(word)
    )


def drug_stem(letters: str) -> tuple[int, Phones] | None:
    """Return where the longest stem of a generic drug name starts, and its phones."""
    stems = supplement("drug_stems")
    for start in range(_MIN_LETTERS_BEFORE_STEM, len(letters)):
        phones = stems.get(letters[start:])
        if not phones and letters[start] in "aeiouy":
            phones = stems.get(_ANY_VOWEL + letters[start + 1 :])
        if phones and (_has_primary_stress(phones) or _LAST_VOWEL.search(letters[:start])):
            return start, phones
    return None


def _has_primary_stress(phones: Phones) -> bool:
    return any(phone.endswith("1") for phone in phones)


def _predict_drug(model: G2pModel, letters: str, start: int, stem: Phones) -> Phones:
    """Take the word's ending and stress from its stem, and predict the rest with the model."""
    vowel = _LAST_VOWEL.search(letters[:start])
    if vowel and not _has_primary_stress(stem):
        constraints = dict.fromkeys(range(start, len(letters)), _UNSTRESSED)
        constraints[vowel.start()] = _STRESSED
    else:
        constraints = dict.fromkeys(range(start), _UNSTRESSED)
    labels = model.label(letters, is_name=False, constraints=constraints)
    return (*" ".join(labels[:start]).split(), *stem)


def _accent_constraints(word: str) -> dict[int, str]:
    constraints = {index: _SOUNDS[letter] for index, letter in enumerate(word) if letter in _SOUNDS}
    if final := re.search("é(e?)s?$", word):
        constraints[final.start()] = "^EY"
        if final[1]:
            constraints[final.start(1)] = "^$"
    stressed = [index for index, letter in enumerate(word) if letter in _STRESS_ACCENTS]
    if len(stressed) == 1:
        index = stressed[0]
        constraints[index] = constraints.get(index, "") + ".*1"
        constraints |= {
            later: constraints.get(later, _UNSTRESSED) for later in range(index + 1, len(word))
        }
    return constraints
