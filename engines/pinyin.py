"""Parses Hanyu Pinyin as people type it, and approximates it with English sounds."""

import re
import unicodedata
from collections.abc import Sequence

_NEUTRAL_TONE = "5"

# The finals that Mandarin combines with each group of initials.
_FINALS_BY_INITIALS = {
    "": "a ai an ang ao e ei en eng er o ou",
    "b p m": "a ai an ang ao ei en eng i ian iao ie in ing o u",
    "b": "iang",
    "p": "ou",
    "m": "e iu ou",
    "f": "a an ang ei en eng iao o ou u",
    "d t n l": "a ai an ang ao e ei eng i ian iao ie ing ong ou u uan un uo",
    "d": "en ia iu ui",
    "t": "ui",
    "n": "en iang in iu v ve",
    "l": "ia iang in iu o v ve",
    "g k h zh ch sh": "a ai an ang ao e en eng ou u ua uai uan uang ui un uo",
    "g k h": "ei ong",
    "zh": "ei i ong",
    "ch": "i ong",
    "sh": "ei i",
    "j q x": "i ia ian iang iao ie in ing iong iu u uan ue un",
    "z c s r": "an ang ao e en eng i ong ou u uan ui un uo",
    "z c s": "a ai",
    "z c": "ei",
    "r": "ua",
    "w": "a ai an ang ei en eng o u",
    "y": "a an ang ao e i in ing o ong ou u uan ue un",
}
_PARTS = {
    initial + final: (initial, final)
    for initials, finals in _FINALS_BY_INITIALS.items()
    for initial in initials.split(" ")
    for final in finals.split()
}
_LONGEST_SYLLABLE = max(map(len, _PARTS))

_TONE_MARKS = {"\u0304": "1", "\u0301": "2", "\u030c": "3", "\u0306": "3", "\u0300": "4"}
_UMLAUT = re.compile(f"u([{''.join(_TONE_MARKS)}]?)[\u0308:]")
# Other ways to type ü: it is written u after j, q, x and y, and "lue" can only mean "lüe".
_RESPELLINGS = ((re.compile("(?<=[jqxy])v"), "u"), (re.compile("(?<=[ln])u(?=e)"), "v"))
_SEPARATOR = re.compile(r"[\s'’·,-]+|(?<=\d)(?=\D)")

_ENGLISH_INITIALS = (
    {initial: initial for initial in ("", *"bpmfdtnlkhszw")}
    | {"g": "ɡ", "j": "dʒ", "q": "tʃ", "x": "ʃ", "zh": "dʒ", "ch": "tʃ", "sh": "ʃ", "r": "ɹ"}
    | {"c": "ts", "y": "j"}
)
_ENGLISH_FINALS = (
    {"a": "ɑ", "ai": "aɪ", "an": "ɑn", "ang": "ɑŋ", "ao": "aʊ", "o": "oʊ", "ong": "ʊŋ", "ou": "oʊ"}
    | {"e": "ʌ", "ei": "eɪ", "en": "ʌn", "eng": "ʌŋ", "er": "ɑɹ", "i": "i", "in": "ɪn", "ing": "ɪŋ"}
    | {"ia": "jɑ", "ian": "jɛn", "iang": "jɑŋ", "iao": "jaʊ", "ie": "jɛ", "iong": "jʊŋ"}
    | {"iu": "joʊ", "u": "u", "ua": "wɑ", "uai": "waɪ", "uan": "wɑn", "uang": "wɑŋ", "ui": "weɪ"}
    | {"un": "wʊn", "uo": "wɔ", "ue": "wɛ", "v": "ju", "ve": "wɛ"}
)
# Syllables whose final does not have its usual sound, or that English says in a settled way.
_ENGLISH_SYLLABLES = (
    {"zhi": "dʒɜɹ", "chi": "tʃɜɹ", "shi": "ʃɜɹ", "ri": "ɹɜɹ", "zi": "zʌ", "ci": "tsʌ", "si": "sʌ"}
    | {"juan": "dʒwɛn", "quan": "tʃwɛn", "xuan": "ʃwɛn", "yuan": "juɛn", "yue": "juɛ", "wo": "wɔ"}
    | {"jun": "dʒun", "qun": "tʃun", "xun": "ʃun", "yun": "jun", "ye": "jɛ", "yan": "jɛn"}
    | {"liu": "lju", "wen": "wɛn", "chen": "tʃɛn", "shen": "ʃɛn", "zhen": "dʒɛn", "ren": "ɹɛn"}
)
_VOWEL = re.compile("aɪ|aʊ|eɪ|oʊ|[ɑɔɛɜɪʊʌiu]")


