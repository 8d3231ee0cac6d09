"""What the reader has to know about a Romance language."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from serve_app.text import cldr

_NEVER = "(?!)"
PER_DOSE = r"/(?<=(?:[0-9 ]m?g|mcg|m[lL]|UI)/)(?=[0-9]{1,2} ?(?:h|horas|ore|heures|m[lL])\b)"
"""The slash of "500 mg/8 h" and "250 mg/5 ml"."""


class Gender(Enum):
    MASCULINE = auto()
    FEMININE = auto()


class _Months:
    """A field whose default is looked up on first use, so that importing a language stays quick."""

    def __get__(self, language: "Language | None", owner: type) -> Sequence[str]:
        if language is None:
            return ()
        return vars(language)["_months"] or cldr.months(language.tag)

    def __set__(self, language: "Language", months: Sequence[str]) -> None:
        vars(language)["_months"] = months


@dataclass(frozen=True, kw_only=True)
class Language:
    """A noun is written with its two numbers: "metro(s)", "metr(o|i)"."""

    tag: str = "es"
    """Chooses CLDR's names for months, currencies and units."""
    cardinal: Callable[[int, Gender | None], str]
    """With no gender, the number as it is said alone."""
    ordinal: Callable[[int, Gender | None], str]
    ordinal_mark: str
    """A pattern for what follows the digits, with the group `feminine`."""
    last_regnal_ordinal: int
    """After a monarch's name, higher numbers are cardinals."""
    century: str
    rulers: str = ""
    """The first names after which a lone I, V or X is a numeral."""
    divisions: str = ""
    """The nouns, such as "chapter", that are numbered in Roman numerals."""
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

    months: _Months = _Months()
    """CLDR's names, unless others are given."""
    date_cue: str = _NEVER
    """A pattern for the words that make 2/5 a date."""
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
    """By ISO code: the everyday name, or "" for CLDR's, and the hundredth, which CLDR lacks."""
    thousand: str
    million: str
    billion: str
    other_scales: str
    """A pattern for the scale words that have no abbreviation."""
    bare_scales: str = "k K M"
    """The abbreviations that are a scale even where no currency is named."""
    units: Mapping[str, str]
    """Only what CLDR lacks, and everyday names in place of its formal ones."""
    units_that_are_words: str = ""
    rate_nouns: str = ""
    """What a slash after any noun may mean "for each" of, besides lengths of time."""
    per_many: str = ""
    """The "per" of "per 100 km"."""
    times: str = ""
    """The noun that the x of "2x" stands for."""

    fractions: Mapping[tuple[int, int], str] = field(default_factory=dict)
    """Readings, by numerator and denominator, that take the place of the regular ones."""
    denominator: Callable[[int], str] = str
    over: str = ""
    """Joins a score to its full marks, and the parts of a fraction that has no name."""
    out_of: str = ""
    """Joins a step to the number of steps."""
    score_cue: str = _NEVER
    """A pattern for how the words start that make 4/5 a score or a step."""
    portions: str = ""
    """The nouns, besides units, that are measured in fractions."""
    halves: tuple[str, str]
    """Before a masculine and a feminine noun."""

    phone_cue: str
    code_cue: str
    code_labels: str = _NEVER
    """A pattern for the things, such as orders and flights, whose numbers are codes."""
    ends_in: str = _NEVER
    """A pattern for the words that lead up to a card's last digits."""
    capital: str = "{}"
    letters: Mapping[str, str] = field(default_factory=dict)
    """The names of capitals that would be taken for a word."""
    phones_in_pairs: bool = False
    titles: Mapping[str, str]
    """Read only before a name or a number. A dot is optional unless it is given."""
    before_numbers: Mapping[str, str] = field(default_factory=dict)
    """Abbreviations that are read only before a number."""
    abbreviations: Mapping[str, str] = field(default_factory=dict)
    shorthand: Mapping[str, str] = field(default_factory=dict)
    """Patterns for what is an abbreviation only among certain words, each with its reading.

    A reading may name the pattern's groups, as in "{hours}".
    """
    don: tuple[str, str] | None = None
    """The title "D." before a man's name and before a woman's."""
    number_sign: str
    symbols: Mapping[str, str]
    address_marks: Mapping[str, str]


def table(entries: str) -> dict[str, str]:
    """From entries like `Av Avda=avenida; p._ej.=por ejemplo`. In a key, "_" is a space."""
    pairs = (entry.split("=") for entry in entries.split(";"))
    return {
        key.replace("_", " "): " ".join(words.split())
        for keys, words in pairs
        for key in keys.split()
    }
