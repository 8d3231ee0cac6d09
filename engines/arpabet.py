"""Converts ARPAbet, the phone set of the CMU Pronouncing Dictionary, to IPA."""

import re

_VOWELS = (
    {"AA": "ɑ", "AE": "æ", "AH": "ʌ", "AO": "ɔ", "AW": "aʊ", "AY": "aɪ", "EH": "ɛ", "ER": "ɜɹ"}
    | {"EY": "eɪ", "IH": "ɪ", "IY": "i", "OW": "oʊ", "OY": "ɔɪ", "UH": "ʊ", "UW": "u", "UX": "u"}
    | {"AX": "ə", "AXR": "əɹ", "IX": "ɪ", "EL": "əl", "EM": "əm", "EN": "ən"}
)
_CONSONANTS = (
    {phone: phone.lower() for phone in "BDFKLMNPSTVWZ"}
    | {"CH": "tʃ", "DH": "ð", "DX": "ɾ", "G": "ɡ", "H": "h", "HH": "h", "JH": "dʒ", "NG": "ŋ"}
    | {"R": "ɹ", "SH": "ʃ", "TH": "θ", "WH": "w", "Y": "j", "ZH": "ʒ"}
)
_UNSTRESSED = {"AH": "ə", "ER": "əɹ"}
_NEVER_STRESSED = frozenset({"AX", "AXR", "IX", "EL", "EM", "EN"})
_STRESS_MARKS = {"1": "ˈ", "2": "ˌ"}
# Neighbours that IPA would read as one affricate or diphthong, as in "nutshell" and "drawing".
_AMBIGUOUS_PAIRS = frozenset({"tʃ", "dʒ", "ɔɪ", "ɑɪ", "ʌɪ", "ɛɪ", "əʊ", "ɑʊ"})
_PHONE = re.compile(r"[^\s{}.-]+")


def to_ipa(arpabet: str) -> str:
    """Convert phones such as "T AH0 M EY1 T OW2" to IPA, with each stress mark before its vowel.

    Letter case, braces and syllable breaks ("." or "-") are ignored, and "|" separates words.
    A word with no stress digits is stressed on its first full vowel.
    """
    words = [phones for word in arpabet.upper().split("|") if (phones := _PHONE.findall(word))]
    if not words:
        raise ValueError("The ARPAbet pronunciation has no phones.")
    return " ".join(map(_word_to_ipa, words))


def _word_to_ipa(phones: list[str]) -> str:
    needs_stress = not any(phone[-1].isdigit() for phone in phones)
    ipa = ""
    for phone in phones:
        name, stress = (phone[:-1], phone[-1]) if phone[-1] in "012" else (phone, "")
        if phone in _CONSONANTS:
            sound = _CONSONANTS[phone]
        elif name not in _VOWELS:
            raise ValueError(
                f"{phone[:20]!r} is not an ARPAbet phone. Separate phones with spaces, and put "
                "0, 1 or 2 only after a vowel, as in 'T AH0 M EY1 T OW2'."
            )
        elif stress in _STRESS_MARKS or (needs_stress and name not in _NEVER_STRESSED):
            sound = _STRESS_MARKS[stress or "1"] + _VOWELS[name]
            needs_stress = False
        else:
            sound = _UNSTRESSED.get(name, _VOWELS[name])
        ipa += f".{sound}" if ipa[-1:] + sound[0] in _AMBIGUOUS_PAIRS else sound
    return ipa
