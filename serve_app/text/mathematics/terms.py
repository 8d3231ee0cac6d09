"""The parts of a formula that have been read, with what the words around them depend on."""

from dataclasses import dataclass
from enum import Enum, auto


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
    """The token, if the term is just one."""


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

    def as_term(self) -> Term:
        return self.terms[0] if len(self.terms) == 1 else Term(self.words)
