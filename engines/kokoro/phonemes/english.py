"""English sentences: finds the words, and says each as its place in the sentence requires."""

from dataclasses import dataclass

import regex
from num2words import num2words

from engines.espeak import Espeak
from engines.kokoro.phonemes import heteronyms
from engines.kokoro.phonemes.guess import Guesser, to_ascii
from engines.kokoro.phonemes.lexicon import PHRASE_END, Lexicon, Roles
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
    (?: (?P<initials> [A-Za-z](?:\.[A-Za-z])+(?!\p{L}) | [A-HJ-Z](?=\.\s) )
      | (?P<word> (?:Mrs?|Ms|Dr|etc)(?=\.) )
    ) (?:\.(?=\W{0,4}\w))?
    | (?P<word> (?:'(?=(?:em|tis|twas)\b))? \p{L}[\p{L}\p{M}]* (?:['-]\p{L}[\p{L}\p{M}]*)* '? )
    | .
    """,
    regex.VERBOSE | regex.DOTALL,
)
_CONTRACTION = regex.compile(r"([^']+(?:'t)?)'(s|ll|ve|d|re)", regex.IGNORECASE)
_CASE_CHANGE = regex.compile(r"(?<=\p{Ll})(?<!Ma?c)(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")

# Unlisted, and espeak-ng would spell them.
_INTERJECTIONS = {"hm": "hmm", "hmmm": "hmm", "shh": "ʃ", "mm-hmm": "əmhˈʌm"}
_SHORT_WORDS = frozenset(
    {"BE", "BY", "DO", "GO", "HE", "HI", "IF", "IN", "IS", "ME"}
    | {"MY", "NO", "OF", "OH", "ON", "OR", "SO", "TO", "UP", "WE"}
)


@dataclass(frozen=True)
class _Place:
    """What surrounds a word."""

    previous: str = ""
    """The word before in lower case, or nothing at the start of a phrase."""
    next: str = ""
    next_sound: str = ""
    """Nothing at the end of a phrase."""
    shouted: bool = False
    """The whole text is in capitals, so capitals do not mark an acronym."""


class English:
    def __init__(self, espeak: Espeak, british: bool) -> None:
        self._lexicon = Lexicon(british)
        self._guess = Guesser(espeak, british)

    def __call__(self, text: str, following: str = "") -> str:
        """Read `text`, which comes before the phonemes `following`."""
        shouted = text.isupper() and len(text.split()) > 1
        tokens = list(_TOKEN.finditer(_in_words(text)))
        previous_words, previous = [], ""
        for token in tokens:
            previous_words.append(previous)
            if not token[0].isspace():
                previous = token[0].lower() if token.lastgroup else ""
        roles = self._roles_by_offset(tokens)

        phonemes, next_word, next_sound = "", "", _first_sound(following, "")
        for token, previous in zip(reversed(tokens), reversed(previous_words), strict=True):
            if token["initials"]:
                said = self._lexicon.spell(token["initials"].replace(".", ""))
            elif token["word"]:
                place = _Place(previous, next_word, next_sound, shouted)
                said = self._word(token["word"], place, roles.get(token.start(), ()))
            else:
                said = token[0] if token[0] in PUNCTUATION else " "
            phonemes = join(said, phonemes)
            next_sound = _first_sound(said, next_sound)
            next_word = next_word if said == " " else token[0].lower()
        # Version 1.0 was trained with T for the flap, and with no glottal stop.
        return phonemes.replace("ɾ", "T").replace("ʔ", "t")

    def _roles_by_offset(self, tokens: list[regex.Match[str]]) -> dict[int, Roles]:
        """For the words that are said in more than one way."""
        tokens = [token for token in tokens if token[0] not in "“”" and not token[0].isspace()]
        sentence = [token[0].lower() if token.lastgroup else "" for token in tokens]
        return {
            token.start(): heteronyms.roles(sentence, index)
            for index, token in enumerate(tokens)
            if self._lexicon.has_roles(sentence[index])
        }

    def _word(self, word: str, place: _Place, roles: Roles) -> str:
        if word.endswith("'"):
            if word.endswith("in'") and not self._lexicon.listed(word[:-1]):
                going = self._lexicon.find(word[:-1] + "g")
                if going:
                    return going.removesuffix("ŋ") + "n"
            word = word[:-1]
        if place.shouted and self._lexicon.is_common(word.lower()) and word != "I":
            word = word.lower()
        if phonemes := _function_word(word, place):
            return phonemes
        phonemes = self._content_word(word, _weak_form_roles(word.lower(), place) + roles)
        return phonemes if word.islower() else _stressed(phonemes, strongly=word.isupper())

    def _content_word(self, word: str, roles: Roles = ()) -> str:
        plain = to_ascii(word)
        if not plain.strip("'-"):
            return ""
        if len(plain) == 1:
            return self._lexicon.spell(plain)
        if plain.lower() in _INTERJECTIONS and not plain.isupper():
            return _INTERJECTIONS[plain.lower()]
        if plain.isupper() and plain.isalpha():
            return self._capitals(plain, roles)
        if plain[:-1].isupper() and plain.isalpha() and plain.endswith("s") and len(plain) > 2:
            return self._lexicon.inflect(self._capitals(plain[:-1]), "s")
        # The accent is all that tells résumé from resume.
        if word.endswith("é") and not (self._lexicon.listed(plain) or "").endswith("A"):
            return self._guess(word)
        if phonemes := self._lexicon.find(plain.lower() if plain.isupper() else plain, roles):
            return phonemes
        if "-" in word:
            return self._compound(word.split("-"))
        if contraction := _CONTRACTION.fullmatch(word):
            stem = self._content_word(contraction[1], self._roles_in_compound([contraction[1]], 0))
            return self._lexicon.inflect(stem, contraction[2].lower())
        if len(parts := _CASE_CHANGE.split(word)) > 1:
            return " ".join(self._content_word(part) for part in parts)
        return self._guess(word)

    def _compound(self, parts: list[str]) -> str:
        return " ".join(
            self._content_word(part, self._roles_in_compound(parts, index))
            for index, part in enumerate(parts)
        )

    def _roles_in_compound(self, parts: list[str], index: int) -> Roles:
        """A compound, or a word with a possessive, is read as a noun phrase."""
        if not self._lexicon.has_roles(parts[index].lower()):
            return ()
        near = [part.lower() for part in parts[max(0, index - 1) : index + 2]]
        return heteronyms.roles(["the", *near], 2 if index else 1)

    def _capitals(self, word: str, roles: Roles = ()) -> str:
        """An acronym, or an ordinary word with emphasis."""
        if self._lexicon.is_common(word):
            return self._lexicon.listed(word, ("NOUN",)) or self._lexicon.spell(word)
        lower = word.lower()
        if (len(word) == 2 and word not in _SHORT_WORDS) or not set(lower) & set("aeiouy"):
            return self._lexicon.spell(word)
        if len(word) <= 3 and not self._lexicon.is_common(lower):
            return self._lexicon.spell(word)
        if phonemes := self._lexicon.find(lower, roles):
            return phonemes
        return self._lexicon.spell(word) if len(word) <= 4 else self._guess(lower)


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
    """The words whose weak form in running speech is not the one listed."""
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
        case "a" | "A" if place.next in ("and", "or", "is", "equals", "plus", "b"):
            return None
        case "a":
            return "ɐ"
        case "A" if not place.previous:
            return "ɐ"
        case "to" | "To":
            return "tʊ" if before_vowel else "tə"
        case "am":
            return "ɐm"
    return None


def _weak_form_roles(word: str, place: _Place) -> Roles:
    """The roles in which a small word is stressed."""
    roles = []
    if not place.next_sound:
        roles.append(PHRASE_END)
    if word == "that" and not (place.previous and place.next_sound):
        roles.append("DT")
    return tuple(roles)


def _stressed(phonemes: str, strongly: bool) -> str:
    """In the training text a capital gave a weak word some stress, and all capitals the most."""
    if PRIMARY in phonemes:
        return phonemes
    if SECONDARY in phonemes:
        return phonemes.replace(SECONDARY, PRIMARY) if strongly else phonemes
    for index, symbol in enumerate(phonemes):
        if symbol in ENGLISH_VOWELS:
            return phonemes[:index] + (PRIMARY if strongly else SECONDARY) + phonemes[index:]
    return phonemes
