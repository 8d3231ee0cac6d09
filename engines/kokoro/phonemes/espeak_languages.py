"""Phonemizes Spanish, French, Hindi, Italian and Portuguese with espeak-ng, as in training."""

from collections.abc import Callable

import regex

from engines.espeak import TIE, Espeak
from engines.kokoro.phonemes.guess import to_ascii
from engines.kokoro.phonemes.symbols import PUNCTUATION, join, nearest
from engines.kokoro.phonemes.typography import set_marks

# The pairs that had a symbol of their own in training. Other ties were only removed.
_DIPHTHONGS = {"a^ɪ": "I", "a^ʊ": "W", "e^ɪ": "A", "o^ʊ": "O", "ə^ʊ": "Q", "ɔ^ɪ": "Y"}
_TIED = _DIPHTHONGS | {"s^s": "S", "d^z": "ʣ", "d^ʒ": "ʤ", "t^s": "ʦ", "t^ʃ": "ʧ"}
_TIED_PAIR = regex.compile("|".join(map(regex.escape, _TIED)))

# espeak-ng names the other signs itself.
_SIGN_NAMES = {
    "es": {"&": "y", "×": "por", "÷": "entre", "¥": "yenes", "₹": "rupias"},
    "fr": {"=": "égale", "₹": "roupies"},
    "hi": {"°": "डिग्री", "×": "गुणा", "÷": "भाग", "£": "पाउंड", "€": "यूरो", "¥": "येन", "₹": "रुपये"},
    "it": {"×": "per", "÷": "diviso", "¥": "yen"},
    "pt-br": {"−": "menos", "₹": "rupias"},
}

# Alone, espeak-ng reads these letters as the words that they also are.
_LETTER_NAMES = {
    "es": {"Y": "i griega"},
    "fr": {"Y": "i grec"},
    "pt-br": {"A": "á", "E": "é", "O": "ó"},
}

_DEVANAGARI = r"[\p{Devanagari}&&[\p{L}\p{M}]]"
_OTHER_LETTER = r"[\p{L}--\p{Devanagari}]"
_SPELLED = r"[A-Z](?:\.[A-Z](?!\p{L}))+(?:\.(?=,| \p{Ll}))?"
"""Matches letters that are said by name, as in "M.X", whose dots are not full stops."""
# The model has no ¿ or ¡. After a word they stand for the comma that a reader hears there.
_OPENS_CLAUSE = regex.compile(r"(?<=[\p{L}\p{N}]) ?[¿¡]")
_SPACES = regex.compile(r"\s+")
_UNKNOWN_LETTER = regex.compile(r"[\p{L}--[A-Za-zÀ-Þà-ÿŒœ]]", regex.VERSION1)
# espeak-ng drops the end of a very long word or clause.
_LONG_WORD = regex.compile(r"[^ ]{32}(?=[^ ])")
_CLAUSE = regex.compile(r".{1,200}(?: |$)")


def _runs(letter: str) -> regex.Pattern[str]:
    """Match one phrase, number or sign at a time, because espeak-ng would drop the punctuation."""
    return regex.compile(
        rf"(?P<spelled>{_SPELLED if letter != _DEVANAGARI else '(?!)'})"
        rf"|(?P<own>{letter}(?:{letter}|[ '-](?={letter})(?!{_SPELLED}))*+'?"
        r"|(?<![0-9])(?:[0-9]{1,3}(?:[.,][0-9]{2,3}){1,3}|[0-9]{1,9}(?:[.,][0-9]{1,6})?)(?![0-9])"
        r"|[0-9&%+@=°×÷−±$£€¥₹])"
        rf"|(?P<foreign>{_OTHER_LETTER}(?:{_OTHER_LETTER}|[ '.-](?={_OTHER_LETTER}))*+)"
        r"|.",
        regex.DOTALL | regex.VERSION1,
    )


class EspeakReader:
    def __init__(
        self, espeak: Espeak, voice: str, english: Callable[[str], str] | None = None
    ) -> None:
        """For a language written in Devanagari, pass `english` to read its Latin words."""
        espeak.require(voice)
        self._espeak = espeak
        self._voice = voice
        self._english = english
        self._runs = _runs(_DEVANAGARI if english else r"\p{L}")

    def __call__(self, text: str) -> str:
        text = _OPENS_CLAUSE.sub(", ", _SPACES.sub(" ", text))
        if self._english:
            # Many keyboards have no danda, and a bar is typed for it.
            text = text.replace("|", ".")
        else:
            # Left to itself, espeak-ng reads out the code points of such letters.
            text = _UNKNOWN_LETTER.sub(lambda letter: to_ascii(letter[0]), text)
        phonemes = ""
        for run in self._runs.finditer(text):
            if run["spelled"]:
                names = _LETTER_NAMES.get(self._voice, {})
                letters = run[0].rstrip(".").split(".")
                said = " ".join(self._phrase(names.get(letter, letter)) for letter in letters)
            elif run["own"]:
                said = self._phrase(_SIGN_NAMES[self._voice].get(run[0], run[0]))
            elif run["foreign"] and self._english:
                said = self._english(run[0])
            else:
                said = run[0] if run[0] in PUNCTUATION else " "
            phonemes = join(phonemes, said)
        return set_marks(phonemes)

    def _phrase(self, phrase: str) -> str:
        clauses = _CLAUSE.findall(_LONG_WORD.sub(r"\g<0> ", phrase))
        ipa = " ".join(self._espeak.ipa(clause, self._voice) for clause in clauses)
        return nearest(_TIED_PAIR.sub(lambda pair: _TIED[pair[0]], ipa).replace(TIE, ""))
