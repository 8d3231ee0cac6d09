"""Converts English to phonemes, saying each word as its place in the sentence requires."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice

import regex
from num2words import num2words

from engines.espeak import Espeak
from engines.kokoro.phonemes import heteronyms, interjections
from engines.kokoro.phonemes.capitals import Capitals
from engines.kokoro.phonemes.guess import Guesser, to_ascii
from engines.kokoro.phonemes.heteronym_readings import Reading
from engines.kokoro.phonemes.letter_a import is_letter
from engines.kokoro.phonemes.lexicon import PHRASE_END, Lexicon, Roles
from engines.kokoro.phonemes.prediction import fits_accents
from engines.kokoro.phonemes.symbols import (
    ENGLISH_VOWELS,
    PAUSES,
    PRIMARY,
    PUNCTUATION,
    SECONDARY,
    SOUNDS,
    join,
)

_SYMBOL_NAMES = (
    {"&": "and", "%": "percent", "+": "plus", "@": "at", "=": "equals", "°": "degrees"}
    | {"×": "times", "÷": "divided by", "−": "minus", "±": "plus or minus"}
    | {"$": "dollars", "£": "pounds", "€": "euros", "¥": "yen"}
)
_SYMBOL = regex.compile(f"[{''.join(_SYMBOL_NAMES)}]")
_NUMBER = regex.compile(r"(?P<point>(?<=[0-9])\.)?(?P<digits>[0-9]+)")
_INNER_DOT = regex.compile(r"(?<=\w\w)\.(?=\p{Ll})|(?<=\w)\.(?=\p{Ll}{3})")
_OPENING_QUOTE = regex.compile(r'(?<![^\s(—])"(?=\S)')
_TOKEN = regex.compile(
    r"""
    # A dot that only marks an abbreviation is no pause, unless the text ends with it.
    (?: (?P<initials> [A-Za-z](?:\.[A-Za-z])+(?!\p{L}) | [A-HJ-Z](?=\.\s) ) (?P<possessive>'s\b)?
      | (?P<word> (?:Mrs?|Ms|Dr|etc)(?=\.) )
    ) (?:\.(?=\W{0,4}\w))?
    | (?P<word> (?:'(?=(?:em|tis|twas)\b))? \p{L}[\p{L}\p{M}]* (?:['-]\p{L}[\p{L}\p{M}]*)* '? )
    | .
    """,
    regex.VERBOSE | regex.DOTALL,
)
_CONTRACTION = regex.compile(r"([^']+(?:'t)?)'(s|ll|ve|d|re)", regex.IGNORECASE)
_INFLECTED_LOANWORD = regex.compile(r"(\p{Ll}{3,20}é)(s|ed)")
_CASE_CHANGE = regex.compile(r"(?<=\p{Ll})(?<!Ma?c)(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_CAPITALISED = regex.compile(r"\p{Lu}\p{M}*[\p{Ll}']")
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_MAX_PHRASE_WORDS = 3

_Readings = Mapping[str, Reading]
"""How the heteronyms within one written word are said, by their spelling in lower case."""


@dataclass(frozen=True)
class _Place:
    """A word's position in its phrase."""

    opens_phrase: bool
    next_sound: str
    """The first sound of the next word, or "" at the end of a phrase."""


class English:
    def __init__(self, espeak: Espeak, british: bool) -> None:
        self._british = british
        self._lexicon = Lexicon(british)
        self._guess = Guesser(espeak, british)
        self._tagger = heteronyms.shipped_classifier().tagger
        self._capitals = Capitals(self._lexicon, self._tagger.vocabulary)

    def __call__(self, text: str, following: str = "") -> str:
        """Read `text`, which comes before the phonemes `following`."""
        text = self._capitals.rewrite(_in_words(text))
        tokens = list(_TOKEN.finditer(text))
        readings = heteronyms.choose(text, self._lexicon.has_roles)
        openers: set[int] = set()
        settled: dict[int, str] = {}
        for phrase in _phrases(tokens):
            openers.add(phrase[0].start())
            settled |= self._names(phrase, readings) | self._letters_a(phrase)
            settled |= self._listed_phrases(phrase)

        phonemes, next_sound = "", _first_sound(following, "")
        for token in reversed(tokens):
            if token["initials"]:
                said = self._lexicon.spell(token["initials"].replace(".", ""))
                said = self._lexicon.inflect(said, "s") if token["possessive"] else said
            elif token["word"]:
                place = _Place(token.start() in openers, next_sound)
                said = settled.get(token.start()) or self._word(
                    token["word"], place, _readings_in(token, readings)
                )
            else:
                said = token[0] if token[0] in PUNCTUATION else " "
            phonemes = join(said, phonemes)
            next_sound = _first_sound(said, next_sound)
        # Version 1.0 was trained with T for the flap, and with no glottal stop.
        return phonemes.replace("ɾ", "T").replace("ʔ", "t")

    def _names(
        self, phrase: Sequence[regex.Match[str]], readings: Mapping[int, Reading]
    ) -> dict[int, str]:
        """Return the phonemes of the words that the lexicon knows as names, by their offsets."""
        said: dict[int, str] = {}
        for length in (2, 1):
            for index in range(len(phrase) - length + 1):
                tokens = phrase[index : index + length]
                is_taken = any(token.start() in said for token in tokens)
                if is_taken or not all(_CAPITALISED.match(token[0]) for token in tokens):
                    continue
                if length == 1 and tokens[0].start() in readings:
                    continue
                last = tokens[-1][0].removesuffix("'s")
                if name := self._lexicon.name([*(token[0] for token in tokens[:-1]), last]):
                    name = name if last == tokens[-1][0] else self._lexicon.inflect(name, "s")
                    words = name.split(" ", length - 1)
                    if len(words) == length:
                        said |= zip((token.start() for token in tokens), words, strict=True)
        return said

    def _listed_phrases(self, phrase: Sequence[regex.Match[str]]) -> dict[int, str]:
        """Return the phonemes of the words in listed phrases such as "mole poblano", by offset."""
        parts = [to_ascii(token[0]).lower().split("-") for token in phrase]
        said: dict[int, str] = {}
        # A longer phrase comes later, and replaces a shorter one within it.
        for length in range(1, _MAX_PHRASE_WORDS + 1):
            for start in range(len(phrase) - length + 1):
                *words, last = chain.from_iterable(parts[start : start + length])
                if not (sounds := self._lexicon.phrase([*words, last.removesuffix("'s")])):
                    continue
                if last.endswith("'s"):
                    sounds[-1] = self._lexicon.inflect(sounds[-1], "s")
                remaining = iter(sounds)
                for index in range(start, start + length):
                    said[phrase[index].start()] = " ".join(islice(remaining, len(parts[index])))
        return said

    def _letters_a(self, phrase: Sequence[regex.Match[str]]) -> dict[int, str]:
        """Return the phonemes of each "a" that is the letter and not the article, by offset."""
        words = [token["word"] or token["initials"] for token in phrase]
        return {
            token.start(): self._lexicon.spell("A")
            for index, token in enumerate(phrase)
            if token["word"] in ("a", "A")
            and (
                token.string.startswith((")", "”"), token.end())
                or is_letter(words, index, self._tagger, self._lexicon.is_common)
            )
        }

    def _word(self, word: str, place: _Place, readings: _Readings) -> str:
        if word.endswith("'"):
            if word.endswith("in'") and not self._lexicon.listed(word[:-1]):
                going = self._lexicon.find(word[:-1] + "g")
                if going:
                    return going.removesuffix("ŋ") + "n"
            word = word[:-1]
        if phonemes := _function_word(word, place):
            return phonemes
        phonemes = self._content_word(word, readings, _weak_form_roles(word.lower(), place))
        return phonemes if word.islower() else _stressed(phonemes, strongly=word.isupper())

    def _content_word(self, word: str, readings: _Readings, roles: Roles = ()) -> str:
        plain = to_ascii(word)
        if not plain.strip("'-"):
            return ""
        if len(plain) == 1:
            return self._lexicon.spell(plain)
        if phonemes := self._heteronym(word, readings, roles) or self._interjection(plain):
            return phonemes
        if phonemes := self._lexicon.acronym(word) or self._accented(word, plain):
            return phonemes
        if plain.isupper() and plain.isalpha():
            return self._in_capitals(plain, roles)
        if plain[:-1].isupper() and plain.isalpha() and plain.endswith("s") and len(plain) > 2:
            return self._lexicon.inflect(self._in_capitals(plain[:-1]), "s")
        # Outside psychoanalysis, this is short for an identifier.
        if plain in ("id", "Id", "ids", "Ids"):
            return self._content_word("ID" + plain[2:], {})
        # In lower case, the lexicon would take OB-GYN for a word.
        is_shouted = plain.isupper() and self._capitals.is_ordinary(plain)
        if phonemes := self._lexicon.find(plain.lower() if is_shouted else plain, roles):
            return phonemes
        if "-" in word:
            return " ".join(self._content_word(part, readings) for part in word.split("-"))
        if contraction := _CONTRACTION.fullmatch(word):
            stem = self._content_word(contraction[1], readings)
            return self._lexicon.inflect(stem, contraction[2].lower())
        if len(parts := _CASE_CHANGE.split(word)) > 1:
            return self._camel_case(parts)
        return self._guess(word)

    def _accented(self, word: str, plain: str) -> str | None:
        """Say a word whose accents set it apart from a listed one, such as résumé or Hermès."""
        if word == plain or not plain.isalpha():
            return None
        word = unicodedata.normalize("NFC", word.capitalize() if word.isupper() else word)
        plain = to_ascii(word)
        if phonemes := self._lexicon.supplemented(word) or self._lexicon.supplemented(plain):
            return phonemes
        if inflected := _INFLECTED_LOANWORD.fullmatch(word):
            return self._lexicon.inflect(self._content_word(inflected[1], {}), inflected[2])
        unaccented = self._lexicon.find(plain)
        return None if unaccented and fits_accents(word.lower(), unaccented) else self._guess(word)

    def _heteronym(self, word: str, readings: _Readings, roles: Roles) -> str | None:
        if not (reading := readings.get(word.lower())):
            return None
        own = reading.british if self._british else reading.american
        return own or self._lexicon.find(word.lower(), roles + reading.roles)

    def _interjection(self, word: str) -> str | None:
        if phonemes := interjections.sound(word, self._british):
            return phonemes
        usual = interjections.unstretched(word, self._lexicon.is_common, self._tagger.vocabulary)
        phonemes = usual and self._lexicon.find(usual, (PHRASE_END,))
        return phonemes and _stressed(phonemes, strongly=True)

    def _in_capitals(self, word: str, roles: Roles = ()) -> str:
        """Say a word in capitals, as an acronym or as an ordinary word with emphasis."""
        return self._capitals.say(word, roles) or self._guess(word.lower())

    def _camel_case(self, parts: Sequence[str]) -> str:
        # A name such as DiCaprio starts with a capital, and has no initialism in it.
        is_name = len(parts) == 2 and len(parts[0]) < 4 and parts[0].istitle()
        said = []
        for part in parts:
            is_initialism = not is_name and self._capitals.is_initialism_in_identifier(part)
            said.append(self._content_word(part.upper() if is_initialism else part, {}))
        return " ".join(said)


def _phrases(tokens: Sequence[regex.Match[str]]) -> Iterator[list[regex.Match[str]]]:
    """Yield the runs of words that no punctuation divides."""
    visible = (token for token in tokens if not token[0].isspace())
    for is_word, run in groupby(visible, lambda token: token.lastgroup is not None):
        if is_word:
            yield list(run)


def _readings_in(token: regex.Match[str], readings: Mapping[int, Reading]) -> _Readings:
    parts = _LETTERS.finditer(token.string, *token.span()) if readings else ()
    return {part[0].lower(): readings[part.start()] for part in parts if part.start() in readings}


def _in_words(text: str) -> str:
    """Spell out the digits and symbols that normalisation left, and curl the quotes."""
    text = _OPENING_QUOTE.sub("“", text).replace('"', "”")
    text = _SYMBOL.sub(lambda symbol: f" {_SYMBOL_NAMES[symbol[0]]} ", text)
    text = _NUMBER.sub(_number, _INNER_DOT.sub(" dot ", text))
    return regex.sub(r" (?=[,.;:!?”)])", "", text)


def _number(found: regex.Match[str]) -> str:
    digits = found["digits"]
    one_by_one = found["point"] or len(digits) > 4 or digits.startswith("0")
    words = " ".join(num2words(int(part)) for part in (digits if one_by_one else [digits]))
    return f" {'point ' if found['point'] else ''}{words.replace(',', '')} "


def _first_sound(phonemes: str, otherwise: str) -> str:
    for symbol in phonemes:
        if symbol in SOUNDS:
            return symbol
        if symbol in PAUSES:
            return ""
    return otherwise


def _function_word(word: str, place: _Place) -> str | None:
    """Return a function word's form in running speech, where that differs from the listed one."""
    before_vowel = place.next_sound in ENGLISH_VOWELS
    match word:
        case "the" | "The":
            return "ði" if before_vowel else "ðə"
        case "an" | "An":
            return "ɐn"
        case "Ms":
            return "mˈɪz"
        case "I":
            return "ˌI"
        case "in" | "In":
            return "ɪn" if place.next_sound else "ˈɪn"
        case _ if not place.next_sound:
            return None
        case "a" | "A":
            return "ɐ"
        case "to" | "To":
            return "tʊ" if before_vowel else "tə"
        case "am":
            return "ɐm"
    return None


def _weak_form_roles(word: str, place: _Place) -> Roles:
    """Return the lexicon roles that select a function word's stressed form at this position."""
    roles = []
    if not place.next_sound:
        roles.append(PHRASE_END)
    if word == "that" and (place.opens_phrase or not place.next_sound):
        roles.append("DT")
    return tuple(roles)


def _stressed(phonemes: str, strongly: bool) -> str:
    """Stress a capitalised weak word as the training text did: `strongly` if all in capitals."""
    if PRIMARY in phonemes:
        return phonemes
    if SECONDARY in phonemes:
        return phonemes.replace(SECONDARY, PRIMARY) if strongly else phonemes
    for index, symbol in enumerate(phonemes):
        if symbol in ENGLISH_VOWELS:
            return phonemes[:index] + (PRIMARY if strongly else SECONDARY) + phonemes[index:]
    return phonemes
