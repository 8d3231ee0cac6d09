"""Two numbers with a slash between them: a fraction, a score, or part of a date."""

from math import gcd

import regex

from serve_app.text import cldr
from serve_app.text.cldr import Noun
from serve_app.text.formulas import is_formula
from serve_app.text.measures import Found
from serve_app.text.notation import SIGN, VULGAR, after, before, fraction, phrase
from serve_app.text.romance.counting import Amount, Counter, noun_of
from serve_app.text.romance.dates import Dates, is_elided
from serve_app.text.romance.language import Gender, Language
from serve_app.text.rules import Match, Parser, Reading

_FULL_MARKS = (5, 10, 20, 30, 100, 110)
_LARGEST_NAMED = 100
"""Larger denominators are read as plain numbers, except for the powers of ten."""
_WORD = regex.compile(r" (\p{L}{1,20}+)")
_PARTITIVE = regex.compile(r" (?:d[aeiou]s?|del\w{0,2}|de[ig]\w{0,2}|partes?)\b| d['’]")
_DURATION = regex.compile(
    r" ?(?:h|hs|horas|heures|ore|min|minut[oie]s?|d[ií]as|jours|giorni)\b(?! [0-9])"
)
_TIME = regex.compile(r" (?:ore|h) [0-9]")
_EXPIRY = regex.compile(r"(?i)venc|caduc|expir|scad|v[aá]l[ia][db]")
_BLOOD_PRESSURE = regex.compile(r"(?i)tensi[oó]n|pres+i[oó]n|pressão|mmHg")


