"""The readings that an English heteronym can have, and the parts of speech that each goes with."""

from dataclasses import dataclass

from engines.kokoro.phonemes.word_classes import words

# Penn Treebank tags.
PRESENT_TAGS = frozenset({"VB", "VBP", "VBZ", "VBG"})
PAST_TAGS = frozenset({"VBD", "VBN"})
VERB_TAGS = PRESENT_TAGS | PAST_TAGS
NAME_TAGS = frozenset({"NNP", "NNPS"})
NOUN_TAGS = frozenset({"NN", "NNS"}) | NAME_TAGS
ADJECTIVE_TAGS = frozenset({"JJ", "JJR", "JJS"})
ADVERB_TAGS = frozenset({"RB", "RBR", "RBS"})
_NOMINAL_TAGS = NOUN_TAGS | ADJECTIVE_TAGS
_NOT_VERB_TAGS = _NOMINAL_TAGS | ADVERB_TAGS
_ANY_TAGS = VERB_TAGS | _NOT_VERB_TAGS


@dataclass(frozen=True)
class Reading:
    name: str
    """The reading's label in the training data."""
    tags: frozenset[str]
    """The parts of speech that the word can be when it is said this way."""
    roles: tuple[str, ...] = ()
    """The keys that select this reading in the lexicon. With none, its default is used."""
    american: str = ""
    """The reading's American phonemes, if the lexicon lacks them. `british` is likewise."""
    british: str = ""


def _verb(american: str = "", british: str = "", tags: frozenset[str] = VERB_TAGS) -> Reading:
    return Reading("verb", tags, ("VERB",), american, british)


def _noun(american: str = "", british: str = "", tags: frozenset[str] = _NOT_VERB_TAGS) -> Reading:
    """Make a noun's reading, which also covers adjectives unless `tags` leaves them out."""
    return Reading("noun", tags, ("NOUN", "ADJ"), american, british)


def _adjective(american: str = "", british: str = "") -> Reading:
    return Reading(
        "adjective", ADJECTIVE_TAGS | ADVERB_TAGS | NAME_TAGS, ("ADJ",), american, british
    )


def _name(american: str, british: str) -> Reading:
    return Reading("name", NAME_TAGS | ADJECTIVE_TAGS, (), american, british)


def _usual(american: str = "", british: str = "", tags: frozenset[str] = _ANY_TAGS) -> Reading:
    return Reading("usual", tags, (), american, british)


def _sense(name: str, american: str, british: str) -> Reading:
    """Make the reading of a noun that differs from the usual reading only by its meaning."""
    return Reading(name, _NOMINAL_TAGS, ("NOUN",), american, british)


def _past(american: str = "", british: str = "") -> Reading:
    return Reading("past", PAST_TAGS | ADJECTIVE_TAGS, ("VBD",), american, british)


_NOUN_OR_VERB = (_noun(), _verb())
_NOUN_OR_SENSE_OF_VERB = (_noun(), _verb(tags=VERB_TAGS | NOUN_TAGS))
_ADVERB = Reading("adverb", ADVERB_TAGS, ("ADV",))
_ATTRIBUTIVE = (
    _usual(tags=VERB_TAGS | NOUN_TAGS | ADVERB_TAGS | {"IN"}),
    Reading("adjective", ADJECTIVE_TAGS, ("ADJ",)),
)
_PRESENT = _usual(tags=PRESENT_TAGS | NOUN_TAGS)

