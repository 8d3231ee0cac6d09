"""Finds the currency, unit or rate that is written beside a number, and names it from CLDR."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import regex

from serve_app.text import cldr, signs
from serve_app.text.cldr import Noun
from serve_app.text.notation import word_set

CURRENCY = (
    r"(?:[A-Z]{0,3}\p{Sc}|U\$S|(?<![A-Za-z])(?:S/\.?|F?CFA|zł|Kč|kr\.?|[A-Za-z]{3}(?![A-Za-z])))"
)
"""Matches what could be a currency's sign or code. Only a look-up tells whether it is one."""
BEFORE_DIGIT = r"(?=[^0-9]{1,7}+[0-9])"
"""Goes before `CURRENCY` in a pattern, so that it is not tried on every short word."""

_SYMBOL = r"[\p{L}\p{M}㍱-㏟]{1,12}+(?:[²³]|[23](?![0-9]))?"
_END = r"(?![\p{L}\p{M}\p{N}'’]|-\p{L})"
_UNIT = regex.compile(
    rf" ?(?P<whole>(?P<first>[°º] ?[CFcf](?!\w)|[℃℉]|°|{_SYMBOL})(?:[/·⋅]{_SYMBOL})?)"
    rf"(?:(?<=°)|{_END})"
)
_CURRENCY_AFTER = regex.compile(
    r" ?(?P<written>U\$S|[A-Z]{0,3}\p{Sc}|\p{L}[\p{L}\p{M}]{1,11}+(?![\w'’]))"
)
_RATE = regex.compile(rf" ?/ ?(?P<per>{_SYMBOL}){_END}")
_DOT_AMID_SENTENCE = regex.compile(r"(?<=\p{L})\. \p{Ll}")
_CLAUSE_END = regex.compile(r" ?(?:[.,;:!?)/।]|$)| d[ei] ")
_PHYSICS = regex.compile(
    r"[0-9] ?(?:k?[VW]|Ω)\b|(?i:corr[ie]|couran|intensi|fus[ií]b|disj|fuerza|for[zçc][ae]|[eé]nerg"
    r"|temp[eé]r|cargador|chargeur|carica|carregador|करंट|धारा|बल|ऊर्जा|तापमान)"
)
_CONTEXT_CHARS = 40
_GROUPED_OR_LONG = regex.compile(r" ?(?:[0-9]{1,3}[., ][0-9]{2,3}|(?!20[0-9]{2}\b)[0-9]{3})")


_SELDOM_UNITS = word_set("y w in ac pt cd sr bu um day deg C F H S T")
_UNITS_IN_PHYSICS = word_set("A N J K")
"""These are units only in a text about physics. Elsewhere they name a seat, a gate or a flat."""
_CODES_THAT_ARE_WORDS = word_set("ALL BOB CUP GEL MUR RON SOS TOP")
_CODES_THAT_ARE_NAMES = _CODES_THAT_ARE_WORDS | word_set("AMD BAM COP CVE MAD MOP PHP SDG SAR")
"""Before a small number these are seldom money, as in "PHP 8" and "COP 28"."""

T = TypeVar("T")


class Found(NamedTuple, Generic[T]):
    value: T
    end: int


@dataclass(frozen=True)
class Currency:
    unit: Noun
    hundredth: Noun | None


