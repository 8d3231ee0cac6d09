"""Reads arithmetic signs that have several characters, or whose meaning depends on their context.

`catch_all` reads the others, such as + and √.
"""

from collections.abc import Callable, Mapping

import regex

from serve_app.text.notation import after, any_of, before, unstyled
from serve_app.text.rules import Match, Parser, Rule

_VARIABLE = r"(?<![\p{Latin}\p{M}'’])[a-zπ](?![\p{Latin}\p{M}'’])"
_LEFT = rf"(?:[0-9)²³%]|{_VARIABLE})"
_RIGHT = rf"(?:[0-9(√]|{_VARIABLE})"
_TYPED = {">=": "≥", "<=": "≤", "!=": "≠", "==": "=", "+/-": "±", "+-": "±"}
_FORMULA = regex.compile(
    rf"[=^√±≠≤≥÷−]|{_LEFT} ?[+*×] ?{_RIGHT}|{_VARIABLE}[²³]"
    # The text asks for a result.
    r"|(?i:cu[aá]nto (?:es|son)|combien f(?:on|ai)t|quanto (?:fa|é|dá)|calc[ou]l|कितना|計算)"
)
_CLAUSE_BREAK = regex.compile(r"[,;:.] ")
_CONTEXT_CHARS = 20


def is_formula(match: Match) -> bool:
    """Whether there is arithmetic around the match, in the same clause."""
    left = _CLAUSE_BREAK.split(before(match, _CONTEXT_CHARS))[-1]
    right = _CLAUSE_BREAK.split(after(match, _CONTEXT_CHARS))[0]
    return _FORMULA.search(left + match[0] + right) is not None


def rules(
    meanings: Mapping[str, str], cardinal: Callable[[int], str], power: str = ""
) -> tuple[Rule | Parser, ...]:
    """`power` is a template for an exponent, if that is not just the word for ^ and a number."""

    def exponent(match: Match) -> str:
        written = unstyled(match["power"])
        if written in ("2", "3"):
            return meanings["²" if written == "2" else "³"]
        words = f"{meanings['-']} " * (written[0] == "-") + cardinal(abs(int(written)))
        return power.format(words.replace(" ", "")) if power else f"{meanings['^']} {words}"

    def operator(match: Match) -> str | None:
        is_division = match[0] == "/" and before(match, 1) + after(match, 1) == ")("
        sign = meanings["÷" if match[0] in "/:" else "-"]
        return sign if is_division or is_formula(match) else None

    return (
        Rule(rf"(?<![=<>])(?:{any_of(_TYPED)})(?![=>])", lambda match: meanings[_TYPED[match[0]]]),
        Rule(
            r"\^ ?(?:(?P<power>-?[0-9]{1,3})(?![.,]?[0-9])|[({](?P<power>-?[0-9]{1,3})[)}])"
            r"|\*\*(?<=[0-9a-z)] ?..) ?(?P<power>[0-9]{1,3})(?![.,]?[0-9])"
            rf"|(?=[⁻⁰¹²³⁴-⁹])(?<=[0-9)]|{_VARIABLE}|[0-9][a-z]{{1,2}})"
            r"(?P<power>⁻?[⁰¹²³⁴-⁹]{1,3}+)(?![⁰¹²³⁴-⁹⁄])",
            exponent,
        ),
        Rule(
            r"[eE](?<=\b[0-9](?:[.,][0-9]{1,9})?.)\+?(?P<power>(?:-|(?<=\+))[0-9]{1,3})\b",
            lambda match: f"{meanings['×']} {cardinal(10)} {exponent(match)}",
        ),
        Rule(r"[xX](?<=[0-9](?: ?[cm]?m)? ?.)(?= ?[0-9])", lambda _: meanings["×"]),
        Rule(r"·(?<=[0-9)] ?·)(?= ?[0-9(])(?<! ·(?= [0-9]{2}))", lambda _: meanings["×"]),
        Parser(
            rf"-(?:(?<=(?:{_LEFT}|[0-9][a-z]{{1,2}}) ?-)(?= ?{_RIGHT})"
            rf"|(?<![\w-]-)(?=[(√]|{_VARIABLE}))"
            rf"|/(?<=(?:{_LEFT}|[0-9][a-z]) ?/)(?= ?{_RIGHT})"
            r"|:(?<=[0-9] ?:)(?= ?[0-9]{1,9} ?=)",
            operator,
        ),
    )
