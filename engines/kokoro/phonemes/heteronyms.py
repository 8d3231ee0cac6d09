"""Which of its dictionary roles a word with several pronunciations has in a sentence."""

from collections.abc import Callable, Sequence

from engines.kokoro.phonemes.grammar import Context, verb_evidence
from engines.kokoro.phonemes.lexicon import Roles
from engines.kokoro.phonemes.word_classes import IRREGULAR_PAST, Kind, kind_of, words

_USUAL: Roles = ()
_VERB: Roles = ("VERB",)
_NOT_VERB: Roles = ("NOUN", "ADJ")
_PAST: Roles = ("VBD",)

# How far a word leans to being a verb before its neighbours are heard.
_LEANINGS = {
    word: weight
    for weight, listed in {
        4: "affect refuse consist combine resume confine conserve impress entail sow revert",
        2: "use live close produce convert construct reject insert invite transform recall "
        "diagnose dictate discard incline implement bow",
        -1: "record project contract object subject minute progress conflict present wind tear",
        -3: "house mouth concert certificate entrance essay desert perfect content frequent absent "
        "appropriate intimate legitimate ornament pigment regiment warehouse merchandise premise "
        "prospect console buffet incense nitrate commune discourse axe dove moped crooked ragged",
    }.items()
    for word in listed.split()
}
_NOT_VERB_BEFORE = {
    "live": words(
        "music stream streams streaming broadcast coverage show shows performance performances "
        "concert audience chat demo event events feed data updates television tv video wire agent "
        "recording session band animals traffic"
    ),
    "close": words("friend friends attention call look eye enough together relationship range by"),
    "record": words("high highs low lows number numbers profits time label store holder levels"),
    "present": words("day tense moment"),
    "project": words("manager management plan team"),
    "produce": words("section aisle market department"),
    "refuse": words("collection collector bin bins"),
    "subject": words("line matter to"),
    "separate": words("ways room rooms"),
    "moderate": words("exercise activity pain rain risk winds heat"),
}
_GOING_LIVE = words(
    "go goes going gone went broadcast broadcasting stream streamed streaming air airs aired "
    "perform performs performed performing play played playing reporting watch watched"
)
_LINKING = words(
    "feel feels felt feeling seem seems seemed look looks looked remain remains remained stay "
    "stays stayed"
)
_AT_EASE = words("happy warm calm safe full quiet relaxed peaceful healthy sleepy fed comfortable")
_METAL_BEFORE = words(
    "pipe pipes paint poisoning exposure levels acid free weight weights shot bullets dust "
    "contamination content pencil balloon lined based solder crystal shielding apron"
)
_METAL_AFTER = words("contain contains contained containing molten pencil toxic")
_LEADING = words(
    "singer singers vocals guitar actor actors role roles time times generation author developer "
    "engineer designer investigator"
)
_METALS = words("zinc copper mercury tin gold iron arsenic cadmium metal metals toxic soil")
_POLLUTED = words("water blood paint soil pipes")
_TINY = words(
    "detail details amount amounts quantity quantities particle particles trace traces difference "
    "differences fraction changes variations cracks organisms"
)
_FISHING = words("fish fishing caught catch lake river sea striped grilled largemouth bait")
_PRESSING = words("click tap press hit select")
_BUTTONS = words("close record resume import export insert convert reject")
_TORN = words("ligament muscle tendon meniscus acl cuff hamstring retinal partial")
_PAST_CUES = IRREGULAR_PAST | words("yesterday ago last already earlier was were had once just")
_HABIT_CUES = words("every usually always often rarely never sometimes daily whenever if each")
_OPENS_OBJECT = frozenset({Kind.DETERMINER, Kind.POINTER, Kind.OBJECT, Kind.PERSON})
_CONTENT_WORDS = frozenset({Kind.NOUN, Kind.PLURAL, Kind.ADJECTIVE, Kind.GERUND})


def roles(sentence: Sequence[str], index: int) -> Roles:
    """Likeliest first. The words are in lower case, with "" for punctuation."""
    context = Context(sentence, index)
    return _OWN_RULES.get(context.word, _by_grammar)(context)


def _is_verb(context: Context) -> bool:
    if context.before() in _PRESSING and context.word in _BUTTONS:
        return True
    evidence = verb_evidence(context)
    evidence += _LEANINGS.get(context.word) or _LEANINGS.get(context.word.removesuffix("s"), 0)
    if context.after() in _NOT_VERB_BEFORE.get(context.word, ()):
        evidence -= 6
    return evidence > 0


