"""The words for the parts of a formula, and what decides how those parts are joined."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import regex

from serve_app.text.translations import TranslationTable

WORDS = TranslationTable(Path(__file__).with_name("words.tsv"))
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー，、]"
_TIDYING = (
    (regex.compile(r"\s+"), " "),
    (regex.compile(rf" (?={_UNSPACED})|(?<={_UNSPACED}) "), ""),
    (regex.compile(r" ?([,，、])(?: ?[,，、])*"), r"\1"),
    # The dot that tells the letter A from the article is a full stop unless a word follows.
    (regex.compile(r"\bA\.(?! [A-Za-z])"), "A"),
)


class Kind(Enum):
    NUMBER = auto()
    VALUE = auto()
    SMALL_FRACTION = auto()
    OPEN_ENDED = auto()
    """A value whose end a listener cannot hear without a pause, such as the root of a sum."""
    GROUP = auto()
    OPERATOR = auto()
    OTHER = auto()


VALUES = frozenset(Kind) - {Kind.OPERATOR, Kind.OTHER}


@dataclass(frozen=True)
class Term:
    words: str
    kind: Kind = Kind.VALUE
    source: str = ""
    """The source token, if the term was a single token."""


@dataclass(frozen=True)
class Expression:
    terms: list[Term]

    @property
    def words(self) -> str:
        return " ".join(term.words for term in self.terms)

    @property
    def source(self) -> str:
        return "".join(term.source or "?" for term in self.terms)

    @property
    def is_compound(self) -> bool:
        return any(term.kind is Kind.OPERATOR for term in self.terms[1:])

    @property
    def kind(self) -> Kind:
        """The kind of a term that ends with this expression."""
        return Kind.OPEN_ENDED if self.is_compound else Kind.VALUE

    def as_term(self) -> Term:
        return self.terms[0] if len(self.terms) == 1 else Term(self.words)


def tidied(words: str) -> str:
    for pattern, replacement in _TIDYING:
        words = pattern.sub(replacement, words)
    return words.strip(" ,，、")
