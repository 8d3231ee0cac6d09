"""Codes that are said one character at a time: passwords, and mixtures of letters and digits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import regex

from serve_app.text import cldr
from serve_app.text.notation import before
from serve_app.text.rules import Match, Parser, Rule

_MAX_CHARS = 40
_PART = regex.compile(r"[A-Za-z]+|[0-9]+")
_IS_CODE = regex.compile(
    r"[A-Z]{1,4}-?[0-9]{3}[A-Z0-9-]*(?<![A-Z]{3}-?(?:19|20)[0-9]{2})"  # IB3456, INV-2024-07
    r"|[0-9]{4,}-?[A-Z]{1,3}(?<!00-?[A-Z]+)"  # 1234ABC
    r"|(?=.{5})(?:[A-Z0-9-]*-)?[0-9]*(?:[A-Z]+-?[0-9]+-?)+[A-Z][A-Z0-9-]*"  # X7K9P2
    r"|[0-9]+[A-Z]+[0-9]{2}[A-Z0-9]*(?<=.{5})"  # 1Z999
    r"|(?=.{6})[0-9]*(?:[A-Za-z]{1,4}[0-9]+){2,}[A-Za-z]{0,4}"  # a1b2c3d
)
# Times, sizes and products of numbers, as in 1h30min and 20x30x40cm.
_IS_QUANTITY = regex.compile(r"(?i)(?:[0-9]+(?:[hms]|min|[cm]?m?x|[cm]m|k?g|ml|)-?)+")
_IS_PASSWORD = regex.compile(r"[A-Za-z].*[0-9]|[0-9].*[A-Za-z]|[a-z][A-Z]|\w[@#$%&*_+=^~!?]\w")
_IS_AMOUNT = regex.compile(r"[0-9]+-?(?P<name>[A-Za-z]+)|(?P<name>[A-Za-z]{3})-?[0-9]+")


@dataclass(frozen=True, kw_only=True)
class Speller:
    digits: Callable[[str], str]
    marks: Mapping[str, str]
    capital: str
    """A template that marks a letter as upper case, such as "capital {}"."""
    letters: Mapping[str, str] = field(default_factory=dict)
    """The names of the letters that would be read as a word if they stood alone."""
    pause: str = ", "

    def passwords(self, cue: str) -> Parser:
        """`cue` is a pattern for the text that leads up to a password or another code."""
        return Parser(
            rf"(?<![!-9;-~])(?=[!-~]{{4}})(?<=(?:{cue})[\"“«]? ?)"
            rf"[A-Za-z0-9@#$%&*_][!#-&*+\--9=?-Z^_a-z~]{{2,{_MAX_CHARS}}}"
            r"[A-Za-z0-9@#$%&*_!](?![A-Za-z0-9À-ÿ])",
            self._password,
        )

    def codes(self) -> tuple[Rule | Parser, ...]:
        """Returns the rules for codes that are recognised by their shape alone."""
        return (
            # Bank accounts and card numbers.
            Rule(
                r"\b(?:[A-Z]{2}[0-9]{2}(?: [A-Z0-9]{4}){3,7}(?: [0-9]{1,3})?"
                r"|(?!(?:19|20)..[ -](?:19|20))[0-9]{4}(?:[ -][0-9]{4}){2,4}(?<!00 ..00))\b",
                lambda match: self._grouped(match[0]),
            ),
            # The last digits of a number whose others are hidden.
            Rule(
                r"(?<![\w*•])(?:[*•xX]{3,16}+[ -]?){1,4}+(?P<shown>[0-9]{2,6})(?![0-9])",
                lambda match: self.digits(match["shown"]),
            ),
            Parser(
                r"(?<![A-Za-z0-9]|[0-9][.,])(?=[A-Za-z-]{0,12}+[0-9])(?=[0-9-]{0,24}+[A-Za-z])"
                rf"[A-Za-z0-9][A-Za-z0-9-]{{2,{_MAX_CHARS}}}[A-Za-z0-9](?![\w²³]|[.,][0-9])",
                self._code,
            ),
        )

    def _password(self, match: Match) -> str | None:
        written = match[0]
        if not _IS_PASSWORD.search(written):
            return None
        # A final "!" closes the sentence if that was opened with "¡".
        closes = written.endswith("!") and "¡" in before(match, 80)
        return self._spelled(written.removesuffix("!" * closes)) + "!" * closes

    def _code(self, match: Match) -> str | None:
        written = match[0]
        if not _IS_CODE.fullmatch(written) or _IS_QUANTITY.fullmatch(written):
            return None
        amount = _IS_AMOUNT.fullmatch(written)
        if amount and (cldr.currency_code(amount["name"]) or cldr.unit(amount["name"], "en")):
            return None
        return self._spelled(written)

    def _spelled(self, written: str) -> str:
        has_both_cases = written not in (written.upper(), written.lower())
        if not has_both_cases and written.replace("-", "").isalnum():
            return self._grouped(written)

        def say(character: str) -> str:
            if not character.isalpha():
                return self.marks.get(character) or self.digits(character)
            name = self.letters.get(character.upper(), character.upper())
            return self.capital.format(name) if has_both_cases and character.isupper() else name

        return self.pause.join(map(say, written))

    def _grouped(self, written: str) -> str:
        groups = (_PART.findall(group) for group in regex.split("[ -]+", written))
        return self.pause.join(" ".join(map(self._run, group)) for group in groups)

    def _run(self, run: str) -> str:
        if run.isdigit():
            return self.digits(run)
        return self.letters.get(run.upper()) or ".".join(run.upper())


class CodeCues:
    """Tests whether the words around a run of digits make it a code. Each argument is a pattern."""

    def __init__(self, *, certain: str, likely: str, following: str) -> None:
        """After `certain`, any number is a code. After `likely`, a year or round number is not."""
        self._certain = regex.compile(f"(?ri)(?:{certain})")
        self._likely = regex.compile(f"(?ri)(?:{likely})")
        self._following = regex.compile(f"(?i)(?:{following})")

    def __call__(self, text: str, start: int, end: int) -> bool:
        digits, earliest = text[start:end], max(0, start - 64)
        if len(digits) < 3 or not digits.isdigit():
            return False
        if self._certain.match(text, earliest, start) or self._following.match(text, end):
            return True
        is_plain = digits.endswith("00") or (len(digits) == 4 and digits[:2] in ("19", "20"))
        return not is_plain and self._likely.match(text, earliest, start) is not None
