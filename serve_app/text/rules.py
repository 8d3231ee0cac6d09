"""What the normalisation rules of every language are made of."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import regex

Match = regex.Match[str]

INTEGER = r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3}){1,7}(?![0-9])|[0-9]++)"
NUMBER = rf"(?:{INTEGER}(?:\.[0-9]++)?|(?<![\w.])\.[0-9]++)"
MINUS = r"(?<![0-9A-Za-z%°)-])-"
"""A hyphen that does not join two things."""
ISO_DATE = (
    r"(?P<year>[12][0-9]{3})[-/.](?P<month>1[0-2]|0?[1-9])[-/.]"
    r"(?P<day>3[01]|[12][0-9]|0?[1-9])(?![0-9])"
)
CLOCK = r"(?P<hour>2[0-4]|[01]?[0-9]):(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9]))?(?![0-9])"
RANGE_DASH = r"(?<=(?<![0-9-])[0-9]{1,4}%?)[-–~](?=[1-9][0-9]{0,3}(?![0-9-]))"
MAX_DIGITS = 15
"""Nobody follows a longer number read as a quantity."""


@dataclass(frozen=True)
class Rule:
    pattern: str
    """Matched against text whose digits, number signs and spaces have been folded to ASCII."""
    read: Callable[[Match], str]


class Rules:
    """At each place in the text, the first rule that matches wins."""

    def __init__(self, *rules: Rule, spaced: bool) -> None:
        self.spaced = spaced
        """Whether the language puts spaces between words."""
        self._rules = {f"rule{index}": rule for index, rule in enumerate(rules + _SHARED)}

    @cached_property
    def _pattern(self) -> regex.Pattern[str]:
        """On first use, since a language's takes up to half a second to compile."""
        return regex.compile(
            "|".join(f"(?P<{name}>{rule.pattern})" for name, rule in self._rules.items())
        )

    def rewrites(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start, end and reading of each token that is not read as it is written."""
        for match in self._pattern.finditer(_FOLDABLE.sub(_fold, text)):
            rule = next(rule for name, rule in self._rules.items() if match[name] is not None)
            yield match.start(), match.end(), rule.read(match)


def symbols(readings: dict[str, str]) -> Rule:
    longest_first = sorted(readings, key=len, reverse=True)
    return Rule("|".join(map(regex.escape, longest_first)), lambda match: readings[match[0]])


def is_code(digits: str) -> bool:
    """Whether a bare run of digits names something, like a phone number, and counts nothing."""
    if len(digits) > 1 and digits.startswith("0"):
        return True
    return digits.isdigit() and len(digits) >= 7 and not digits.endswith("0000")


_FOLDABLE = regex.compile(
    r"[^\P{Nd}0-9]|[^\P{Zs} ]|[\t\n％＄￥￡＋－−＝＆＠／～]|(?<=\d)[．：](?=\d)"
    r"|(?<=[０-９])，(?=[０-９]{3}(?!\d))"
)


def _fold(match: Match) -> str:
    """One character for one, so that offsets hold."""
    if match[0].isspace():
        return " "
    if match[0].isdecimal():
        return str(unicodedata.decimal(match[0]))
    return "-" if match[0] == "−" else unicodedata.normalize("NFKC", match[0])


def _greek_name(match: Match) -> str:
    name = unicodedata.name(unicodedata.normalize("NFKC", match[0])).split()[-1]
    return name.lower().replace("lamda", "lambda")


_SHARED = (
    Rule(r"(?<!\p{Greek})[α-ωΑ-ΡΣ-Ωµ\u2126](?!\p{Greek})", _greek_name),
    # Control characters end a C string, and a lone surrogate cannot be encoded.
    Rule(r"[\x00-\x08\x0e-\x1f\x7f\p{Cs}]+", lambda _: " "),
)
BARE = Rules(spaced=True)
"""For a text that is not to be normalised."""
