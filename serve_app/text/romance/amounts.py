"""Numbers, with the scale, currency, unit and rate that are written beside them."""

import regex

from serve_app.text import cldr
from serve_app.text.cldr import Noun
from serve_app.text.formulas import is_formula
from serve_app.text.measures import BEFORE_DIGIT, CURRENCY, Currency, Found
from serve_app.text.notation import SIGN, after, any_of, before, phrase
from serve_app.text.romance import codes
from serve_app.text.romance.counting import AMOUNT, Amount, Counter, noun_of
from serve_app.text.romance.language import Gender, Language
from serve_app.text.rules import Match, Parser, Reading, is_code

_NEXT_WORD = regex.compile(r" (?:(?P<thousand>mil) )?(?P<word>\p{L}{1,30}+)(?!['’])")
_NOUN = regex.compile(r" (\p{Ll}{2,30}+)(?![\w'’]|\S\w)")
_LAST_WORD = regex.compile(r"(?r)(\p{L}+|[º°#])\.? ?")
_PERCENT = regex.compile(" ?%")
_TIMES = regex.compile(r" ?[xX](?![\w'’²³]| ?[0-9])")
_CENTS = regex.compile(r"(?<=€)[0-9]{2}\b")
_CENTIMETRES = regex.compile(r"(?<![0-9]{2})m([0-9]{2})\b")
_DECADE = regex.compile(r"(?<=\b(?:a[ñn]os|années|anni|los) (?:19|20)?[0-9]0)['’]?s\b")
_SINGULAR_BEFORE = regex.compile(r"(?ri)\b(?:p[aoe]r|[eia]l|le|du|au|d?o|del|un|um|cada|ogni) ")
_NUMBER = regex.compile(" ?[0-9]")
_ONE_OR_MILLIONS = regex.compile(r"\b1$|000.?000$")
_PER_MANY = regex.compile(r"/1000? ?\p{L}")
_IN_ANGLE = regex.compile(r"(?r)[0-9]° ?(?:[0-9]{1,2}['′] ?)?")
_SCREENS = ("2K", "4K", "8K")


