"""Patterns that several English rules share, and tests of the text around a token."""

from collections.abc import Callable, Iterable
from functools import cache

import regex

from serve_app.text import rules
from serve_app.text.boundaries import OPENERS
from serve_app.text.notation import after, any_of, before, word_set
from serve_app.text.rules import Match

_CONTEXT_CHARS = 80
_WORD = regex.compile("[a-z]+")


def either(words: str | Iterable[str]) -> str:
    """Returns a pattern for any one of the words. A string is split at its spaces."""
    return f"(?:{any_of(words.split() if isinstance(words, str) else words)})"


def table(entries: str) -> dict[str, str]:
    """Parses entries like "hr hrs = hour; kg = kilogram"."""
    split = (entry.rsplit(" = ", 1) for entry in entries.split(";"))
    return {key: " ".join(reading.split()) for keys, reading in split for key in keys.split()}


def _on_first_use(pattern: str) -> Callable[[], regex.Pattern[str]]:
    """Defers compiling, which takes about 1 ms a pattern. Most texts need few of the hundred."""
    return cache(lambda: regex.compile(pattern))


def follows(pattern: str) -> Callable[[Match], bool]:
    """Returns a test of whether a token comes directly after the pattern."""
    compiled = _on_first_use(f"(?r){pattern}")
    return lambda token: bool(
        compiled().match(token.string, max(0, token.start() - _CONTEXT_CHARS), token.start())
    )


def precedes(pattern: str) -> Callable[[Match], bool]:
    """Returns a test of whether a token comes directly before the pattern."""
    compiled = _on_first_use(pattern)
    return lambda token: bool(
        compiled().match(token.string, token.end(), token.end() + _CONTEXT_CHARS)
    )


def near(words: str, chars: int = 30) -> str:
    """Returns a pattern for one of the words and up to `chars` more of the same sentence."""
    return rf"\b(?i:{either(words)})\b[^.!?]{{0,{chars}}}"


def mentions(words: str) -> Callable[[Match], bool]:
    """Returns a test of whether any of these lower-case words is near a token, in any case."""
    wanted = word_set(words)
    return lambda token: not wanted.isdisjoint(_WORD.findall(_surroundings(token).lower()))


def is_among_capitals(token: Match) -> bool:
    """Whether the words around a token are all in capitals, so its own capitals mean nothing."""
    return _surroundings(token).isupper()


def _surroundings(token: Match) -> str:
    return f"{before(token, _CONTEXT_CHARS)} {after(token, _CONTEXT_CHARS)}"


NUMBER = (
    r"(?:[1-9][0-9]?(?:,[0-9]{2}){1,3},[0-9]{3}(?:\.[0-9]++)?(?![0-9])"  # In lakhs.
    rf"|[1-9][0-9]{{0,2}}(?: [0-9]{{3}}){{0,3}} 000\b|{rules.NUMBER})"
)
WHOLE = r"(?![0-9]|[.,:/][0-9])"
"""Matches where a number has ended, and no more digits belong to it."""
START = r"(?<![\w.,:/])"
"""Matches at a position that is not in the middle of a word or a number."""
YEAR = r"(?:1[0-9]|20)[0-9]{2}"
DASH = r"(?:[-–—‑‒~]| [-–~] )"
VULGAR = "¼-¾⅐-⅞"
PART = rf"(?<!(?<![0-9/])[0-9]{{1,6}}[ -]?)(?:[{VULGAR}]|(?<![0-9])1?[0-9][/⁄](?:[2-8]|10|16|32))"
"""Matches an everyday fraction with no whole number before it."""
NAME = r"\p{Lu}[\p{L}'’]{0,20}"
OPENER = rf"{either(OPENERS)}\b(?!\.)"
DOT = rf"""(?:\.(?![ "'”’)\]]{{0,8}}$|["”)]? {{1,2}}{OPENER}|\.))?"""
"""Matches an abbreviation's dot, unless that also ends the sentence."""

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTH_FORMS = {*MONTHS, *(month[:3] for month in MONTHS), "Sept"}
MONTH = rf"(?<!\p{{L}}){either(MONTH_FORMS | set(map(str.upper, MONTH_FORMS)))}(?!\p{{L}})"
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
"""Matches what follows a number that counts something, such as a plural noun."""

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
    """Whether an amount modifies a noun ("a 12 m wall"), so that its unit is singular."""
    return _has_sure_noun(measure) or (_has_determiner(measure) and _has_noun(measure))