def _by_grammar(context: Context) -> Roles:
    return _VERB if _is_verb(context) else _NOT_VERB


def _is_attributive(context: Context) -> bool:
    opened = kind_of(context.before()) in (Kind.DETERMINER, Kind.DEGREE, Kind.ADJECTIVE)
    return opened and kind_of(context.after()) in _CONTENT_WORDS


def _adjective_before_noun(context: Context) -> Roles:
    return ("ADJ",) if _is_attributive(context) else _USUAL


def _adverb_unless_before_noun(context: Context) -> Roles:
    opened = kind_of(context.before()) is Kind.DETERMINER
    return _USUAL if opened or kind_of(context.after()) in _CONTENT_WORDS else ("ADV",)


def _noun_if_alone(context: Context) -> Roles:
    """For adjectives that are seldom nouns: "an invalid", "the close of day"."""
    opened = context.before() in ("a", "an", "the")
    return ("NOUN",) if opened and context.after() in ("", "of", "on", "and", "who") else _USUAL


def _live(context: Context) -> Roles:
    is_on_air = context.after() == "from" and context.before(2) == "to"
    return _USUAL if is_on_air or context.before() in _GOING_LIVE else _by_grammar(context)


def _close(context: Context) -> Roles:
    is_near = context.after() == "to" and kind_of(context.before()) not in (Kind.MODAL, Kind.TO)
    is_near &= context.before() not in _PRESSING
    return _VERB if _is_verb(context) and not is_near else _noun_if_alone(context)


def _content(context: Context) -> Roles:
    is_said_of = kind_of(context.before()) is Kind.BE or context.before() in _LINKING
    degree = kind_of(context.before()) is Kind.DEGREE and context.before() not in ("more", "most")
    paired = context.before() == "and" and not context.later and context.before(2) in _AT_EASE
    asked = kind_of(context.before()) in (Kind.SUBJECT, Kind.PERSON) and context.after() == "with"
    return (
        _USUAL
        if is_said_of or degree or paired or asked or context.after().endswith("self")
        else ("NOUN",)
    )


def _use(context: Context) -> Roles:
    was_wont = context.after() == "to" and not context.nearby.isdisjoint(("did", "didn't"))
    return _NOT_VERB if was_wont and context.before(2) != "you" else _by_grammar(context)


def _used(context: Context) -> Roles:
    """The dictionaries call the "used" of habit VBD."""
    if context.after() != "to":
        return _USUAL
    if context.before().startswith(("get", "got", "grow", "grew")):
        return _PAST
    if _is_be(context.before()) or _is_be(context.before(2)):
        following = kind_of(context.after(2))
        return _PAST if following in _OPENS_OBJECT or following is Kind.GERUND else _USUAL
    is_passive = context.precedes_verb() or any(map(_is_be, context.later[2:] + context.clause()))
    has_subject = kind_of(context.before()) is Kind.SUBJECT or context.after(2) == "be"
    return _USUAL if is_passive and not has_subject else _PAST


def _is_be(word: str) -> bool:
    return kind_of(word) is Kind.BE


def _read(context: Context) -> Roles:
    previous, kind = context.before(), kind_of(context.before())
    if context.after() in ("only", "access", "receipts"):
        return _USUAL
    if kind in (Kind.BE, Kind.HAVE) or context.previous in ("well", "widely"):
        return _PAST
    if previous == "as":
        return _PAST
    if previous.endswith("'d"):
        return _USUAL if context.nearby & {"if", "rather"} else _PAST
    if kind is Kind.CONJUNCTION:
        return _PAST if any(map(_is_past, context.earlier)) else _USUAL
    if kind not in (Kind.SUBJECT, Kind.PERSON, Kind.NOUN, Kind.PLURAL, Kind.RELATIVE):
        return _PAST if previous in ("get", "gets", "got") else _USUAL
    if context.awaits_verb():
        return _USUAL
    is_perfect = any(kind_of(word) is Kind.HAVE for word in context.clause())
    # Without an s, a verb can only be past after a singular subject.
    is_singular = previous not in ("i", "we", "you", "they") and kind not in (
        Kind.PLURAL,
        Kind.RELATIVE,
    )
    if is_perfect or is_singular or any(map(_is_past, context.nearby)):
        return _PAST
    return _PAST if previous == "i" and context.nearby.isdisjoint(_HABIT_CUES) else _USUAL


