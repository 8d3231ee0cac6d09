"""Tells which of two pronunciations, in ARPAbet, is in a sentence's phonemes."""

from difflib import SequenceMatcher

_PAIRS = """
    AA=ɑ AE=æ AH=ə AO=ɔ AW=aʊ AY=aɪ EH=ɛ ER=əɹ EY=eɪ IH=ɪ IY=i OW=oʊ OY=ɔɪ UH=ʊ UW=u
    CH=tʃ DH=ð G=ɡ HH=h JH=dʒ NG=ŋ R=ɹ SH=ʃ TH=θ Y=j ZH=ʒ
"""
_ARPABET = dict(pair.split("=") for pair in _PAIRS.split())
# Kokoro's and espeak-ng's letters, in the terms above.
_PLAIN = str.maketrans(
    {"A": "eɪ", "I": "aɪ", "O": "oʊ", "W": "aʊ", "Y": "ɔɪ", "ʤ": "dʒ", "ʧ": "tʃ", "T": "t"}
    | {"ɾ": "t", "ʌ": "ə", "ᵊ": "ə", "ɐ": "ə", "ɜ": "ə", "ɚ": "əɹ", "ᵻ": "ɪ", "ˌ": "", "ː": ""}
)


def says_the_first(phonemes: str, first: str, second: str) -> bool:
    """Some word is more like the first than any is like the second."""
    words = ["".join(filter(str.isalpha, word.translate(_PLAIN))) for word in phonemes.split()]

    def likeness(arpabet: str) -> float:
        ipa = "".join(map(_ipa, arpabet.split()))
        return max((SequenceMatcher(None, ipa, word).ratio() for word in words), default=0)

    return likeness(first) > likeness(second)


def _ipa(phone: str) -> str:
    name = phone.rstrip("012")
    return "ˈ" * phone.endswith("1") + _ARPABET.get(name, name.lower())
