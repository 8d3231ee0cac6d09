"""Pronunciations for words in a script that the voice cannot read, such as a name in Cyrillic.

Each gets a spelling in Latin letters, which any engine can say. Where espeak-ng knows the script's
language it also gets phonemes, which keep its stress and the vowels that its spelling leaves out.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache

import regex
from anyascii import anyascii

from engines import pinyin
from engines.contract import EngineError
from engines.espeak import Espeak
from serve_app.text.languages import foreign_runs, primary
from serve_app.text.parsed import FixedReading, Pronunciation

MAX_WORD_LETTERS = 32
"""A longer run is a sentence in a script with no spaces. Romanised, it would be unintelligible."""
SKIPPED = Pronunciation("")

# Maps an espeak-ng voice to the letters that select it. The first match wins.
_VOICES = {
    "uk": "[іїєґ]",
    "sr": "[ђјљњћџ]",
    "ru": r"\p{Cyrillic}",
    "ur": "[ٹڈڑںھہے]",
    "fa": "[پچژگکی]",
    "ar": r"\p{Arabic}",
    "ja": r"[\p{Hiragana}\p{Katakana}]",
    **{"he": r"\p{Hebrew}", "el": r"\p{Greek}", "hy": r"\p{Armenian}", "ka": r"\p{Georgian}"},
    **{"hi": r"\p{Devanagari}", "bn": r"\p{Bengali}", "pa": r"\p{Gurmukhi}", "ta": r"\p{Tamil}"},
    **{"gu": r"\p{Gujarati}", "te": r"\p{Telugu}", "kn": r"\p{Kannada}", "ml": r"\p{Malayalam}"},
    **{"or": r"\p{Oriya}", "si": r"\p{Sinhala}", "am": r"\p{Ethiopic}", "ko": r"\p{Hangul}"},
}
_VOICE = regex.compile("(?i)" + "|".join(f"(?=.*?{v})(?P<{k}>)" for k, v in _VOICES.items()))
_WRITES_EVERY_VOWEL = frozenset({"uk", "sr", "ru", "el", "hy", "ka", "ko"})
"""Words in these languages are transliterated. The others are respelled from their sounds."""
_WRITES_FEW_VOWELS = frozenset({"ar", "fa", "ur", "he"})

_HAN_OR_OTHER = regex.compile(r"(?P<han>\p{Han}+)|\P{Han}+")
_LATIN_BEFORE, _LATIN_AFTER = (regex.compile(rf"{way}[A-Za-z]{{0,32}}") for way in ("(?r)", ""))
_LOOKS_LATIN = regex.compile(r"[\p{Cyrillic}\p{Greek}]{1,2}")
_SAYABLE = regex.compile(r"(?i)(?=.*[aeiouy])[a-z' -]+")

# Every sound becomes one that the voices of all languages know.
_CONSONANTS = "bdfɡhjklmnprstvwzðθŋʃʒ"
_VOWELS = "aeiouɪʊʌəæ"
_COMMON_SOUNDS = str.maketrans(
    {
        sound: common
        for common, sounds in (
            {"h": "ħxχɦç", "k": "q", "ɡ": "ɣɢg", "v": "βʋ", "r": "ɾɽɹɻʁʀ", "l": "ɫɭɮ", "f": "ɸ"}
            | {"ʃ": "ɕʂ", "ʒ": "ʑʐ", "tʃ": "c", "dʒ": "ɟ", "t": "ʈ", "d": "ɖ", "n": "ɳɴ\u0303"}
            | {"nj": "ɲ", "lj": "ʎ", "j": "ʝ", "w": "ɰ", "ʔ": "ʕ", "a": "äɐɑ", "e": "ɛ"}
            | {"o": "ɔɒɵø", "u": "ɯʉ", "ɪ": "ɨy", "ə": "ɜɤ"}
        ).items()
        for sound in sounds
    }
)
_TO_COMMON = (
    (regex.compile(rf"(?<![{_VOWELS}ː])ʔ(?![ˈˌ]?[{_VOWELS}])"), "a"),
    (regex.compile("ʲ(?=[ˈˌ]?[aou])"), "j"),
    (regex.compile(f"[^{_CONSONANTS}{_VOWELS}ˈˌ ]"), ""),
    (regex.compile("o([ˈˌ]?)[uw](?![ˈˌ]?[aeio])"), r"\1o"),
    (regex.compile(f"(?<=[{_VOWELS}])h(?=[ptk]|$)"), ""),
    (regex.compile(r"(.)\1+"), r"\1"),
)
_MISSING_VOWEL = regex.compile(rf"(?<=^[{_CONSONANTS}])(?<!^d(?=ʒ)|^t(?=[ʃs]))(?=[{_CONSONANTS}])")
_TO_ENGLISH = (
    (regex.compile("a[iɪ]"), "AI"),
    (regex.compile("a[uʊ]"), "AW"),
    (regex.compile("(?<![ˈˌ])a"), "ə"),
    (regex.compile("a"), "ɑ"),
    (regex.compile("e[iɪ]|e$"), "eɪ"),
    (regex.compile("o(?=r)"), "ɔ"),
    (regex.compile("oʊ?"), "oʊ"),
    (regex.compile("(?<=i)j$"), ""),
)
_ENGLISH_LETTERS = str.maketrans({"A": "a", "I": "ɪ", "W": "ʊ", "r": "ɹ"})
_FIVE_VOWELS = str.maketrans("ɪʊʌəæ", "iuaaa")
_SPELLINGS = {"tʃ": "ch", "dʒ": "j", "ʃ": "sh", "ʒ": "zh", "j": "y", "θ": "th", "ð": "dh"} | {
    "ŋ": "ng",
    "ɡ": "g",
    "ˈ": "",
    "ˌ": "",
}
_SPELLED = regex.compile("|".join(_SPELLINGS))


def find(text: str, start: int, end: int, language: str) -> Iterator[FixedReading]:
    """Yields each foreign word in `text[start:end]`. One that cannot be said gets `SKIPPED`."""
    position = start
    for left, right in foreign_runs(text, language, start, end):
        if left < position:
            continue
        before = _LATIN_BEFORE.match(text, position, left)
        after = _LATIN_AFTER.match(text, right, end)
        assert before and after
        if (before[0] or after[0]) and _LOOKS_LATIN.fullmatch(text, left, right):
            # This is a Latin word with a Cyrillic or Greek look-alike letter in it.
            position = after.end()
            yield FixedReading(
                before.start(), position, _romanised(text[before.start() : position])
            )
            continue
        for part in _HAN_OR_OTHER.finditer(text, left, position := right):
            is_short = len(part[0]) <= MAX_WORD_LETTERS
            said = (
                _pronounce(part[0], bool(part["han"]), primary(language)) if is_short else SKIPPED
            )
            yield FixedReading(*part.span(), said)


def romanise(text: str, language: str) -> str:
    """Returns the text with its foreign words in Latin letters."""
    parts, position = [], 0
    for word in find(text, 0, len(text), language):
        parts += [text[position : word.start], word.pronunciation.text]
        position = word.end
    return "".join([*parts, text[position:]])


@lru_cache(maxsize=4096)
def _pronounce(word: str, is_han: bool, language: str) -> Pronunciation:
    if is_han:
        syllables = [anyascii(character).lower() for character in word]
        with suppress(ValueError):
            ipa = " ".join(pinyin.to_english_ipa([syllable]) for syllable in syllables)
            return Pronunciation(" ".join(syllables).title(), ipa)
    elif (found := _VOICE.match(word)) and (
        sounds := _sounds(word, voice := found.lastgroup or "")
    ):
        spelling = anyascii(word) if voice in _WRITES_EVERY_VOWEL else _spelling_of(sounds)
        spelling = regex.sub("[^A-Za-z ]", "", spelling) or _spelling_of(sounds)
        return Pronunciation(spelling.capitalize(), _for_voice(sounds, language))
    return _romanised(word)


def _romanised(word: str) -> Pronunciation:
    """Romanises a word, or skips it if anyascii returns nothing or only a code such as A1."""
    spelling = anyascii(word)
    return Pronunciation(spelling.capitalize()) if _SAYABLE.fullmatch(spelling) else SKIPPED


_espeak = cache(Espeak)


def _sounds(word: str, voice: str) -> str | None:
    try:
        sounds = _espeak().ipa(word.lower(), voice).translate(_COMMON_SOUNDS)
    except EngineError:
        return None
    for pattern, replacement in _TO_COMMON:
        sounds = pattern.sub(replacement, sounds)
    if voice in _WRITES_FEW_VOWELS:
        sounds = _MISSING_VOWEL.sub("a", sounds)
    # espeak-ng reads out the code point of a letter that it does not know.
    is_plausible = len(sounds) <= 4 * len(word) + 4 and regex.search(f"[{_VOWELS}]", sounds)
    return sounds if is_plausible else None


def _spelling_of(sounds: str) -> str:
    return _SPELLED.sub(lambda sound: _SPELLINGS[sound[0]], sounds).translate(_FIVE_VOWELS)


def _for_voice(sounds: str, language: str) -> str:
    """Adapts sounds to the voice's language. Chinese and Japanese voices use the English ones."""
    if language not in ("en", "zh", "ja"):
        return sounds.translate(_FIVE_VOWELS).replace("r", "ʁ" if language == "fr" else "ɾ")
    for pattern, replacement in _TO_ENGLISH:
        sounds = pattern.sub(replacement, sounds)
    return sounds.translate(_ENGLISH_LETTERS)
