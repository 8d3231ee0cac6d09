"""Roman numerals. Many are also letters or words, so most need a cue in the word before them."""

from serve_app.text.english.context import NAME, either
from serve_app.text.english.words import cardinal, ordinal
from serve_app.text.notation import roman_value
from serve_app.text.rules import Match, Rule

_SMALL = r"(?=[IVX])X{0,3}(?:IX|IV|V?I{0,3})"
_ANY = r"(?=[IVX]|[LCM][A-Z])M{0,3}(?:CM|CD|D?C{0,3})(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})"
_END = r"(?<=[A-Z])\b(?![&-]\w|\.\w)"
_SERIES = either(
    "Act Annex Appendix Article Book Bowl Category Chapter Class Division Episode Grade Level "
    "Part Phase Round Scene Schedule Section Stage Tier Title Type Unit Vol. Volume War"
)
_RULERS = either(
    "Alexander Alfonso Benedict Boniface Carlos Catherine Charles Clement Constantine Darius David "
    "Edward Elizabeth Felipe Ferdinand Francis Frederick George Gregory Gustav Henry Innocent Ivan "
    "James John Joseph Leo Leopold Louis Mary Mehmed Napoleon Nicholas Otto Paul Peter Philip Pius "
    "Ramesses Ramses Richard Robert Thomas Thutmose Urban Victor Wilhelm William"
)
_MONARCH = either("King Queen Pope Emperor Empress Tsar Czar Kaiser Pharaoh Sultan Prince")
_VERBS = either(
    "am have had think thought know knew want need like love do did don didn can could would will "
    "just really read wrote bought took made said saw got feel felt mentioned learned hope"
)
_DOSES = either("tab tabs tablet tablets cap caps capsule capsules puff puffs drop drops gtt gtts")
_AS_PRONOUN = rf"['’](?!s)| {_VERBS}\b"
_AFTER_POINTER = r"\b(?i:this|that|last|next|each|which) "


def _value(numeral: str) -> str:
    return str(roman_value(numeral.upper()))


def _cardinal(match: Match) -> str:
    return cardinal(_value(match[0]))


RULES = (
    Rule(
        r"\bWW ?(?P<war>II?|[12])\b", lambda m: f"World War {'one' if m['war'] in 'I1' else 'two'}"
    ),
    Rule(
        rf"\b(?=[IVX]{{1,6}}\b)(?!I(?:{_AS_PRONOUN}))(?:(?<=\b{_MONARCH} (?:{NAME} ){{1,2}})"
        # "I told Mary I was late" has the same shape as "Mary I was queen".
        rf"|(?<=\b{_RULERS} )(?:(?!I\b|[VX]\. \p{{Lu}})|(?=I(?:[.;)]|['’]s| of\b| and\b|$))"
        rf"|(?<=(?:^|\b(?:of|under|by) ){NAME} )(?=I))"
        rf"|(?<=\b{_RULERS} (?:{NAME}\.? ){{1,2}})(?=II|IV)){_SMALL}{_END}",
        lambda match: f"the {ordinal(_value(match[0]))}",
    ),
    Rule(
        rf"\b(?=[IVXLCM][IVXLCDM]{{0,14}}\b)(?:"
        rf"(?<=\b(?<!{_AFTER_POINTER}){_SERIES}s? )(?!I(?:{_AS_PRONOUN})){_ANY}"
        rf"|(?<=\b(?i:{_SERIES})s? )(?!I\b(?! (?:diabetes|error|trial))){_SMALL}"
        rf"|(?<=[\w,] {NAME} )(?=IV|VI\b|XI\b|XV){_SMALL}"
        rf"|(?!(?:[IVX]|IV|VI|XI|XV|X{{2,3}})\b){_SMALL}){_END}",
        _cardinal,
    ),
    Rule(r"(?=[iv])(?<=(?<!\w)\()(?:i{1,3}|iv|vi{1,3}|ix)(?=\))", _cardinal),
    # A count in a prescription. "iv" is left out, since there it means intravenous.
    Rule(
        rf"\bi{{1,3}}\b(?:(?= {_DOSES}\b)(?<=ii|(?i:take|give|sig:) i)"
        r"|(?<=\b(?i:tabs?|caps?|gtts?) i{1,3})(?:(?<=ii)|(?= (?:daily|po|PO)\b)))",
        _cardinal,
    ),
)