IRREGULAR: dict[str, tuple[Reading, ...]] = {
    # The lexicon lacks the verb's reading, or the noun's.
    "export": (_noun(), _verb("ɪkspˈɔɹt", "ɪkspˈɔːt")),
    "expose": (_noun("ˌɛkspOzˈA", "ɛkspˈQzA"), _verb()),
    "fragment": (_noun(), _verb("fɹæɡmˈɛnt", "fɹaɡmˈɛnt")),
    "frequent": (_noun(), _verb("fɹikwˈɛnt", "fɹɪkwˈɛnt")),
    "impact": (_noun(), _verb("ɪmpˈækt", "ɪmpˈakt")),
    "increment": (_noun(), _verb("ˈɪŋkɹəmˌɛnt", "ˈɪnkɹɪmɛnt")),
    "instrument": (_noun(), _verb("ˈɪnstɹəmˌɛnt", "ˈɪnstɹʊmɛnt")),
    "perfume": (_noun("pˈɜɹfjˌum", "pˈɜːfjuːm"), _verb("pəɹfjˈum", "pəfjˈuːm")),
    "protest": (_noun(), _verb("pɹətˈɛst", "pɹətˈɛst")),
    "recount": (_noun("ɹˈikˌWnt", "ɹˈiːkWnt"), _verb()),
    "resume": (_noun("ɹˈɛzəmˌA", "ɹˈɛzjuːmA"), _verb()),
    # Adjectives with a reading of their own.
    "aged": (_usual(), _adjective("ˈAʤɪd", "ˈAʤɪd")),
    "blessed": (_usual(), _adjective("blˈɛsɪd", "blˈɛsɪd")),
    "learned": (_usual(), _adjective()),
    "minute": (_usual(), _adjective()),
    "pasty": (_usual(), _adjective()),
    "close": (_adjective(), _verb(tags=VERB_TAGS | NOUN_TAGS)),
    "content": (_usual(tags=ADJECTIVE_TAGS | VERB_TAGS), _noun(tags=NOUN_TAGS)),
    "invalid": (_adjective(), _noun(tags=NOUN_TAGS)),
    "upset": (_usual(tags=ADJECTIVE_TAGS | VERB_TAGS), _noun()),
    **dict.fromkeys(("inside", "nearby", "unlearned", "downstairs", "outright"), _ATTRIBUTIVE),
    **dict.fromkeys(("overall", "underground", "uphill"), (_noun(tags=_NOMINAL_TAGS), _ADVERB)),
    **dict.fromkeys(("overhead", "downhill"), (_noun(tags=_NOMINAL_TAGS), _ADVERB)),
    # Tenses. The lexicon files the "used" of "used to swim" under the past tense.
    "read": (_PRESENT, _past()),
    "misread": (_PRESENT, _past("mˌɪsɹˈɛd", "mˌɪsɹˈɛd")),
    "proofread": (_PRESENT, _past("pɹˈufɹˌɛd", "pɹˈuːfɹɛd")),
    "reread": (_PRESENT, _past()),
    "used": (_usual(), _past()),
    "wound": (_PRESENT, _past()),
    # Some nouns are said like the verb: the bow of a ship, a tear in a shirt, axes for wood.
    "axes": _NOUN_OR_SENSE_OF_VERB,
    "bow": _NOUN_OR_SENSE_OF_VERB,
    "bows": _NOUN_OR_SENSE_OF_VERB,
    "buffet": (_noun(), _verb(tags=VERB_TAGS | NAME_TAGS)),
    "tear": _NOUN_OR_SENSE_OF_VERB,
    "tears": _NOUN_OR_SENSE_OF_VERB,
    # Unrelated words with one spelling.
    "bass": (Reading("music", _NOT_VERB_TAGS, ("ADJ",)), Reading("fish", NOUN_TAGS)),
    "lead": (_usual(), _sense("metal", "lˈɛd", "lˈɛd")),
    "mate": (_usual(), _sense("drink", "mˈɑtˌA", "mˈɑːtA")),
    "row": (_usual(), _sense("quarrel", "ɹˈW", "ɹˈW")),
    "sake": (_usual(), _sense("drink", "sˈɑkˌA", "sˈɑːkA")),
    # Names.
    "august": (
        _usual("ˈɔɡəst", "ˈɔːɡəst"),
        _adjective("ɔɡˈʌst", "ɔːɡˈʌst"),
        _name("ˈWɡʊst", "ˈWɡʊst"),
    ),
    "bologna": (_usual("bəlˈOni", "bəlˈQni"), _name("bəlˈOnjə", "bəlˈɒnjə")),
    "celtic": (_usual("kˈɛltɪk", "kˈɛltɪk"), _name("sˈɛltɪk", "sˈɛltɪk")),
    "jesus": (_usual("ʤˈizəs", "ʤˈiːzəs"), _name("hAsˈus", "hAsˈuːs")),
    "job": (_usual("ʤˈɑb", "ʤˈɒb"), _name("ʤˈOb", "ʤˈQb")),
    "mobile": (
        _usual("mˈObᵊl", "mˈQbIl"),
        _name("mObˈil", "mQbˈiːl"),
        _sense("sculpture", "mˈObˌil", "mˈQbiːl"),
    ),
    "nestle": (_verb("nˈɛsᵊl", "nˈɛsᵊl"), _name("nˈɛsli", "nˈɛslA")),
    "polish": (_usual("pˈɑlɪʃ", "pˈɒlɪʃ"), _name("pˈOlɪʃ", "pˈQlɪʃ")),
    "ravel": (_verb("ɹˈævᵊl", "ɹˈavᵊl"), _name("ɹəvˈɛl", "ɹəvˈɛl")),
    "reading": (_usual("ɹˈidɪŋ", "ɹˈiːdɪŋ"), _name("ɹˈɛdɪŋ", "ɹˈɛdɪŋ")),
    "rodeo": (_usual("ɹˈOdiˌO", "ɹˈQdɪQ"), _name("ɹOdˈAO", "ɹQdˈAQ")),
}

FIXED: dict[str, Reading] = {"contents": _noun()} | dict.fromkeys(
    words(
        "arithmetic arsenic cleanly closer covert crooked dogged jagged lunged ragged undertaking "
        "upsetting uptown that"
    ),
    _usual(),
)
"""Words whose other reading in the lexicon is very rare or is listed wrongly, and "that", whose
stress depends on its place in the phrase."""


def readings_of(word: str) -> tuple[Reading, ...]:
    """Return a lower-case heteronym's readings. Most have one as a verb and one otherwise."""
    return IRREGULAR.get(word, _NOUN_OR_VERB)
