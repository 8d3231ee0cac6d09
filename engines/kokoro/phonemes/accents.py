"""Converts ARPAbet to the American or British phonemes that Kokoro was trained on.

The rules reproduce the conventions of misaki's lexicons. ARPAbet describes American speech, so
the British rules take the distinctions that it lacks (as between "lot" and "palm") from spelling.
"""

from collections.abc import Sequence
from itertools import groupby

import regex

from engines.kokoro.phonemes.cmudict import WORD_BREAK, Phones
from engines.kokoro.phonemes.symbols import PRIMARY, SECONDARY

_SOUNDS = (
    {phone: phone.lower() for phone in "BDFKLMNPSTVWZ"}
    | {"CH": "ʧ", "DH": "ð", "G": "ɡ", "HH": "h", "JH": "ʤ", "NG": "ŋ", "R": "ɹ", "SH": "ʃ"}
    | {"TH": "θ", "Y": "j", "ZH": "ʒ", "AA": "ɑ", "AE": "æ", "AH": "ʌ", "AO": "ɔ", "AW": "W"}
    | {"AY": "I", "EH": "ɛ", "ER": "ɜɹ", "EY": "A", "IH": "ɪ", "IY": "i", "OW": "O", "OY": "Y"}
    | {"UH": "ʊ", "UW": "u", "AH0": "ə", "ER0": "əɹ"}
)
_STRESS_MARKS = {"1": PRIMARY, "2": SECONDARY}
_VOWEL_LETTERS = regex.compile("(?<![cgstxh])i(?=[aou])|(?<!q)[aeiou]+y?|y(?![aeiou])")
_AFTER_SHORT_WA = regex.compile("rr|ll[aeiouy]|[bdfmnpst][^aeiouy]|[bdnpt]$")
_WEAK_DISTINCTIONS = str.maketrans("ᵊɪᵻʌɔɾʔ", "əəəəɑtt", SECONDARY + "ː")

_VOWEL = "AIOQWYaiuæɑɒɔəɛɜɪʊʌᵊ"
_NO_VOWEL_NEXT = f"(?![ˈˌ]?[{_VOWEL}])"

Rules = list[tuple[regex.Pattern[str], str]]


def _compiled(*rules: tuple[str, str]) -> Rules:
    return [(regex.compile(pattern), replacement) for pattern, replacement in rules]


_SHARED = _compiled(
    ("ˈ(?=.*ˈ)", "ˌ"),  # A word has one primary stress.
    ("^hw(?=[ˈˌ]?[AIiæɛɜɪ])", "w"),  # white
    ("(?<=[^ˈˌ].)ˌi$", "i"),  # paparazzi
    ("ɹɹ", "ɹ"),
    ("(?<=[bdfkmnpstvzɡ])l$", "ᵊl"),  # Trakl
    ("(?<=[AIOWiu])ɪ(?=n)", "ə"),  # O'Brien
    ("(?<=ˈ.+)ˌ?ɑ$", "ə"),  # Bukovina
    (f"(?<=[ˈˌ])iɹ{_NO_VOWEL_NEXT}", "ɪɹ"),  # pierce
    (f"(?<=[bdfkmnpstvzɡʃʧθ])əl{_NO_VOWEL_NEXT}", "ᵊl"),  # little
)
_AMERICAN = _SHARED + _compiled(
    ("æɹ", "ɛɹ"),  # carry
    (f"(?<=[{_VOWEL}ɹ])tən{_NO_VOWEL_NEXT}", "tᵊn"),  # button
    (f"(?<=[{_VOWEL}ɹ])t(?=[iəɪO]|ᵊl)", "ɾ"),  # water
    (f"(?<=[{_VOWEL}][dsz])ən{_NO_VOWEL_NEXT}", "ᵊn"),  # reason
)
_BRITISH = _SHARED + _compiled(
    ("æ", "a"),
    ("O", "Q"),
    (f"(?:(?<=[ˈˌ])[iɪ]ɹ|[iɪ]ɹ{_NO_VOWEL_NEXT})(?![ɪi]k)", "ɪəɹ"),  # near
    (f"[ʊu]ɹ{_NO_VOWEL_NEXT}", "ʊə"),  # tour
    (f"ɛɹ{_NO_VOWEL_NEXT}", "ɛː"),  # square
    (f"(?<=[AIWY])ɹ{_NO_VOWEL_NEXT}", "ə"),  # fire
    (f"ɹ{_NO_VOWEL_NEXT}", ""),
    (f"(?<![ˈˌ])i(?=[ˈˌ]?[{_VOWEL}])", "ɪ"),  # radio
    (f"(?<![ˈˌ])u(?=[ˈˌ]?[{_VOWEL}])|(?<=j)ə(?=l)", "ʊ"),  # manual, regular
    ("(?<=[ˈˌ])i|i(?!z?$)|[uɑɔɜ]", r"\g<0>ː"),
    ("(?<=[dstzʃʒ])(?<!ŋt)ən(?=[stz]?$)", "ᵊn"),  # nation
    ("ˌ(?!.*ˈ)(?<=ˈ.*)", ""),  # British dictionaries mark no stress after the main one.
)