class Measures:
    def __init__(
        self,
        language: str,
        *,
        units: Mapping[str, Noun],
        currencies: Mapping[str, Noun],
        hundredths: Mapping[str, Noun],
        also_words: Iterable[str] = (),
    ) -> None:
        """`units` and `currencies` hold what CLDR lacks, and everyday names in place of its own.

        `hundredths` is by ISO code, and its "$" stands for every dollar and peso. `also_words` are
        symbols of units that are words of the language too.
        """
        formal = cldr.units(language)
        # A variant spelling of a symbol gets the same everyday name.
        everyday = {
            formal[symbol]: noun
            for symbol, noun in units.items()
            if symbol in formal and symbol not in _SELDOM_UNITS
        }
        self._units = {
            symbol: everyday.get(noun, noun)
            for symbol, noun in formal.items()
            if symbol not in _SELDOM_UNITS
        } | dict(units)
        self._also_words = frozenset(also_words)
        self._currencies: dict[str, Currency] = {}
        for code in [*currencies, *sorted(set(cldr.currency_codes().values()))]:
            if name := currencies.get(code) or cldr.currency(code, language):
                english = cldr.currency(code, "en")
                has_cents = english and english.one.endswith(("dollar", "peso"))
                hundredth = hundredths.get(code) or (hundredths.get("$") if has_cents else None)
                self._currencies[code] = Currency(_in_lower_case(name), hundredth)
        # Bitcoin has no ISO code, so CLDR does not name it.
        bitcoin = signs.MEANINGS[language]["₿"]
        self._currencies |= dict.fromkeys(("₿", "BTC"), Currency(Noun(bitcoin, bitcoin), None))
        self._currency_words: dict[str, Currency] = {}
        for currency in self._currencies.values():
            head = Noun(currency.unit.one.split()[0], currency.unit.other.split()[0])
            for word in (head.one, head.other):
                self._currency_words.setdefault(word, Currency(head, currency.hundredth))

    def unit(self, symbol: str) -> Noun | None:
        return self._units.get(cldr.unit_key(symbol).replace(" ", ""))

    def unit_names(self) -> set[Noun]:
        return set(self._units.values())

    def unit_after(self, text: str, position: int) -> Found[Noun] | None:
        """Finds the unit after a number that ends at `position`."""
        if not (token := _UNIT.match(text, position)):
            return None
        for part in ("whole", "first"):
            symbol, end = token[part], token.end(part)
            if symbol in self._also_words and not _CLAUSE_END.match(text, end):
                continue
            if symbol in _UNITS_IN_PHYSICS and not _is_physics(text, position):
                continue
            if noun := self.unit(symbol):
                return Found(noun, end + bool(_DOT_AMID_SENTENCE.match(text, end)))
        return None

    def rates_after(self, text: str, position: int) -> Found[list[str]]:
        """Finds the singular nouns of a rate, such as "user" and "month" in "/user/month"."""
        nouns: list[str] = []
        while len(nouns) < 3 and (rate := _RATE.match(text, position)):
            unit = self.unit(rate["per"])
            if not unit and (len(rate["per"]) < 3 or (rate[0][0] == " " and rate["per"].istitle())):
                break
            nouns.append(unit.one if unit else rate["per"])
            position = rate.end()
        return Found(nouns, position)

    def currency(self, written: str) -> Currency | None:
        known = self._currencies
        return known.get(written.removesuffix(".")) or known.get(cldr.currency_code(written) or "")

    def currency_before(self, written: str, text: str, position: int) -> Currency | None:
        """Returns the currency that `written` means before a number that starts at `position`."""
        if written.upper() in _CODES_THAT_ARE_NAMES and (
            written.upper() == "TOP"
            or not written.isupper()
            or not _GROUPED_OR_LONG.match(text, position)
        ):
            return None
        return self.currency(written)

    def currency_after(self, text: str, position: int, *, words: bool) -> Found[Currency] | None:
        """Finds the currency after a number. With `words`, a name such as "euros" counts too."""
        if not (token := _CURRENCY_AFTER.match(text, position)):
            return None
        written = token["written"]
        if written.upper() in _CODES_THAT_ARE_WORDS and not written.isupper():
            return None
        currency = self.currency(written) or (self._currency_words.get(written) if words else None)
        has_dot = written == "kr" and _DOT_AMID_SENTENCE.match(text, token.end())
        return Found(currency, token.end() + bool(has_dot)) if currency else None


def _is_physics(text: str, position: int) -> bool:
    start = max(0, position - _CONTEXT_CHARS)
    return _PHYSICS.search(text, start, position + _CONTEXT_CHARS) is not None


def _in_lower_case(name: Noun) -> Noun:
    """Lowers the first letter, which CLDR capitalises in Portuguese names."""
    return Noun(name.one[0].lower() + name.one[1:], name.other[0].lower() + name.other[1:])
