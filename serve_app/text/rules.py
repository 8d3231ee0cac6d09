"""The rule engine that every language's normalisation is built on."""

import copy
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import regex

Match = regex.Match[str]
Rewrite = tuple[int, int, str]
"""The start and end of a token, and the words that are said for it."""

INTEGER = r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3}){1,7}(?![0-9])|[0-9]++)"
NUMBER = rf"(?:{INTEGER}(?:\.[0-9]++)?|(?<![\w.])\.[0-9]++)"
MINUS = r"(?<![0-9A-Za-z%°)-])-"
"""Matches a hyphen that is a minus sign, because it does not join two things."""
ISO_DATE = (
    r"(?P<year>[12][0-9]{3})[-/.](?P<month>1[0-2]|0?[1-9])[-/.]"
    r"(?P<day>3[01]|[12][0-9]|0?[1-9])(?![0-9])"
)
CLOCK = r"(?P<hour>2[0-4]|[01]?[0-9]):(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9]))?(?![0-9])"
RANGE_DASH = r"(?<=(?<![0-9-])[0-9]{1,4}%?)[-–~](?=[1-9][0-9]{0,3}(?![0-9-]))"
MAX_DIGITS = 15
"""A longer number is read digit by digit, since no listener could follow it as a quantity."""


@dataclass(frozen=True)
class Rule:
    pattern: str
    """It is matched after the text's digits, numeric signs and spaces are converted to ASCII."""
    read: Callable[[Match], str]


class Reading(NamedTuple):
    words: str
    end: int
    """Where the text that was read ends, which may be past the end of the match."""


@dataclass(frozen=True)
class Parser:
    """A rule whose `read` may reject its match, or read on past the end of it.

    Looking names up in `read` keeps long lists out of the pattern, where they are slow to compile.
    """

    pattern: str
    read: Callable[[Match], Reading | str | None]
    """Returning None rejects the match, and leaves the text to the rules that follow."""


UNREAD = regex.compile(
    r"[0-9]++|[⁰¹²³⁴-⁹]++|[₀-₉]++|(?!〇)\p{N}|(?<=\p{L})[´`](?P<elided>\p{L}[\p{L}\p{M}]*+)"
    r"|(?P<sign>[\p{S}#%&*@/\\_§¶†‡•‣⁃※‰‱٪＃％＆＊／＠＼＿﹟﹠﹡﹨﹪﹫])(?P=sign)*+"
)
"""Matches what a phonemiser may misread: numbers, signs, and accents typed for apostrophes."""


