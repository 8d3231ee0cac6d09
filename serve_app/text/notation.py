"""Patterns and helpers for the ways of writing numbers that many languages share."""

import unicodedata
from collections.abc import Callable, Iterable

import regex

from serve_app.text.rules import Match, Rule

SIGN = r"(?P<minus>(?<![\w%°)€$-])-)?"
"""Matches an optional minus sign in any script: a hyphen that does not join two things."""
DAY = r"(?P<day>3[01]|[12][0-9]|0?[1-9])"
MONTH = r"(?P<month>1[0-2]|0?[1-9])"
DAY_FIRST_DATE = (
    rf"(?<![0-9][./-]){DAY}(?:[/.-]{MONTH}[/.-](?P<year>[12][0-9]{{3}})"
    rf"|/{MONTH}/(?P<year>[0-9]{{2}}))(?![0-9]|[./-][0-9])"
)
VULGAR = r"(?:[¼-¾⅐-⅞]|(?:[0-9]{1,3}|[⁰¹²³⁴-⁹]{1,3})⁄(?:[0-9]{1,3}|[₀-₉]{1,3}))"
"""Matches a typeset fraction, such as ½, which cannot be a date."""
ROMAN = r"(?=[IVXL])(?:XC|XL|L?X{0,3}+)(?:IX|IV|V?I{0,3}+)"
IN_TITLE = rf"(?=[IVX]{{2}})(?<=[A-Z][a-z]{{2,20}} ){ROMAN}(?![A-Za-z0-9-])"
"""Matches the Roman numeral of a title in Latin letters, as in "Rocky II"."""
VERSION = r"[0-9]++(?:\.[0-9]++){2,}"
MERIDIEM = r"(?i:(?P<half>[ap])(?:m\b|\. ?m\b(?:\.(?=,| (?-i:[^\p{Lu}])))?))"

_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
_SEPARATORS = {"es": ".,", "it": ".,", "pt": ".,", "fr": " ,"}
"""The thousands separator and the decimal mark, where they differ from English."""
_BEFORE_THOUSANDS = regex.compile(r"(?<=[0-9])(?=(?:[0-9]{3})+$)")
_PHONE = "|".join(
    (
        r"\+(?=(?:[ ().-]{0,2}[0-9]){9})[0-9]{1,15}+(?:[ ().-]{1,2}[0-9]{1,12}+){0,6}(?<!000.000)",
        r"\([0-9]{2,4}\) ?[0-9]{3,5}[ -]?[0-9]{4}",
        r"(?=(?:[ .-]?[0-9]){9})0[0-9]{1,4}+(?:[ .-][0-9]{2,8}+){1,4}",
        r"0[0-9]{9}|[0-9]{3}(?: [0-9]{2}){3}|[0-9]{2} [0-9]{3}(?: [0-9]{2}){2}",
        r"[0-9]{2,4} [0-9]{3,4} [0-9]{4}|[6-9][0-9]{4}[ -][0-9]{5}(?<!000)",
        r"(?:[0-9]{3} [0-9]{6,8}|[6-9][0-9]{2} [0-9]{3} [0-9]{3})(?<!000)(?! [0-9])",
        r"(?=(?:-?[0-9]){8})[0-9]{1,5}+(?:-[0-9]{2,8}+){2,4}",
        r"(?:[0-9]{2} )?(?:[0-9]{3}|[3-9][0-9]{3}|[0-9]{5})-[0-9]{4}(?<!00)|[0-9]{5}-[0-9]{3}",
        r"[0-9]{3}\.[0-9]{3}\.[0-9]{3}-[0-9]{2}|[0-9]{2}(?:\.[0-9]{3}){2}/[0-9]{4}-[0-9]{2}",
    )
)


def codes(phone_cue: str, code_cue: str, read: Callable[[list[str]], str]) -> Rule:
    """Returns a rule for phone numbers and codes, known by their shape or by a cue before them.

    A cue is a nearby word, such as "PIN". `read` gets the groups of digits, after any "+".
    """
    gap = r"[^0-9.。।]{0,24}"
    return Rule(
        rf"(?=[0-9(+])(?<![0-9][.,])(?:{_PHONE}"
        rf"|(?<=(?i:{phone_cue})\.?{gap})(?=(?:[ -]?[0-9]){{7}})"
        rf"[0-9]{{2,12}}+(?:[ -][0-9]{{2,8}}+){{0,4}}+(?<!000)"
        rf"|(?<=(?i:{code_cue}){gap})(?!(?:19|20)[0-9]{{2}}\b)"
        r"(?:[0-9]{3}[ -][0-9]{3,4}|[0-9]{4,8})(?<!00)"
        r")(?![0-9]|[.,][0-9]| ?[%€$円])",
        lambda match: read(regex.findall(r"\+|[0-9]+", match[0])),
    )


def phone_reader(plus: str, say: Callable[[str], str], pause: str) -> Callable[[list[str]], str]:
    """Returns a `read` for `codes` that says each group of digits, with `pause` between them."""
    return lambda parts: plus * (parts[0] == "+") + pause.join(say(p) for p in parts if p != "+")


def any_of(words: Iterable[str]) -> str:
    return "|".join(map(regex.escape, sorted(words, key=len, reverse=True)))


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def spellings(entries: str) -> dict[str, str]:
    """Parses entries like `a,b=c`, in which both `a` and `b` map to `c`."""
    pairs = (entry.split("=") for entry in entries.split())
    return {key: value for keys, value in pairs for key in keys.split(",")}


def phrase(*words: str | None) -> str:
    return " ".join(filter(None, words))


def unstyled(text: str) -> str:
    """Returns the text with its superscripts, subscripts and other styled characters made plain."""
    return unicodedata.normalize("NFKC", text).replace("−", "-").replace("⁄", "/")


def fraction(written: str) -> tuple[int, int]:
    top, bottom = unstyled(written).split("/")
    return int(top), int(bottom)


def decimal_mark(language: str) -> str:
    return _SEPARATORS.get(language, ",.")[1]


def in_thousands(digits: str, language: str) -> str:
    """Inserts the language's thousands separators, so that the number is not read as a year."""
    return _BEFORE_THOUSANDS.sub(_SEPARATORS.get(language, ",.")[0], digits)


def roman_value(numeral: str) -> int:
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return sum(-value if value < following else value for value, following in pairs)


def before(match: Match, length: int = 24) -> str:
    return match.string[max(0, match.start() - length) : match.start()]


def after(match: Match, length: int = 24) -> str:
    return match.string[match.end() : match.end() + length]
