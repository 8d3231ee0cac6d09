"""Says clearly French words as English speakers do.

espeak-ng's French rules give the sounds. Each becomes the nearest English one, and the last full
syllable takes the stress.
"""

import re

from engines.espeak import Espeak
from engines.kokoro.phonemes.cmudict import Phones

_FRENCH_SPELLING = re.compile(
    r"[èêâô][^aeiou]{1,3}es?$|ès$|œu|eau(?:x|$)|[aeo]ux$|(?:ou|eu)ill|euil$|oi(?:x|sse|re)s?$"
    r"|gn(?:ier|on)$|ault$|é.*(?:[^aeiou]e|[ae]nt|on|ier|eur|et)$"
    # With a j, a word that ends in é is likelier to be Spanish.
    r"|^[^j]*[^aeiouj]ée?$"
)
_NASAL = "\u0303"
_VOWELS = (
    {"a": "AA", "ɑ": "AA", "e": "EY", "ɛ": "EH", "i": "IY", "o": "OW", "ɔ": "OW", "u": "UW"}
    | {"y": "UW", "ø": "ER", "œ": "ER", "ə": "AH", f"ɑ{_NASAL}": "AA N", f"ɔ{_NASAL}": "OW N"}
    | {f"ɛ{_NASAL}": "AE N", f"œ{_NASAL}": "AH N"}
)
_CONSONANTS = (
    {sound: sound.upper() for sound in "bdfklmnpstvwz"}
    | {"ɡ": "G", "ʃ": "SH", "ʒ": "ZH", "ʁ": "R", "r": "R"}
    | {"j": "Y", "ɥ": "W", "ɲ": "N Y", "ŋ": "NG"}
)
_SOUND = re.compile(f"[^ˈˌː^-]{_NASAL}?")
_ENGLISH_SYLLABLES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"ER(\d) R", r"ER\1"),  # fleur
        (r"OW(\d) R", r"AO\1 R"),  # Périgord
        (r"N (?=[BP])", "M "),  # chambre
        (r"(?:AA|EH)(\d) Y$", r"AY\1"),  # ail
        (r"ER(\d) Y$", r"OY\1"),  # feuille
        (r"(?<=IY\d) Y$", ""),  # vanille
        (r" Y$", " IY0"),  # andouille
        (r"(?<=[BDFGKPTV] [RL])$", " AH0"),  # chèvre
    )
]


def looks_french(word: str) -> bool:
    """Whether a lower-case word has a spelling that other languages seldom use."""
    return bool(_FRENCH_SPELLING.search(word))


def anglicised(word: str, espeak: Espeak) -> Phones | None:
    """Return the word's ARPAbet, or None if espeak-ng does not read it as one French word."""
    sounds = _SOUND.findall(espeak.ipa(word, "fr"))
    full_vowels = [index for index, sound in enumerate(sounds) if sound in _VOWELS and sound != "ə"]
    if not full_vowels or not all(sound in _VOWELS or sound in _CONSONANTS for sound in sounds):
        return None
    stresses = dict.fromkeys(full_vowels[-3:-2], "2") | {full_vowels[-1]: "1"}
    said = " ".join(
        _CONSONANTS.get(sound) or _VOWELS[sound][:2] + stresses.get(index, "0") + _VOWELS[sound][2:]
        for index, sound in enumerate(sounds)
    )
    for pattern, replacement in _ENGLISH_SYLLABLES:
        said = pattern.sub(replacement, said)
    return tuple(said.split())