class Rules:
    """An ordered list of rules. At each position in the text, the first rule that matches wins."""

    def __init__(self, *rules: Rule | Parser, spaced: bool) -> None:
        self.spaced = spaced
        """Whether the language puts spaces between words."""
        # Rules share one regex per run. A parser ends a run, so the next can take what it rejects.
        self._runs: list[dict[str, Rule | Parser]] = [{}]
        for index, rule in enumerate(rules + _SHARED):
            self._runs[-1][f"rule{index}"] = rule
            if isinstance(rule, Parser):
                self._runs.append({})
        self._catch_all: Callable[[Match], str] | None = None

    def with_catch_all(self, read: Callable[[Match], str]) -> Self:
        """Returns a copy that calls `read` on each `UNREAD` match the rules leave or produce."""
        rules = copy.copy(self)
        rules._catch_all = read
        return rules

    @cached_property
    def _patterns(self) -> list[regex.Pattern[str]]:
        """One regex per run. They are compiled on first use, which takes up to half a second."""
        # A rule's name is an empty group at its end. Opening a group for each rule that is tried
        # would double the time of a search.
        return [
            regex.compile("|".join(f"(?:{rule.pattern})(?P<{name}>)" for name, rule in run.items()))
            for run in self._runs
        ]

    def rewrites(self, text: str) -> Iterator[Rewrite]:
        """Yields the start, end and reading of each token that is not said as it is written."""
        text = _FOLDABLE.sub(_fold, text)
        position, last_said = 0, ""
        for start, end, words in self._with_leftovers(text):
            last_said = text[start - 1] if position < start else last_said
            # A word can end in a vowel sign, as सौ does, after which the caller would add no space.
            if self.spaced and words[:1].isalpha() and _MARK.match(last_said):
                words = f" {words}"
            yield start, end, words
            position, last_said = end, words[-1:] or last_said

    def _by_rule(self, text: str) -> Iterator[Rewrite]:
        # The rules see a minus sign as a hyphen and a ratio sign as a colon. `_fold` leaves both
        # alone, so that one which no rule reads still reaches the catch-all.
        text, patterns = _MINUS_AS_HYPHEN.sub("-", text).replace("∶", ":"), self._patterns
        upcoming = [pattern.search(text) for pattern in patterns]
        while match := min(filter(None, upcoming), key=lambda match: match.start(), default=None):
            run = upcoming.index(match)
            rule = next(rule for name, rule in self._runs[run].items() if match[name] is not None)
            reading = rule.read(match)
            if reading is None:
                upcoming[run] = patterns[run].search(text, match.start() + 1)
                continue
            words, end = (reading, match.end()) if isinstance(reading, str) else reading
            yield match.start(), end, words
            position = max(end, match.start() + 1)
            for run, overtaken in enumerate(upcoming):
                if overtaken and overtaken.start() < position:
                    is_over = position > len(text)
                    upcoming[run] = None if is_over else patterns[run].search(text, position)

    def _with_leftovers(self, text: str) -> Iterator[Rewrite]:
        if self._catch_all is None:
            yield from self._by_rule(text)
            return
        position = 0
        for start, end, words in self._by_rule(text):
            yield from self._leftovers(text, position, start)
            yield start, end, self._replaced(words, self._leftovers(words, 0, len(words)))
            position = end
        yield from self._leftovers(text, position, len(text))

    def _leftovers(self, text: str, start: int, end: int) -> Iterator[Rewrite]:
        assert self._catch_all
        for match in UNREAD.finditer(text, start, end):
            words = self._catch_all(match)
            if UNREAD.search(words):
                # The catch-all turned a numeral into ASCII digits, which the rules can now read.
                words = UNREAD.sub(" ", self._replaced(words, self._by_rule(words)))
            yield match.start(), match.end(), words

    def _replaced(self, text: str, rewrites: Iterator[Rewrite]) -> str:
        parts, position = [], 0
        for start, end, words in rewrites:
            parts += [text[position:start], words]
            position = end
        if not parts:
            return text
        parts.append(text[position:])
        return " ".join(" ".join(parts).split()) if self.spaced else "".join(parts)


def symbols(readings: dict[str, str]) -> Rule:
    """Returns a rule that replaces each key of `readings` with its value."""
    longest_first = sorted(readings, key=len, reverse=True)
    return Rule("|".join(map(regex.escape, longest_first)), lambda match: readings[match[0]])


def is_code(digits: str) -> bool:
    """Whether a run of digits looks like an identifier, such as a phone number, not a quantity."""
    if len(digits) > 1 and digits.startswith("0"):
        return True
    return digits.isdigit() and len(digits) >= 7 and not digits.endswith("0000")


# A minus sign with spaces between two numbers subtracts, so it must not become a range's hyphen.
_MINUS_AS_HYPHEN = regex.compile(r"−(?!(?<=[0-9] −) [0-9]++(?!:))")
_MARK = regex.compile(r"\p{M}")
_FOLDABLE = regex.compile(
    r"[^\P{Nd}0-9]|[^\P{Zs} ]|[\t\n％＄￥￡＋－＝＆＠／～]|(?<=\d)[．：](?=\d)"
    r"|(?<=[０-９])，(?=[０-９]{3}(?!\d))"
)


def _fold(match: Match) -> str:
    """Replaces one character with exactly one, so that offsets stay valid."""
    if match[0].isspace():
        return " "
    if match[0].isdecimal():
        return str(unicodedata.decimal(match[0]))
    return unicodedata.normalize("NFKC", match[0])


def _greek_name(match: Match) -> str:
    name = unicodedata.name(unicodedata.normalize("NFKC", match[0])).split()[-1]
    return name.lower().replace("lamda", "lambda")


_SHARED = (
    Rule(r"(?<!\p{Greek})[α-ωΑ-ΡΣ-Ωµ\u2126](?!\p{Greek})", _greek_name),
    # Control characters end a C string, and a lone surrogate cannot be encoded.
    Rule(r"[\x00-\x08\x0e-\x1f\x7f\p{Cs}]+", lambda _: " "),
)
MINIMAL_RULES = Rules(spaced=True)
"""Used when normalisation is off. They only name Greek letters and remove control characters."""
