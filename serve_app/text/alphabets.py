"""The alphabets in which a user may write a pronunciation: IPA, ARPAbet and pinyin."""

from contextlib import suppress

import regex

from engines import arpabet, pinyin

_ALPHABETS = {
    "ipa": "ipa",
    **dict.fromkeys(("arpabet", "cmu-arpabet", "x-arpabet", "cmu"), "arpabet"),
    **dict.fromkeys(("pinyin", "x-pinyin", "x-amazon-pinyin", "py"), "pinyin"),
}
# IPA has no digits and, apart from Kokoro's diphthongs, no capitals.
_SHAPES = {
    "arpabet": regex.compile(r"(?=.*[012])[A-Za-z012 |]+|(?=.*[AEIOU][A-Z])(?=.* )[A-Z |]+"),
    "pinyin": regex.compile(r"(?i)(?=.*[0-5])[a-zü:'’ 0-5-]+"),
}
_TONE_MARK = regex.compile(r"(?i)[āáǎàēéěèīíǐìōóǒòūúǔùǖǘǚǜ]")


def transcription(written: str, alphabet: str | None) -> tuple[str, str | None]:
    """Returns the pronunciation in IPA and, if it was written in pinyin, as numbered syllables.

    The IPA of pinyin is for a voice that does not speak Mandarin. With no `alphabet`, it is guessed
    from the text. Raises `ValueError` with a message for the user.
    """
    if alphabet is None:
        for name in _likely_alphabets(written.strip()):
            with suppress(ValueError):
                return transcription(written, name)
        return written, None
    match _ALPHABETS.get(alphabet.lower()):
        case "ipa":
            return written, None
        case "arpabet":
            return arpabet.to_ipa(written), None
        case "pinyin":
            syllables = pinyin.parse(written)
            return pinyin.to_english_ipa(syllables), " ".join(syllables)
    raise ValueError("The alphabet must be ipa, cmu-arpabet or pinyin.")


def has_tones(written: str) -> bool:
    """Whether the text is pinyin with tone numbers or tone marks."""
    if not (_SHAPES["pinyin"].fullmatch(written) or _TONE_MARK.search(written)):
        return False
    try:
        return bool(pinyin.parse(written))
    except ValueError:
        return False


def _likely_alphabets(written: str) -> list[str]:
    """Lists the alphabets that fit, best first. If both do ("er2 er2"), capitals mean ARPAbet."""
    names = [name for name, shape in _SHAPES.items() if shape.fullmatch(written)]
    return names if written.isupper() else names[::-1]
