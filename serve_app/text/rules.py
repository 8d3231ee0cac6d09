"""What the normalisation rules of every language are made of."""

import copy
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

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


class Reading(NamedTuple):
    words: str
    end: int
    """Where the text that was read ends, which may be past the end of the match."""


@dataclass(frozen=True)
class Parser:
    """A rule that finds a token by its shape, and then looks it up or reads on from it in code.

    This keeps long lists of names out of the pattern, where they are slow to compile.
    """

    pattern: str
    read: Callable[[Match], Reading | str | None]
    """None declines the match, and leaves that place to the rules that follow."""


UNREAD = regex.compile(
    r"[0-9]++|[⁰¹²³⁴-⁹]++|[₀-₉]++|(?!〇)\p{N}|(?<=\p{L})[´`](?P<elided>\p{L}[\p{L}\p{M}]*+)"
    r"|(?P<sign>[\p{S}#%&*@/\\_§¶†‡•‣⁃※‰‱٪＃％＆＊／＠＼＿﹟﹠﹡﹨﹪﹫])(?P=sign)*+"
)
"""What a phonemiser cannot be trusted with: a number in any script, a sign and its repeats, or an
accent that was typed for an apostrophe."""


class Rules:
    """At each place in the text, the first rule that matches wins."""

    def __init__(self, *rules: Rule | Parser, spaced: bool) -> None:
        self.spaced = spaced
        """Whether the language puts spaces between words."""
        # A run of rules ends at each parser, so that the next run can take over what it declines.
        self._runs: list[dict[str, Rule | Parser]] = [{}]
        for index, rule in enumerate(rules + _SHARED):
            self._runs[-1][f"rule{index}"] = rule
            if isinstance(rule, Parser):
                self._runs.append({})
        self._last_resort: Callable[[Match], str] | None = None

    def with_last_resort(self, read: Callable[[Match], str]) -> Self:
        """These rules, followed by `read` for each match of `UNREAD` that they leave or produce."""
        rules = copy.copy(self)
        rules._last_resort = read
        return rules

    @cached_property
    def _patterns(self) -> list[regex.Pattern[str]]:
        """One for each run. A language's take up to half a second, so they wait until needed."""
        return [
            regex.compile("|".join(f"(?P<{name}>{rule.pattern})" for name, rule in run.items()))
            for run in self._runs
        ]

    def rewrites(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start, end and reading of each token that is not read as it is written."""
        text = _FOLDABLE.sub(_fold, text)
        position, last_said = 0, ""
        for start, end, words in self._with_leftovers(text):
            last_said = text[start - 1] if position < start else last_said
            # A word may end in a vowel sign, as सौ does, and then not be seen to need a space.
            if self.spaced and words[:1].isalpha() and _MARK.match(last_said):
                words = f" {words}"
            yield start, end, words
            position, last_said = end, words[-1:] or last_said

    def _by_rule(self, text: str) -> Iterator[tuple[int, int, str]]:
        # The rules see a minus sign as a hyphen and a ratio sign as a colon. These are not folded
        # with the rest, so that one which no rule reads still reaches the last resort.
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

    def _with_leftovers(self, text: str) -> Iterator[tuple[int, int, str]]:
        if self._last_resort is None:
            yield from self._by_rule(text)
            return
        position = 0
        for start, end, words in self._by_rule(text):
            yield from self._leftovers(text, position, start)
            yield start, end, self._replaced(words, self._leftovers(words, 0, len(words)))
            position = end
        yield from self._leftovers(text, position, len(text))

    def _leftovers(self, text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
        assert self._last_resort
        for match in UNREAD.finditer(text, start, end):
            words = self._last_resort(match)
            if UNREAD.search(words):
                # A numeral that was turned into ASCII digits is for the language's rules to read.
                words = UNREAD.sub(" ", self._replaced(words, self._by_rule(words)))
            yield match.start(), match.end(), words

    def _replaced(self, text: str, rewrites: Iterator[tuple[int, int, str]]) -> str:
        parts, position = [], 0
        for start, end, words in rewrites:
            parts += [text[position:start], words]
            position = end
        if not parts:
            return text
        parts.append(text[position:])
        return " ".join(" ".join(parts).split()) if self.spaced else "".join(parts)


def symbols(readings: dict[str, str]) -> Rule:
    longest_first = sorted(readings, key=len, reverse=True)
    return Rule("|".join(map(regex.escape, longest_first)), lambda match: readings[match[0]])


def is_code(digits: str) -> bool:
    """Whether a bare run of digits names something, like a phone number, and counts nothing."""
    if len(digits) > 1 and digits.startswith("0"):
        return True
    return digits.isdigit() and len(digits) >= 7 and not digits.endswith("0000")


# A minus sign that is set apart between two numbers subtracts, and must not be taken for a range.
_MINUS_AS_HYPHEN = regex.compile(r"−(?!(?<=[0-9] −) [0-9]++(?!:))")
_MARK = regex.compile(r"\p{M}")
_FOLDABLE = regex.compile(
    r"[^\P{Nd}0-9]|[^\P{Zs} ]|[\t\n％＄￥￡＋－＝＆＠／～]|(?<=\d)[．：](?=\d)"
    r"|(?<=[０-９])，(?=[０-９]{3}(?!\d))"
)


def _fold(match: Match) -> str:
    """One character for one, so that offsets hold."""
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
BARE = Rules(spaced=True)
"""For a text that is not to be normalised."""
