"""Decides whether English in capitals is a shouted word, an acronym, or letters to spell out."""

import regex

from engines.kokoro.phonemes.cmudict import cmudict
from engines.kokoro.phonemes.lexicon import Lexicon, Roles
from engines.kokoro.phonemes.symbols import PRIMARY, SECONDARY
from engines.kokoro.phonemes.tagger import Vocabulary
from engines.kokoro.phonemes.word_classes import DETERMINERS, LETTER_LABELS, words

_WORD = r"(?<![\p{L}']|\p{L}\.)[A-Z]++(?:'[A-Z]++)*+(?!\p{L}|\.\p{L})"
_WORD_IN_CAPITALS = regex.compile(_WORD)
_STRETCH = regex.compile(rf"{_WORD}(?:[^\p{{L}}]{{1,4}}+{_WORD})++")
_WORD_BEFORE = regex.compile(r"(?r)(?<!\p{L})([\p{L}']{1,20}) \Z")
_WORD_AFTER = regex.compile(r" ([\p{L}']{1,20})")

_INITIALS_OF_SMALL_WORD = regex.compile(
    r"(?<=\b(?:[Tt]he|[Aa]n) )OR\b|(?<=\p{Lu}\p{Ll}{1,20}, )(?:HI|IN|ME|OH|OR)(?![\p{L}!'-]| \p{L})"
)
"""Matches the operating room, and the states in "Portland, OR" and "Gary, IN"."""
_SPANISH_PLACE = regex.compile(r"\b(?:SAN|LOS|LAS) [A-Z]{4,12}\b")
"""Matches names such as SAN DIEGO, whose first word would otherwise be taken for initials."""

_SMALL_WORDS = words("AH AN AS AT BE BY DO GO HE HI IF IN IS ME MY NO OF OH ON OR SO TO UP WE")
"""The two-letter words that are seldom initialisms."""
_PRONOUNS_OR_INITIALS = words("IT US WHO")
_AFTER_INITIALS_IT = words(
    "support help helpdesk department team staff service services security manager admin policy"
)
# Ranks by frequency. In capitals, a rarer word of three letters is likelier to be an initialism,
# as LAX is. The first limit is for those that the lexicon also lists in capitals, such as SEC.
_MAX_RANK_IF_AMBIGUOUS = 6_000
_MAX_RANK = 21_000

_ONSET = r"(?:[bcfgps]l|[bcdfgpt]r|[dst]w|[cpstw]h|[cst]hr|s[ckmnpt]|s[cpt]r|spl|s?qu|[^aeiouq])"
_CODA = (
    r"(?:[lnr]?[cdkt]|[lmr][bfmp]|n[gx]|r[gln]|[cfp]t|s[ckpt]|ck|[cst]h|ff|ll|[mdft]l|[^aeiouhjqw])"
)
_VOWEL = r"(?:[aeiouy]|a[aiu]|e[aeiu]|i[aeo]|o[aeiou]|u[aei])"
_PRONOUNCEABLE = regex.compile(
    rf"(?:{_ONSET}{_VOWEL}|[aeiou](?=[^aeiou][aeiou][^aeiou]|..{{4}}))"
    rf"(?:{_CODA}?{_ONSET}{_VOWEL}){{0,6}}(?:{_CODA}s?)?"
)
"""Syllables that English allows. Most short acronyms that start with a vowel are spelled (USDA,
ACLU), unless vowels and consonants alternate (OLED)."""
_OPEN_I = regex.compile(r"[bdfhlmnpstvwz]i[bcdfklmnpsvz][ao]")
_CONSONANT_SOUNDS = {"c": "k"}


