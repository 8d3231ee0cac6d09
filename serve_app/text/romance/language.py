"""What the reader has to know about a Romance language."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto


class Gender(Enum):
    MASCULINE = auto()
    FEMININE = auto()


@dataclass(frozen=True, kw_only=True)
class Language:
    """A noun is written with its two numbers: "metro(s)", "metr(o|i)"."""

    cardinal: Callable[[int, Gender | None], str]
    """With no gender, the number as it is said alone."""
    ordinal: Callable[[int, Gender | None], str]
    ordinal_mark: str
    """A pattern for what follows the digits, with the group `feminine`."""
    last_regnal_ordinal: int
    """After a monarch's name, higher numbers are cardinals."""
    century: str
    joined: Callable[[str], str] = str
    """Makes the elisions that words put side by side call for."""

    feminine: str
    """A pattern for the feminine nouns, singular and plural."""
    plural: str
    """A pattern for how a plural noun ends."""
    not_nouns: str
    """The common words that follow a number without being counted by it."""
    labels: str
    """The words after which a number names something and counts nothing."""
    plural_from_two: bool = False
    """Whether one and a half of something is singular."""

    comma: str
    dot: str
    minus: str
    to: str
    of: str
    per: str
    and_: str
    and_cents: str
    percent: str

    months: Sequence[str]
    date_link: str = ""
    """The word between day, month and year."""
    on_the_hour: str
    past_the_hour: str
    """Templates. `hour` and `minute` are bare numbers; `hours` and `minutes` have their nouns."""
    feminine_minutes: bool = False
    time_cue: str
    """A pattern for the words that make 14.30 a time."""
    day_parts: tuple[str, str, str]
    """Morning, afternoon and night."""

    currencies: Mapping[str, tuple[str, str]]
    """The unit and its hundredth."""
    thousand: str
    million: str
    billion: str
    other_scales: str
    """A pattern for the scale words that have no abbreviation."""
    units: Mapping[str, str]
    fractions: Mapping[tuple[int, int], str]
    halves: tuple[str, str]
    """Before a masculine and a feminine noun."""

    phone_cue: str
    code_cue: str
    phones_in_pairs: bool = False
    titles: Mapping[str, str]
    """Read only before a name or a number. A dot is optional unless it is given."""
    abbreviations: Mapping[str, str] = field(default_factory=dict)
    number_sign: str
    symbols: Mapping[str, str]
    address_marks: Mapping[str, str]
