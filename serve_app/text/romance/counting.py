"""Says quantities in words that agree in gender and number with what they count."""

from dataclasses import dataclass

import regex

from serve_app.text.cldr import Noun
from serve_app.text.measures import Measures
from serve_app.text.notation import phrase
from serve_app.text.romance.language import Gender, Language
from serve_app.text.rules import MAX_DIGITS, Match

_LEAD = r"[1-9][0-9]{0,2}"
_NATIVE = rf"{_LEAD}(?:(?:\.[0-9]{{3}}){{1,7}}|(?:[ '’][0-9]{{3}}){{1,7}})(?![0-9])"
# 1,500 is one and a half, unless something shows that it was written the English way.
_ENGLISH = (
    rf"(?:{_LEAD}(?:(?:,[0-9]{{3}}){{2,7}}|,[0-9]{{3}}(?=\.[0-9])|,000)"
    rf"|(?<=(?<!R)[$£] ?){_LEAD},[0-9]{{3}})(?![0-9])"
)
AMOUNT = (
    rf"(?P<whole>{_ENGLISH}|{_NATIVE}|[0-9]++)"
    r"(?:(?<![0-9],[0-9]{1,2})(?P<mark>[.,])(?P<decimals>[0-9]++)(?!,[0-9])"
    r"|(?P<mark>\.)(?P<decimals>[0-9]++)|['’](?P<decimals>[0-9]{1,2})(?![0-9\"″'’]))?"
)
"""Matches a number. In 1,2,3 the commas make a list. Spain writes 1'5, and Switzerland 1'500."""

_NEXT_WORD = regex.compile(r" (\p{L}{1,30}+)(?!['’])")
_NUMBERS = regex.compile(r"\((?:([^|)]*)\|)?([^)]*)\)")


@dataclass(frozen=True)
class Amount:
    whole: str
    decimals: str = ""
    mark: str = ","

    @property
    def value(self) -> int | None:
        """The value of the whole part, or None if it is too long to be read as a quantity."""
        return int(self.whole) if len(self.whole) <= MAX_DIGITS else None


def inflected(noun: str, plural: bool) -> str:
    return _NUMBERS.sub(lambda forms: forms[2 if plural else 1] or "", noun)


def noun_of(noun: str) -> Noun:
    """Parses a table's notation for a singular and a plural, such as "metr(o|i)"."""
    return Noun(inflected(noun, False), inflected(noun, True))


class Counter:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._not_nouns = frozenset([*language.not_nouns.split(), *language.months])
        self._feminine = regex.compile(language.feminine)
        self._plural = regex.compile(f"(?:{language.plural})$")
        currencies = language.currencies.items()
        self.measures = Measures(
            language.tag,
            units={symbol: noun_of(name) for symbol, name in language.units.items()},
            currencies={code: noun_of(unit) for code, (unit, _) in currencies if unit},
            hundredths={code: noun_of(cent) for code, (_, cent) in currencies if cent},
            also_words=language.units_that_are_words.split(),
        )

    def digits(self, digits: str) -> str:
        return " ".join(self._language.cardinal(int(digit), None) for digit in digits)

    def group(self, digits: str) -> str:
        """Says any leading zeros, and then up to three digits as one number."""
        rest = digits.lstrip("0")
        if len(rest) > 3:
            return self.digits(digits)
        zeros = self.digits(digits.removesuffix(rest))
        return phrase(zeros, rest and self._language.cardinal(int(rest), None))

    def number(self, amount: Amount, gender: Gender | None = None) -> str:
        language = self._language
        if amount.value is None:
            words = self.digits(amount.whole)
        else:
            words = language.cardinal(amount.value, None if amount.decimals else gender)
        if not amount.decimals:
            return words
        return phrase(
            words,
            language.comma if amount.mark == "," else language.dot,
            (self.group if len(amount.decimals) <= 3 else self.digits)(amount.decimals),
        )

    def count(self, amount: Amount, noun: str | Noun) -> str:
        """Says a number with its noun: "veintiún años", "un million d'euros"."""
        noun = (noun_of(noun) if isinstance(noun, str) else noun).form(self.is_plural(amount))
        millions = amount.value and not amount.decimals and amount.value % 1_000_000 == 0
        words = self.number(amount, self.gender(noun))
        return self._language.joined(phrase(words, self._language.of if millions else "", noun))

    def is_plural(self, amount: Amount) -> bool:
        if self._language.plural_from_two:
            return amount.value not in (0, 1)
        return amount.value != 1 or bool(amount.decimals)

    def gender(self, noun: str) -> Gender:
        """Returns the gender of a noun, or of a phrase that starts with one."""
        feminine = self._feminine.fullmatch(noun.lower().replace("-", " ").partition(" ")[0])
        return Gender.FEMININE if feminine else Gender.MASCULINE

    def gender_after(self, match: Match) -> Gender | None:
        """Returns the gender of the word after the match, if that word may be a noun."""
        following = _NEXT_WORD.match(match.string, match.end())
        return self.gender(following[1]) if following and self.may_be_noun(following[1]) else None

    def may_be_noun(self, word: str) -> bool:
        return len(word) > 1 and word.lower() not in self._not_nouns

    def is_counted(self, word: str, amount: Amount) -> bool:
        """Whether the word after a number can be what it counts."""
        looks_plural = self._plural.search(word)
        return self.may_be_noun(word) and bool(looks_plural or not self.is_plural(amount))