class Capitals:
    def __init__(self, lexicon: Lexicon, vocabulary: Vocabulary) -> None:
        self._lexicon = lexicon
        self._vocabulary = vocabulary

    def rewrite(self, text: str) -> str:
        """Put shouted words in lower case, and dots into initials that look like a word."""
        text = _INITIALS_OF_SMALL_WORD.sub(lambda word: ".".join(word[0]), text)
        text = _SPANISH_PLACE.sub(lambda place: place[0].title(), text)
        return _STRETCH.sub(self._lower_stretch, text)

    def say(self, word: str, roles: Roles = ()) -> str | None:
        """Return the phonemes of a word in capitals, or None if it is a word to be guessed."""
        lexicon, lower = self._lexicon, word.lower()
        if word in _SMALL_WORDS:
            return lexicon.find(lower, roles)
        if phonemes := lexicon.acronym(word):
            return phonemes
        if lexicon.is_common(word):
            return lexicon.listed(word, ("NOUN",)) or lexicon.spell(word)
        if len(word) <= 3:
            is_word = len(word) == 3 and self._is_frequent(lower, _MAX_RANK)
            return lexicon.find(lower, roles) if is_word else lexicon.spell(word)
        if self.is_ordinary(word) and (phonemes := lexicon.find(lower, roles)):
            return phonemes
        if phonemes := self._with_long_i(lower) or lexicon.supplemented(lower):
            return phonemes
        if not _has_vowel(lower):
            return lexicon.spell(word)
        if _PRONOUNCEABLE.fullmatch(lower) or cmudict().variants(lower):
            return lexicon.find(lower, roles)
        if phonemes := self._letter_and_word(lower):
            return phonemes
        return lexicon.find(lower, roles) if len(word) > 5 else lexicon.spell(word)

    def is_initialism_in_identifier(self, part: str) -> bool:
        """Whether a camelCase part such as Id or Url, whose case tells nothing, is spelled out."""
        word, lower = part.upper(), part.lower()
        if len(word) > 4 or word in _PRONOUNS_OR_INITIALS or lower == "ids":
            return False
        is_syllable = not _has_vowel(lower[0]) and _PRONOUNCEABLE.fullmatch(lower)
        return not is_syllable and not self.is_ordinary(word)

    def _with_long_i(self, word: str) -> str | None:
        """Say an acronym such as FICO or LIFO with the i of "life", but not a name such as LISA."""
        if not _OPEN_I.fullmatch(word) or self._vocabulary.rank(word) < _MAX_RANK:
            return None
        first, second = (_CONSONANT_SOUNDS.get(letter, letter) for letter in word[::2])
        ending = "ə" if word.endswith("a") else self._lexicon.spell("O").removeprefix(PRIMARY)
        return f"{first}{PRIMARY}I{second}{ending}"

    def _letter_and_word(self, word: str) -> str | None:
        """Say a consonant's name and then a word of one syllable, as in JSON and HVAC."""
        rest = word[1:]
        if len(rest) > 4 or _has_vowel(word[:2] + word[-1]) or not self._lexicon.is_common(rest):
            return None
        said = self._lexicon.find(rest)
        return said and self._lexicon.spell(word[0]) + said.replace(PRIMARY, SECONDARY)

    def _lower_stretch(self, stretch: regex.Match[str]) -> str:
        text = stretch.string
        if not any(map(self._shows_shouting, _WORD_IN_CAPITALS.findall(stretch[0]))):
            return stretch[0]

        def lower(word: regex.Match[str]) -> str:
            start, end = stretch.start() + word.start(), stretch.start() + word.end()
            before = _WORD_BEFORE.match(text, max(0, start - 24), start)
            after = _WORD_AFTER.match(text, end)
            previous, following = (one[1].lower() if one else "" for one in (before, after))
            is_word = self._is_word_in_stretch(word[0], previous, following, word.start() == 0)
            return word[0].lower() if is_word else word[0]

        return _WORD_IN_CAPITALS.sub(lower, stretch[0])

    def _shows_shouting(self, word: str) -> bool:
        """Whether the word proves a stretch to be shouted. None in "US IT" or "HR AND IT" does."""
        if word in ("AND", "OR"):
            return False
        return word in _SMALL_WORDS or (self.is_ordinary(word) and not self._is_initialism(word))

    def _is_word_in_stretch(self, word: str, previous: str, following: str, is_first: bool) -> bool:
        match word:
            case "A":
                return previous not in LETTER_LABELS
            case "AM":
                return "i" in (previous, following)
            case "US" | "IT" | "WHO" | "OR" if previous in DETERMINERS:
                return False
            case "US":
                return not is_first
            case "IT":
                return not (is_first and following in _AFTER_INITIALS_IT)
        if len(word) == 3 and not self._is_initialism(word):
            return self._lexicon.is_common(word.lower())
        return self.is_ordinary(word)

    def is_ordinary(self, word: str) -> bool:
        """Whether a word in capitals is an everyday word, if nothing marks it as an acronym."""
        lower = word.lower()
        if "-" in word:
            parts = (part for part in word.split("-") if len(part) > 1)
            return all(set(part) & set("AEIOU") or self.is_ordinary(part) for part in parts)
        if len(word) <= 2:
            return word in _SMALL_WORDS
        if self._lexicon.acronym(word.partition("'")[0]):
            return False
        if self._lexicon.is_common(word):
            return self._is_frequent(lower, _MAX_RANK_IF_AMBIGUOUS)
        if len(word) == 3 and word.isalpha():
            return self._is_frequent(lower, _MAX_RANK)
        stems = [lower, lower.partition("'")[0], lower.removesuffix("s")]
        stems += [lower[:-1], lower[:-2]] if lower.endswith("ed") else []
        return any(len(stem) > 1 and self._lexicon.is_common(stem) for stem in stems)

    def _is_initialism(self, word: str) -> bool:
        """Whether the lexicon lists it as a word, but as letters when it is a noun."""
        return self._lexicon.listed(word, ("NOUN",)) != self._lexicon.listed(word)

    def _is_frequent(self, word: str, max_rank: int) -> bool:
        return self._lexicon.is_common(word) and self._vocabulary.rank(word) < max_rank


def _has_vowel(letters: str) -> bool:
    return not set(letters).isdisjoint("aeiouy")