class Amounts:
    def __init__(self, language: Language, counter: Counter) -> None:
        self._language = language
        self._counter = counter
        self._measures = counter.measures
        self._labels = frozenset(language.labels.split())
        self._is_cued_as_code = codes.cues(language)
        scales = (language.thousand, language.million, language.billion)
        self._thousand, million, billion = map(noun_of, scales)
        self._short_scales = (
            dict.fromkeys(("k", "K"), self._thousand)
            | dict.fromkeys(("M", "MM", "Mio", "mi", "mln", "mill"), million)
            | dict.fromkeys(("B", "bn", "bi", "Md", "Mds", "Mrd", "mld"), billion)
        )
        words = {form for noun in self._short_scales.values() for form in (noun.one, noun.other)}
        self._scale = regex.compile(
            rf" ?(?P<scale>{language.other_scales}|{any_of([*words, *self._short_scales])})"
            r"(?:(?![\w'’])|(?=EUR|USD))(?:(?<=mill|mln|mld)\.(?= \P{Lu}))?"
        )
        self._of = regex.compile(rf" (?:{language.of}(?= )|d['’])")
        durations = (cldr.units(language.tag)[unit] for unit in ("s", "min", "h", "d", "w", "mth"))
        self._rate_nouns = {noun.one for noun in durations} | set(language.rate_nouns.split())

    def rules(self) -> tuple[Parser, ...]:
        return (
            Parser(
                rf"{BEFORE_DIGIT}{SIGN}(?<![A-Z])(?P<currency>{CURRENCY}) ?(?P<minus>-)?{AMOUNT}",
                self._prefixed,
            ),
            Parser(rf"(?=[-0-9]){SIGN}{AMOUNT}", self._read),
            Parser(
                r"(?<=[\p{L}\p{Sc}²³])/(?=\p{L})|\b(?:[a-z]{1,2}[A-Z][a-z]?|[kMG]Wh|[kcm][mg]|Km|m[l²³])"
                r"[²³]?(?:/[hs])?(?![\w'’]|\.\w)|°[CF]\b",
                self._without_number,
            ),
        )

    def _prefixed(self, match: Match) -> Reading | None:
        text, end = match.string, match.end()
        currency = self._measures.currency_before(match["currency"], text, match.start("whole"))
        if currency is None:
            return None
        scale = self._scale_after(match)
        # The currency may be named again, more exactly, as in "$20 MXN".
        again = self._currency_after(text, scale.end if scale else end, words=True)
        if again and not _NUMBER.match(text, again.end):
            currency, end = again
        elif scale:
            end = scale.end
        return self._complete(match, self._money(_amount(match), scale, currency), end)

    def _read(self, match: Match) -> Reading:
        amount, text, end = _amount(match), match.string, match.end()
        if percent := _PERCENT.match(text, end):
            words = phrase(self._counter.number(amount), self._language.percent)
            return self._complete(match, words, percent.end())
        if decade := _DECADE.match(text, end):
            return Reading(self._counter.number(amount), decade.end())
        return self._priced(match, amount) or self._measured(match, amount) or self._plain(match)

    def _priced(self, match: Match, amount: Amount) -> Reading | None:
        text, scale = match.string, self._scale_after(match)
        has_cents = len(amount.decimals) == 2
        is_short = scale is not None and scale.value in self._short_scales
        found = self._currency_after(
            text, scale.end if scale else match.end(), words=is_short or (has_cents and not scale)
        )
        if found is None:
            return None
        currency, end = found
        if not amount.decimals and not scale and (cents := _CENTS.match(text, end)):
            amount, end = Amount(amount.whole, cents[0]), cents.end()
        elif text[end - 1] != "€" and _NUMBER.match(text, end) and text[match.end()] == " ":
            # The sign belongs to the next number, as in "3 $20".
            return None
        return self._complete(match, self._money(amount, scale, currency), end)

    def _measured(self, match: Match, amount: Amount) -> Reading | None:
        language, count, text, end = self._language, self._counter.count, match.string, match.end()
        unit = self._measures.unit_after(text, end)
        is_letter = unit and len(text[end : unit.end].strip()) == 1 and text[unit.end - 1].isalpha()
        if is_letter and (self._is_label(match) or _is_variable(match, text[end])):
            return None
        scale = self._scale_after(match)
        if unit and not (scale and text[end : unit.end].strip() in language.bare_scales.split()):
            return self._complete(match, count(amount, unit.value), unit.end)
        if height := _CENTIMETRES.match(text, end, end + 4) if len(amount.whole) == 1 else None:
            metres = count(amount, cldr.units(language.tag)["m"])
            return self._complete(
                match, phrase(metres, self._counter.group(height[1])), height.end()
            )
        if prime := self._prime_unit(match):
            return self._complete(match, count(amount, prime), end + 1)
        if (times := _TIMES.match(text, end)) and not is_formula(match):
            return self._complete(match, count(amount, language.times), times.end())
        if scale is None:
            return None
        of = self._of.match(text, scale.end)
        if unit := self._measures.unit_after(text, of.end() if of else scale.end):
            return self._complete(match, self._scaled(amount, scale.value, unit.value), unit.end)
        is_short = scale.value in language.bare_scales.split() and not self._is_label(match)
        if not is_short or match[0] + scale.value in _SCREENS:
            return None
        noun = _NOUN.match(text, scale.end)
        if noun and self._counter.may_be_noun(noun[1]):
            words = self._scaled(amount, scale.value, Noun(noun[1], noun[1]))
            return self._complete(match, words, noun.end())
        return self._complete(match, self._scaled(amount, scale.value, None), scale.end)

    def _prime_unit(self, match: Match) -> Noun | None:
        """Returns a prime mark's unit: feet or inches (5'11"), or part of a degree (40°26′)."""
        mark, earlier = after(match, 1), before(match, 80)
        if not mark or mark not in "'′\"″" or (mark == '"' and earlier.count('"') % 2):
            return None
        is_single, units = mark in "'′", cldr.units(self._language.tag)
        if _IN_ANGLE.match(earlier):
            return units["min" if is_single else "s"]
        if is_single:
            has_inches = _NUMBER.match(match.string, match.end() + 1)
            return units["ft"] if has_inches and len(match[0]) == 1 else None
        return units["in"]

    def _plain(self, match: Match) -> Reading:
        counter, amount, text, end = self._counter, _amount(match), match.string, match.end()
        following = _NEXT_WORD.match(text, end)
        word = following["word"] if following else ""
        is_counted = counter.is_counted(word, amount) and not self._is_label(match)
        if not amount.decimals and self._is_code(match, is_counted):
            return self._complete(match, counter.digits(amount.whole), end, has_rate=False)
        # Read the noun with its number if the two may elide, or need an "of" between them.
        noun = _NOUN.match(text, end) if _ONE_OR_MILLIONS.search(match[0]) else None
        if is_counted and noun and noun[1] == word:
            return self._complete(match, counter.count(amount, word), noun.end(), has_rate=False)
        gender = counter.gender(word) if is_counted else None
        if following and not gender and (following["thousand"] or word == "mil"):
            gender = Gender.MASCULINE
        return self._complete(match, counter.number(amount, gender), end, has_rate=False)

    def _without_number(self, match: Match) -> Reading | None:
        """Reads a unit or rate with no number just before it: "en km/h", "2 veces/día"."""
        text = match.string
        if match[0] != "/":
            unit = self._measures.unit(match[0])
            is_singular = _SINGULAR_BEFORE.match(before(match)) or _NUMBER.match(text, match.end())
            is_word = match[0] == "mm" and not regex.search(r"\b(?:en|in|em) $", before(match))
            return (
                Reading(unit.form(not is_singular), match.end()) if unit and not is_word else None
            )
        nouns, end = self._measures.rates_after(text, match.start())
        written = text[match.end() : end].partition("/")[0]
        is_known = written in self._rate_nouns or self._measures.unit(written)
        if not is_known or not regex.search(r"[0-9\p{Sc}²³]|\bk[mg]$", before(match)):
            return None
        return Reading(self._language.joined(self._rates(nouns)), end)

    def _scale_after(self, match: Match) -> Found[str] | None:
        scale = self._scale.match(match.string, match.end())
        return Found(scale["scale"], scale.end()) if scale else None

    def _currency_after(self, text: str, position: int, *, words: bool) -> Found[Currency] | None:
        of = None if text[position - 1].isdigit() else self._of.match(text, position)
        return self._measures.currency_after(text, of.end() if of else position, words=words)

    def _money(self, amount: Amount, scale: Found[str] | None, currency: Currency) -> str:
        count = self._counter.count
        if scale:
            return self._scaled(amount, scale.value, currency.unit)
        cents = amount.decimals.ljust(2, "0")
        major = count(Amount(amount.whole), currency.unit)
        if cents == "00":
            return major
        if len(cents) > 2 or currency.hundredth is None:
            return count(amount, currency.unit)
        minor = count(Amount(cents), currency.hundredth)
        return phrase("" if amount.value == 0 else f"{major} {self._language.and_cents}", minor)

    def _scaled(self, amount: Amount, written: str, noun: Noun | None) -> str:
        scale = self._short_scales.get(written, Noun(written, written))
        if scale != self._thousand:
            words = self._counter.count(amount, scale)
            return phrase(words, f"{self._language.of} {noun.other}" if noun else None)
        if amount.value is None or len(amount.decimals) > 3:
            return phrase(self._counter.count(amount, scale), noun.other if noun else None)
        thousands = Amount(amount.whole + amount.decimals.ljust(3, "0"))
        return self._counter.count(thousands, noun) if noun else self._counter.number(thousands)

    def _complete(self, match: Match, words: str, end: int, *, has_rate: bool = True) -> Reading:
        """Adds the minus sign before the amount, and the rates that follow it."""
        language, text = self._language, match.string
        if has_rate:
            nouns, end = self._measures.rates_after(text, end)
            words = phrase(words, self._rates(nouns))
            # As in "6 l/100 km".
            if _PER_MANY.match(text, end):
                words, end = phrase(words, language.per_many), end + 1
        return Reading(language.joined(phrase(match["minus"] and language.minus, words)), end)

    def _rates(self, nouns: list[str]) -> str:
        return phrase(*(f"{self._language.per} {noun}" for noun in nouns))

    def _is_label(self, match: Match) -> bool:
        previous = _LAST_WORD.match(before(match))
        return previous is not None and previous[1].lower() in self._labels

    def _is_code(self, match: Match, is_counted: bool) -> bool:
        digits = match["whole"]
        if is_code(digits) and not is_counted:
            return True
        # The word after a code may look like a plural noun, but few counts are this exact.
        is_exact = len(digits) > 3 and not digits.endswith(("0", "5"))
        return (is_exact or not is_counted) and self._is_cued_as_code(
            match.string, *match.span("whole")
        )


def _amount(match: Match) -> Amount:
    whole = "".join(filter(str.isdigit, match["whole"]))
    return Amount(whole, match["decimals"] or "", match["mark"] or ",")


def _is_variable(match: Match, following: str) -> bool:
    """Whether the letter after a number is a variable, as in "2t + 1 = 5", or the D of "3d"."""
    return following == "d" or (following.islower() and is_formula(match))