def _is_past(word: str) -> bool:
    return word in _PAST_CUES or (word.endswith("ed") and kind_of(word) is Kind.VERB)


def _wound(context: Context) -> Roles:
    if kind_of(context.before()) in (Kind.MODAL, Kind.TO, Kind.DETERMINER, Kind.ADJECTIVE):
        return _USUAL
    turned = context.after() in ("up", "down", "around", "through", "its", "back", "tightly")
    passive = kind_of(context.before()) in (Kind.BE, Kind.HAVE)
    return _PAST if turned or passive or _is_past_verb(context) else _USUAL


def _is_past_verb(context: Context) -> bool:
    """A past tense agrees with any subject."""
    after_noun = kind_of(context.before()) in (Kind.NOUN, Kind.PLURAL, Kind.CONJUNCTION)
    moves = context.after() in ("into", "under", "off", "for", "down", "headfirst", "left")
    return _is_verb(context) or (
        after_noun and (moves or kind_of(context.after()) in _OPENS_OBJECT)
    )


def _lead(context: Context) -> Roles:
    if kind_of(context.before()) in (Kind.MODAL, Kind.SUBJECT):
        return _USUAL
    # Only the metal is a mass noun, and goes without an article.
    is_bare_object = kind_of(context.before()) is Kind.PREPOSITION
    is_metal = (
        context.after() in _METAL_BEFORE
        or (context.before() in _METAL_AFTER and kind_of(context.after()) not in _CONTENT_WORDS)
        or (is_bare_object and context.after() not in _LEADING)
        or (context.after() == "in" and context.nearby & _POLLUTED)
        or (context.nearby & _METALS and kind_of(context.before()) is not Kind.DETERMINER)
    )
    return ("NOUN",) if is_metal and context.after() != "to" else _USUAL


def _tear(context: Context) -> Roles:
    """A rip is said like the verb."""
    is_rip = context.before(2) == "wear" or context.before() in _TORN
    is_rip |= (
        context.word == "tear" and context.after() == "in" and not context.nearby & {"eye", "eyes"}
    )
    return _VERB if is_rip or context.after() in ("apart", "open") else _by_grammar(context)


def _bow(context: Context) -> Roles:
    """An actor's bow and a ship's are said like the verb."""
    cues = words("take takes took taking ship ship's boat stern deep audience")
    return _VERB if context.nearby & cues else _by_grammar(context)


def _minute(context: Context) -> Roles:
    graded = context.before() in ("very", "so", "too", "most") or context.before() in ("is", "are")
    counted = kind_of(context.before()) is Kind.NUMBER or context.before() == "last"
    return ("ADJ",) if graded or (context.after() in _TINY and not counted) else _USUAL


_OWN_RULES: dict[str, Callable[[Context], Roles]] = {
    "live": _live,
    "close": _close,
    "content": _content,
    "use": _use,
    "used": _used,
    "wound": _wound,
    "lead": _lead,
    "minute": _minute,
    "invalid": _noun_if_alone,
    "contents": lambda _: ("NOUN",),
    "bass": lambda context: _USUAL if context.nearby & _FISHING else ("ADJ",),
    "overhead": lambda context: (
        _USUAL if context.follows_verb() and not context.later else ("NOUN",)
    ),
    "upset": lambda context: ("NOUN",) if context.before() in ("an", "major", "big") else _USUAL,
    **dict.fromkeys(("tear", "tears"), _tear),
    **dict.fromkeys(("bow", "bows"), _bow),
    **dict.fromkeys(("dove", "moped"), lambda context: _VERB if _is_past_verb(context) else _USUAL),
    **dict.fromkeys(("read", "reread", "misread", "proofread"), _read),
    **dict.fromkeys(("learned", "unlearned", "inside", "nearby"), _adjective_before_noun),
    **dict.fromkeys(("overall", "underground", "uphill"), _adverb_unless_before_noun),
    # The other reading is rare, or is listed wrongly.
    **dict.fromkeys(
        words("closer covert arithmetic arsenic cleanly lunged pasty uptown upsetting jagged"),
        lambda _: _USUAL,
    ),
}