def to_phonemes(phones: Phones, spelling: str, british: bool) -> str:
    """Convert a word's or phrase's ARPAbet to Kokoro's phonemes, given its lower-case spelling."""
    symbols = [
        _STRESS_MARKS.get(phone[-1], "") + (_SOUNDS.get(phone) or _SOUNDS[phone.rstrip("012")])
        if phone != WORD_BREAK
        else " "
        for phone in phones
    ]
    if british:
        _apply_british_spelling(symbols, phones, spelling)
    words = []
    for is_break, run in groupby(symbols, str.isspace):
        if not is_break:
            word = "".join(run)
            for pattern, replacement in _BRITISH if british else _AMERICAN:
                word = pattern.sub(replacement, word)
            words.append(word)
    return " ".join(words)


def choose(variants: Sequence[str], second_opinion: str) -> str:
    """Return the variant that matches `second_opinion`, weak vowels aside, or else the first.

    CMUdict's first variant is not always the usual one: it has "AY-va" before "EE-va" for Eva.
    """
    wanted = second_opinion.translate(_WEAK_DISTINCTIONS)
    return next((v for v in variants if v.translate(_WEAK_DISTINCTIONS) == wanted), variants[0])


def _apply_british_spelling(symbols: list[str], phones: Phones, spelling: str) -> None:
    """Change the vowels that American speech has merged, by the letters that spell each one."""
    vowels = [index for index, phone in enumerate(phones) if phone[-1].isdigit()]
    groups = list(_VOWEL_LETTERS.finditer(spelling))
    if len(groups) > len(vowels):
        groups = [group for group in groups if not _is_silent_e(group)]
    # Where the two counts still differ, the first syllables are the likeliest to match.
    for index, group in zip(vowels, groups, strict=False):
        vowel, letters = phones[index][:-1], group[0]
        before = phones[index - 1] if index else ""
        following = "".join(phone[-1] for phone in phones[index + 1 : index + 3])
        before_r = phones[index + 1 : index + 2] == ("R",)
        before_r_and_vowel = before_r and following[-1].isdigit()
        rest = spelling[group.end() :]
        if vowel in ("AA", "AO") and (not before_r or rest.startswith("rr")):
            as_in_wash = before == "W" and letters == "a" and _AFTER_SHORT_WA.match(rest)
            if letters in ("o", "eo") or as_in_wash:
                symbols[index] = symbols[index][:-1] + "ɒ"
            elif letters == "au" or rest.startswith("w"):
                symbols[index] = symbols[index][:-1] + "ɔ"
        elif vowel == "EH" and before_r_and_vowel and letters == "a":
            symbols[index] = symbols[index][:-1] + "a"
        elif vowel == "ER" and rest.startswith("rr") and letters == "u" and following[:1].isdigit():
            symbols[index] = symbols[index].replace("ɜ", "ʌ")
        elif vowel == "UW" and before in ("T", "D", "N") and letters + rest[:1] == "ew":
            symbols[index - 1] += "j"
        elif phones[index] == "AH0" and (
            (letters in ("i", "y") and following not in ("", "L"))
            or (letters == "e" and rest in ("d", "s", "t", "tt", "st", "ss"))
        ):
            symbols[index] = "ɪ"


def _is_silent_e(group: regex.Match[str]) -> bool:
    """Whether the match is a silent e, as in "Blake", "Jones" and "Lakewood"."""
    rest = group.string[group.end() :]
    ends_syllable = regex.match("[sd]?$|[^aeiournl][aeiouy]|l[aeiouy]", rest)
    return group[0] == "e" and group.start() > 2 and bool(ends_syllable)