class Fractions:
    def __init__(self, language: Language, counter: Counter, dates: Dates) -> None:
        self._language = language
        self._counter = counter
        self._dates = dates
        self._score_cue = regex.compile(rf"(?i)\b(?:{language.score_cue})")
        portions = {*map(noun_of, language.portions.split()), *counter.measures.unit_names()}
        self._portions = {
            form: noun
            for noun in sorted(portions, key=lambda noun: (noun.one, noun.other))
            for form in (noun.one, noun.other)
        }

    def rules(self) -> tuple[Parser, ...]:
        return (
            Parser(
                rf"(?=[-\p{{N}}]){SIGN}(?<![0-9]|[0-9][/.,])"
                rf"(?:(?:(?P<whole>[0-9]{{1,3}}) ?)?(?P<glyph>{VULGAR})"
                r"|(?:(?P<whole>[0-9]{1,3})[ -](?=[1-9]/(?:[2-8]|16)\b))?"
                r"(?P<top>[0-9]{1,7}+)(?:[.,](?P<decimals>[0-9]{1,2}))?(?P<span> ?[hj])?"
                r"/(?P<bottom>[0-9]{1,7}+)(?:(?:e|ème|ᵉ)s?\b)?(?![/0-9]|[.,][0-9]))",
                self._read,
            ),
        )

    def _read(self, match: Match) -> Reading | str | None:
        if match["glyph"]:
            return self._fraction(match, *fraction(match["glyph"]))
        language, top, bottom = self._language, int(match["top"]), int(match["bottom"])
        if match["whole"] or match["minus"] or is_formula(match):
            return (
                None if match["decimals"] or match["span"] else self._fraction(match, top, bottom)
            )
        first = self._counter.number(Amount(match["top"], match["decimals"] or ""))
        second = language.cardinal(bottom, None)
        if match["span"]:
            # As in the French 24h/24 and 7j/7.
            unit = self._counter.measures.unit(match["span"])
            if unit is None:
                return None
            return phrase(self._counter.count(Amount(str(top)), unit), language.over, second)
        is_duration = match["top"][0] != "0" and _DURATION.match(after(match))
        if is_duration and top < bottom and gcd(top, bottom) > 1:
            # A fraction would be in its lowest terms, so "24/48 h" is a range.
            return Reading(f"{first} {language.to} ", match.start("bottom"))
        around = before(match, 32) + after(match, 12)
        is_partitive = _PARTITIVE.match(match.string, match.end())
        is_score = top <= bottom and not is_partitive and self._score_cue.search(around)
        if is_score or match["decimals"] or (top > bottom and _BLOOD_PRESSURE.search(around)):
            is_step = bottom not in _FULL_MARKS and top <= bottom
            return phrase(first, language.out_of if is_step else language.over, second)
        if (top, bottom) in ((24, 7), (50, 50)):
            return phrase(first, second)
        if date := self._date(match, top, bottom, bool(is_partitive)):
            return date
        if top in (0, bottom) or (bottom in _FULL_MARKS and 9 < top < bottom and not is_partitive):
            return phrase(first, language.over, second)
        # As in a law's number, or two years.
        if top > max(bottom, 12) or 1900 < bottom < 2100:
            return phrase(first, language.address_marks["/"], second)
        return self._fraction(match, top, bottom)

    def _date(self, match: Match, top: int, bottom: int, is_partitive: bool) -> str | None:
        is_padded = match["top"][0] == "0" or match["bottom"][0] == "0"
        if 1 <= top <= 12 and bottom > 12:
            is_year = 1900 < bottom < 2100 and (is_padded or not _is_law(match))
            is_expiry = bottom < 100 and (is_padded or _EXPIRY.search(before(match, 32)))
            year = bottom if is_year else 2000 + bottom
            return self._dates.say(None, top, year) if is_year or is_expiry else None
        if not (1 <= top <= 31 and 1 <= bottom <= 12):
            return None
        # In "il 4/6 ore 15" the hours belong to the time that follows.
        is_measured = is_partitive or (self._portion(match) and not _TIME.match(after(match)))
        if is_padded or top > 12 or (self._dates.is_cued(match) and not is_measured):
            return self._dates.say(top, bottom, None, elided=is_elided(match))
        return None

    def _portion(self, match: Match) -> Found[Noun] | None:
        """Finds the unit after a fraction, written as a symbol or as a word."""
        if after(match, 1) in ('"', "″") and not before(match, 80).count('"') % 2:
            return Found(cldr.units(self._language.tag)["in"], match.end() + 1)
        if (word := _WORD.match(match.string, match.end())) and word[1] in self._portions:
            return Found(self._portions[word[1]], word.end())
        measures = self._counter.measures
        return None if is_formula(match) else measures.unit_after(match.string, match.end())

    def _fraction(self, match: Match, top: int, bottom: int) -> Reading:
        language, counter = self._language, self._counter
        portion = self._portion(match)
        noun = portion.value if portion else None
        gender = counter.gender(noun.one) if noun else counter.gender_after(match)
        is_half = (top, bottom) == (1, 2)
        half = language.halves[gender is Gender.FEMININE]
        if match["whole"]:
            whole = Amount(match["whole"])
            words = phrase(
                counter.count(whole, noun) if noun else counter.number(whole, gender),
                language.and_,
                half.split()[-1] if is_half else self._parts(top, bottom),
            )
        elif is_half and gender:
            words = phrase(half, noun.one if noun else None)
        else:
            words = phrase(self._parts(top, bottom), f"{language.of} {noun.one}" if noun else None)
        words = language.joined(phrase(match["minus"] and language.minus, words))
        return Reading(words, portion.end if portion else match.end())

    def _parts(self, top: int, bottom: int) -> str:
        language = self._language
        if given := language.fractions.get((top, bottom)):
            return given
        if not (2 <= bottom <= _LARGEST_NAMED or bottom == 1000):
            numbers = (language.cardinal(value, None) for value in (top, bottom))
            return f" {language.over} ".join(numbers)
        name = noun_of(language.denominator(bottom))
        return phrase(language.cardinal(top, Gender.MASCULINE), name.form(top != 1))


def _is_law(match: Match) -> bool:
    cue = r"(?i)\b(?:ley|lei|loi|legge|d[eé]cret|orgánica|direc?t|r[eéè]g[lou]|n[º°.])\S* ?$"
    return regex.search(cue, before(match)) is not None
