"""Titles and other abbreviations."""

import unicodedata
from collections.abc import Iterator
from functools import partial
from operator import methodcaller

import regex

from serve_app.text.notation import after, any_of, before
from serve_app.text.romance.language import Language
from serve_app.text.rules import Match, Parser, Reading, Rule

_RAISED = "ªºᵃ-ᵛʳˢˡᶜ"
_NAME_OR_NUMBER = regex.compile(
    r"\.?(?=:? [\p{Lu}0-9]|-\p{Lu}\p{Ll}| (?:l[ae]|d[aeou]s?|del) | [ld]['’]"
    r"| (?:et|y|e) (?:Mme|Sra|Sig))"
)
_NUMBER = regex.compile(r"\.?(?=:? ?[0-9+(]| [IVX]{1,6}\b| [A-Z]\b| [A-Z]{1,3}-?[0-9])")
# The dot stays where it may end the sentence too.
_DOT = regex.compile(r"\.(?=[,;:)?!]| [^\p{Lu}¿¡])|(?!\.?\w)")
_GIVEN_NAME = regex.compile(r" (?P<given>\p{Lu}\p{Ll}{3,})(?P<surname>(?: d[aeo]s?)? \p{Lu})?")
_LEADS_TO_LABEL = regex.compile(
    r"(?ri)(?:\b(?:(?:d?el|al|la|[dn]?o|[dn]a) \p{L}{3,}|vitamina|es|é)|:) "
)
_WORD_BEFORE = regex.compile(r"(?r)(\p{L}+)\.? ")


def rules(language: Language) -> tuple[Rule | Parser, ...]:
    tables = (
        (language.titles, _NAME_OR_NUMBER),
        (language.before_numbers, _NUMBER),
        (language.abbreviations, _DOT),
    )
    entries: dict[str, list[tuple[str, str, regex.Pattern[str]]]] = {}
    for table, ending in tables:
        for written, said in table.items():
            entries.setdefault(_key(written), []).append((written, said, ending))

    def read(match: Match) -> Reading | None:
        is_raised = not regex.fullmatch(f"[^{_RAISED}]+", match[0])
        for written, said, ending in entries.get(_key(match[0]), ()):
            lacks_dot = written.endswith(".") and after(match, 1) != "."
            if (lacks_dot and not is_raised) or not _has_its_case(match[0], written):
                continue
            # As in "J.-M. Roy".
            if len(match[0]) == 1 and regex.search(r"\b\p{Lu}\.[ -]?$", before(match)):
                continue
            if end := ending.match(match.string, match.end()):
                return Reading(said, end.end())
        return None

    # Most are one word with a dot, a slash or a capital, and are found by that shape.
    phrases = {written.rstrip(".") for table, _ in tables for written in table}
    compound = any_of(phrase for phrase in phrases if not phrase.isalpha())
    undotted = any_of(name for name in language.abbreviations if name.isalpha())
    return (
        Rule(
            r"(?:#|\b[Nn](?:\.?[º°]|ᵒ)s?|\b(?:No|n|N)\.)(?= ?[0-9])", lambda _: language.number_sign
        ),
        # Both genders of a word, as in "estimado/a".
        Rule(
            r"\b(?P<stem>\p{L}{2,20})o(?P<plural>s?)/a(?P=plural)\b",
            lambda match: match.expandf(
                f"{{stem}}o{{plural}} {language.symbols['∨']} {{stem}}a{{plural}}"
            ),
        ),
        # An optional ending, as in "prezado(a)" and "inscrit·e", is not said.
        Rule(
            r"\((?<=\p{Latin}{2}\(|\b[oO]\(|\)\()(?:as?|[nlt]?es?|s)\)"
            r"|·(?<=\p{Ll}{2}·)[nt]?e(?:·?s)?\b",
            lambda _: "",
        ),
        Parser(r"\bD(?:(?P<feminine>\.?ª)\.?|\.)(?= \p{Lu})", partial(_don, language)),
        Parser(
            rf"\b(?<![/@])(?:(?i:{compound})(?:(?<=/)|(?!\w))|\p{{Latin}}{{1,5}}\.?[{_RAISED}]{{1,4}}\b"
            rf"|\p{{L}}{{1,6}}+(?=\.|(?::? |-)[\p{{Lu}}0-9]| d[aeou])|(?i:{undotted})\b)",
            read,
        ),
    )


def shorthand(language: Language) -> Iterator[Rule]:
    for pattern, said in language.shorthand.items():
        yield Rule(pattern, methodcaller("expandf", said))


def _don(language: Language, match: Match) -> str | None:
    """Reads "D." as a title, unless it is an initial ("John D. Roy") or a label ("vitamina D.")."""
    name = _GIVEN_NAME.match(after(match, 40))
    if not (language.don and name):
        return None
    man, woman = language.don
    if match["feminine"]:
        return woman
    previous = _WORD_BEFORE.match(before(match))
    word = previous[1] if previous else ""
    is_label = word.lower() in language.labels.split() or _LEADS_TO_LABEL.match(before(match))
    is_initial = len(word) > 3 and word.istitle() and not word.endswith(("ado", "ada"))
    if is_label or is_initial or not (name["surname"] or name["given"] in language.rulers.split()):
        return None
    return woman if name["given"].endswith(("a", "Isabel", "Carmen")) else man


def _key(written: str) -> str:
    """Removes raised letters, capitals and dots, so that "Mᵐᵉ" and "Sr.ª" are found."""
    return unicodedata.normalize("NFKC", written).lower().replace(".", "").replace(" ", "")


def _has_its_case(written: str, listed: str) -> bool:
    """Whether the letter case fits. It matters in short forms: "M." is a title, and "m." is not."""
    letters = listed.rstrip(".")
    if letters.isupper() or len(letters) == 1:
        return written.isupper() == letters.isupper()
    return len(letters) > 2 or not written.isupper()