def parse(text: str) -> list[str]:
    """Return numbered syllables, with 5 for the neutral tone and v for ü.

    Both "Chóngqìng" and "chong2 qing4" give ["chong2", "qing4"]. A syllable with no tone is
    neutral. Raises ValueError for anything that is not a Mandarin syllable.
    """
    typed = [chunk for chunk in _SEPARATOR.split(text) if chunk]
    if not typed:
        raise ValueError("The pinyin has no syllables.")
    return [syllable for chunk in typed for syllable in _parse_chunk(chunk)]


def _parse_chunk(chunk: str) -> list[str]:
    """Parse letters that are run together, and the tone number that may follow them."""
    letters: list[str] = []
    tones: dict[int, str] = {}
    for symbol in _UMLAUT.sub(r"v\1", unicodedata.normalize("NFKD", chunk).lower()):
        if tone := _TONE_MARKS.get(symbol) or (symbol in "012345" and symbol):
            if not letters or len(letters) - 1 in tones:
                raise ValueError(f"{chunk[:20]!r} has a tone with no syllable of its own.")
            tones[len(letters) - 1] = _NEUTRAL_TONE if tone == "0" else tone
        else:
            letters.append(symbol)
    plain = "".join(letters)
    for pattern, spelling in _RESPELLINGS:
        plain = pattern.sub(spelling, plain)
    # The r of 一点儿 (yìdiǎnr) stands for a character of its own.
    syllables = split(plain) or (plain.endswith("r") and split(plain[:-1] + "'er"))
    if not syllables:
        raise ValueError(
            f"{chunk[:20]!r} is not Mandarin pinyin. Write syllables such as 'chong2 qing4' or "
            "'chóngqìng', with tones from 1 to 5."
        )
    numbered, start = [], 0
    for syllable in syllables:
        marked = [tones[at] for at in range(start, start + len(syllable)) if at in tones]
        if len(marked) > 1:
            raise ValueError(
                f"{chunk[:20]!r} has two tones on {syllable!r}. Put a space between syllables."
            )
        numbered.append(syllable + (marked[0] if marked else _NEUTRAL_TONE))
        start += len(syllable)
    return numbered


def split(letters: str) -> list[str] | None:
    """Split toneless lower-case pinyin into syllables, or return None if it is not pinyin.

    As in standard spelling, a syllable that begins with a vowel needs an apostrophe before it:
    "xian" is one syllable, "xi'an" is two, and "maria" is not pinyin.
    """
    syllables: list[str] = []
    for part in letters.split("'"):
        # For each offset from which the rest can be split, where the syllable there ends.
        ends = {len(part): len(part)}
        for start in reversed(range(len(part))):
            for end in range(start + 1, min(start + _LONGEST_SYLLABLE, len(part)) + 1):
                parts = _PARTS.get(part[start:end])
                if parts and end in ends and (parts[0] or start == 0):
                    ends[start] = end
        if not part or 0 not in ends:
            return None
        start = 0
        while start < len(part):
            syllables.append(part[start : ends[start]])
            start = ends[start]
    return syllables


def to_english_ipa(syllables: Sequence[str]) -> str:
    """Return the IPA of the syllables as a careful English speaker says them, as one word.

    Tones are optional and ignored. The last syllable has the main stress, as in "Beijing".
    """
    said = []
    for index, numbered in enumerate(syllables, 1):
        syllable = numbered.rstrip("12345")
        if syllable not in _PARTS:
            raise ValueError(f"{numbered[:20]!r} is not a Mandarin syllable.")
        initial, final = _PARTS[syllable]
        onset, rhyme = _ENGLISH_INITIALS[initial], _ENGLISH_FINALS[final]
        # English has no glide between these consonants and a vowel: Xiao rhymes with "how".
        if initial in ("j", "q", "x"):
            rhyme = rhyme.removeprefix("j")
        ipa = _ENGLISH_SYLLABLES.get(syllable, onset + rhyme)
        stressed = list(_VOWEL.finditer(ipa))[-1].start()
        said.append(ipa[:stressed] + ("ˈ" if index == len(syllables) else "ˌ") + ipa[stressed:])
    return "".join(said)
