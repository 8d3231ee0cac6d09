"""Looks shorthand up in tables, each of which applies only in a given context."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import regex

from serve_app.text.english.context import DOT
from serve_app.text.english.words import letters
from serve_app.text.notation import word_set
from serve_app.text.rules import Match, Parser, Reading

_FIRST_PART = regex.compile(r"(?<![\w@#$'’]|\w\.)[A-Za-z0-9]{1,16}+")
_DOT = regex.compile(DOT)
_ANYTHING = regex.compile("(?s).+")
_WORD_GOES_ON = regex.compile(r"[\w@]|\.\w|['’](?!s\b)\w")


@dataclass(frozen=True)
class Terms:
    readings: Mapping[str, str]
    """Maps each written form, in its exact letter case, to its reading."""
    applies: Callable[[Match], bool] = lambda _: True
    """Whether the text around a form allows these readings."""
    abbreviated: bool = False
    """Whether a dot after a form belongs to it, unless it ends the sentence."""


def spelled(forms: str) -> dict[str, str]:
    """Returns readings for initialisms, which are said letter by letter."""
    return {form: letters(regex.sub(r"\W", "", form)) for form in word_set(forms)}


def as_written(forms: Iterable[str]) -> dict[str, str]:
    """Keeps other rules from taking these words, or their plurals, for codes or identifiers."""
    return {word: word for form in forms for word in (form, f"{form}s")}


def in_any_case(readings: Mapping[str, str]) -> dict[str, str]:
    """Adds each form in lower case, in capitals and with a first capital."""
    return {
        variant: reading
        for form, reading in readings.items()
        for variant in (form, form.lower(), form.upper(), form.capitalize())
    }


def glossary(*tables: Terms) -> Parser:
    """Returns a parser in which the longest form wins, and then the first table that applies."""
    by_first_part: dict[str, list[tuple[str, Terms]]] = defaultdict(list)
    entries = [(form, terms) for terms in tables for form in terms.readings]
    for form, terms in sorted(entries, key=lambda entry: -len(entry[0])):
        by_first_part[_FIRST_PART.findall(form)[0]].append((form, terms))

    def read(first: Match) -> Reading | None:
        for form, terms in by_first_part.get(first[0], ()):
            text, start, end = first.string, first.start(), first.start() + len(form)
            if not text.startswith(form, start) or _WORD_GOES_ON.match(text, end):
                continue
            token = _ANYTHING.match(text, start, end)
            if token and terms.applies(token):
                dot = _DOT.match(text, end) if terms.abbreviated or "." in form else None
                return Reading(terms.readings[form], dot.end() if dot else end)
        return None

    return Parser(_FIRST_PART.pattern, read)
