"""Patterns that several rules share, and ways to ask what surrounds a token."""

from collections.abc import Callable, Iterable
from functools import cache

import regex

from serve_app.text import rules
from serve_app.text.boundaries import OPENERS
from serve_app.text.notation import any_of, word_set
from serve_app.text.rules import Match

_REACH_CHARS = 80
_WORD = regex.compile("[a-z]+")


def either(words: str | Iterable[str]) -> str:
    """A pattern for any one of them. A string is split at its spaces."""
    return f"(?:{any_of(words.split() if isinstance(words, str) else words)})"


def table(entries: str) -> dict[str, str]:
    """From "hr hrs = hour; kg = kilogram"."""
    split = (entry.rsplit(" = ", 1) for entry in entries.split(";"))
    return {key: " ".join(reading.split()) for keys, reading in split for key in keys.split()}


def _on_first_use(pattern: str) -> Callable[[], regex.Pattern[str]]:
    """Each takes about a millisecond to compile, and most texts need few of the hundred."""
    return cache(lambda: regex.compile(pattern))


def follows(pattern: str) -> Callable[[Match], bool]:
    """A test of whether the pattern ends where a token starts."""
    compiled = _on_first_use(f"(?r){pattern}")
    return lambda token: bool(
        compiled().match(token.string, max(0, token.start() - _REACH_CHARS), token.start())
    )


def precedes(pattern: str) -> Callable[[Match], bool]:
    """A test of whether the pattern starts where a token ends."""
    compiled = _on_first_use(pattern)
    return lambda token: bool(
        compiled().match(token.string, token.end(), token.end() + _REACH_CHARS)
    )


def near(words: str, chars: int = 30) -> str:
    """A pattern for one of the words and a little more of its sentence, to look back for."""
    return rf"\b(?i:{either(words)})\b[^.!?]{{0,{chars}}}"


def mentions(words: str) -> Callable[[Match], bool]:
    """A test of whether one of these lower-case words stands near a token, in any letter case."""
    wanted = word_set(words)

    def test(token: Match) -> bool:
        before, after = _surroundings(token)
        return not wanted.isdisjoint(_WORD.findall(f"{before} {after}".lower()))

    return test


def is_shouted(token: Match) -> bool:
    """Whether the words around a token are in capitals too, so that its own tell nothing."""
    return " ".join(_surroundings(token)).isupper()


def _surroundings(token: Match) -> tuple[str, str]:
    start, end = token.span()
    return token.string[max(0, start - _REACH_CHARS) : start], token.string[
        end : end + _REACH_CHARS
    ]


NUMBER = (
    r"(?:[1-9][0-9]?(?:,[0-9]{2}){1,3},[0-9]{3}(?:\.[0-9]++)?(?![0-9])"  # In lakhs.
    rf"|[1-9][0-9]{{0,2}}(?: [0-9]{{3}}){{0,3}} 000\b|{rules.NUMBER})"
)
WHOLE = r"(?![0-9]|[.,:/][0-9])"
"""The digits so far are all of their number."""
START = r"(?<![\w.,:/])"
"""No word or number runs into this place."""
YEAR = r"(?:1[0-9]|20)[0-9]{2}"
DASH = r"(?:[-–—‑‒~]| [-–~] )"
VULGAR = "¼-¾⅐-⅞"
PART = rf"(?<!(?<![0-9/])[0-9]{{1,6}}[ -]?)(?:[{VULGAR}]|(?<![0-9])1?[0-9][/⁄](?:[2-8]|10|16|32))"
"""An everyday fraction with no whole number before it."""
NAME = r"\p{Lu}[\p{L}'’]{0,20}"
OPENER = rf"{either(OPENERS)}\b(?!\.)"
DOT = rf"""(?:\.(?![ "'”’)\]]{{0,8}}$|["”)]? {{1,2}}{OPENER}|\.))?"""
"""An abbreviation's dot, unless it also ends the sentence."""

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTH_FORMS = {*MONTHS, *(month[:3] for month in MONTHS), "Sept"}
MONTH = rf"(?<!\p{{L}}){either(_MONTH_FORMS | set(map(str.upper, _MONTH_FORMS)))}(?!\p{{L}})"
_LONGER_FORMS = ("Tues", "Weds", "Thur", "Thurs")
WEEKDAY = rf"\b{either({*WEEKDAYS, *(day[:3] for day in WEEKDAYS), *_LONGER_FORMS})}\b"

_NOT_PLURAL = either(
    "was has its his does as is always perhaps sometimes towards marks means looks seems brings "
    "begins starts ends opens closes arrives departs leaves expires ships remains appears says"
)
_ADJECTIVE = either("new more other extra additional total active square daily unique free bonus")
COUNTED = (
    rf"(?:\+? (?:{_ADJECTIVE} )?(?!{_NOT_PLURAL}\b)"
    r"(?:people|men|women|children|feet|staff|left|remaining|more|per|[a-z]{1,20}[a-hj-rtv-z]s)\b)"
)
"""What comes after a number that counts something."""

_NOT_A_NOUN = either(
    "a about above across after again against ago along already also an and annually apiece are "
    "around as at away back because before behind below between but by can could daily due during "
    "each earlier every for goes may might must plus remains since still via weekly while within "
    "without "
    "from had has have he her here his i if in instead into is it last later left less more next "
    "now of off on once or out over per she should so than that the there they this through "
    "to today tomorrow total twice until up was we were when which will with would yesterday you"
)
_has_determiner = follows(
    rf"\b(?i:{either('a an the this that your my our their his her its each one two three four')}) "
    rf"(?:{either('new small large big standard flat one-time monthly annual single late')} )?"
    r"(?:[0-9][^ ]{0,9},? (?:x |to )?)?(?:[0-9][0-9.,/x×–-]{0,15} ?)?"
)
_has_noun = precedes(
    rf",? [0-9][0-9.]{{0,5}}\p{{Lu}}| (?!{_NOT_A_NOUN}\b|[a-z]{{2,12}}(?:[^e]ed|[^su]s)\b)\p{{L}}"
)
_NOUNS = either(
    "bill fee gift deposit discount coupon voucher copay deductible plan budget deal loan note "
    "bag bottle can tablet capsule dose cable battery charger adapter bulb screen monitor race "
    "camera charging relay hurdles freestyle sprint tin jar pack angle hinge view"
)
_has_sure_noun = precedes(
    rf"-\p{{L}}| (?!can\b){_NOUNS}s?\b| turn\b(?! (?:left|right))|\) (?:{_NOUNS}|package)s?\b"
)


def describes_noun(measure: Match) -> bool:
    """As in "a 12 m wall" and "two $20 bills", where the unit is said in the singular."""
    return _has_sure_noun(measure) or (_has_determiner(measure) and _has_noun(measure))
