"""Deprecated: whether a word is a verb where it stands, by rules about the words around it.

Onset itself now uses learned models. This stays for programs that import it.
"""

from collections.abc import Sequence
from itertools import pairwise

from engines.kokoro.phonemes.word_classes import words
from onset_compat.word_kinds import Kind, kind_of

_REACH = 10
"""Words further away say little, and a bound keeps the work linear."""

# Above zero speaks for a verb.
_BEFORE = (
    {Kind.DETERMINER: -9, Kind.PREPOSITION: -7, Kind.BE: -7, Kind.DEGREE: -4, Kind.HAVE: -4}
    | {Kind.ADJECTIVE: -5, Kind.VERB: -4, Kind.NUMBER: -4, Kind.GERUND: -2}
    | {Kind.SUBORDINATOR: -2, Kind.SUBJECT: 9, Kind.RELATIVE: 4}
)
_AFTER = (
    {Kind.DETERMINER: 4, Kind.OBJECT: 5, Kind.POINTER: 3, Kind.PERSON: 2, Kind.NUMBER: 1}
    | {Kind.BE: -4, Kind.HAVE: -3, Kind.MODAL: -3, Kind.VERB: -2}
    | {Kind.ADJECTIVE: 1}
)
_AFTER_WORD = {"of": -4, "that": 0, "every": 1, "each": 1, "please": 0, "up": 1, "down": 1}
_FINITE = frozenset({Kind.BE, Kind.HAVE, Kind.MODAL, Kind.VERB})
_CLAUSE_STARTS = frozenset({Kind.EDGE, Kind.SUBORDINATOR, Kind.RELATIVE, Kind.CONJUNCTION})
_TAKE_BARE_VERB = words("let lets help helps helped make makes made")
_BEFORE_PREPOSITION_TO = words(
    "according due prior subject close next thanks access listen listening welcome contrary "
    "addition related exposed exposure lead leads led back from switch switched attention"
)
_QUANTITIES = words("lot most some many all both few two three half none number majority percent")
_PLURAL_POINTERS = words("these those both all some")


class Context:
    """A word among its neighbours, which are in lower case with "" for punctuation."""

    def __init__(self, sentence: Sequence[str], index: int) -> None:
        self.word = sentence[index]
        earlier, later = (
            sentence[max(0, index - _REACH) : index],
            sentence[index + 1 : index + 1 + _REACH],
        )
        self.nearby = frozenset(word.removesuffix("'s") for word in (*earlier, *later))
        self.previous = earlier[-1] if earlier else ""
        self.earlier = [w for w in _phrase(earlier[::-1]) if kind_of(w) is not Kind.ADVERB]
        """Back to the start of the phrase, nearest first, without adverbs."""
        self.later = _phrase(later)
        self.follows_adverb = self.previous not in (self.before(), "today", "now", "here")

    def before(self, distance: int = 1) -> str:
        return self.earlier[distance - 1] if distance <= len(self.earlier) else ""

    def after(self, distance: int = 1) -> str:
        return self.later[distance - 1] if distance <= len(self.later) else ""

    def clause(self) -> list[str]:
        """The words of its clause that come before it, nearest first."""
        ends = (
            i for i, w in enumerate(self.earlier) if kind_of(w) in _CLAUSE_STARTS or w == "that"
        )
        return self.earlier[: next(ends, None)]

    def opens_with_subordinator(self) -> bool:
        """Such a clause must have a verb: "if time permits"."""
        return kind_of(self.before(len(self.clause()) + 1)) is Kind.SUBORDINATOR

    def follows_verb(self) -> bool:
        return any(kind_of(word) in _FINITE for word in self.clause())

    def precedes_verb(self) -> bool:
        for word in self.later:
            if (kind := kind_of(word)) in _FINITE:
                return word != "please"
            if kind in _CLAUSE_STARTS or kind in (Kind.TO, Kind.SUBJECT) or word in ("that", "you"):
                break
        return False

    def awaits_verb(self) -> bool:
        """After the subject of "does the shop close" or "let the wound close"."""
        clause = self.clause()
        for position, word in enumerate(clause):
            if word in _TAKE_BARE_VERB:
                return position > 0 and not (word.startswith("ma") and position > 1)
            if kind_of(word) in _FINITE:
                is_question = kind_of(word) is Kind.MODAL and word not in ("please", "let's")
                opens = position == len(clause) - 1 or clause[-1] in ("time", "long", "much")
                subject = [kind_of(one) for one in clause[:position]]
                has_subject = Kind.SUBJECT in subject[1:] or Kind.PERSON in subject[1:]
                return is_question and opens and not has_subject
        return False


def verb_evidence(context: Context) -> int:
    """Above zero for a verb, below for a noun or an adjective."""
    following = context.after()
    evidence = _AFTER_WORD.get(following, _AFTER.get(kind_of(following), 0))
    if following.endswith("ly") and kind_of(following) is Kind.ADVERB:
        evidence += 1
    if following.endswith(("self", "selves")):
        evidence = 2
    return evidence + context.follows_adverb + _from_before(context)


def _from_before(context: Context) -> int:
    previous = context.before()
    kind, has_s = kind_of(previous), kind_of(context.word) is Kind.PLURAL
    match kind:
        case Kind.EDGE:
            return -4 if has_s else -2 if context.precedes_verb() or not context.later else 1
        case Kind.MODAL:
            return -6 if has_s else 9
        case Kind.TO:
            return -8 if has_s else -1 if context.before(2) in _BEFORE_PREPOSITION_TO else 4
        case Kind.CONJUNCTION:
            return _from_parallel(context, has_s)
        case Kind.POINTER:
            return _from_pointer(context, has_s)
        case Kind.PERSON | Kind.OBJECT | Kind.NOUN | Kind.PLURAL:
            return _from_subject(context, has_s)
    return _BEFORE.get(kind, 0)


def _from_parallel(context: Context, has_s: bool) -> int:
    """After "and", a word tends to be what its partner is."""
    partner, before_partner = kind_of(context.before(2)), kind_of(context.before(3))
    if before_partner in (Kind.MODAL, Kind.TO, Kind.SUBJECT):
        return 3
    # The partner has an object: "we import tea and export wine".
    if kind_of(context.before(4)) in (Kind.MODAL, Kind.SUBJECT) and context.later and not has_s:
        return 2
    if partner is Kind.ADJECTIVE or before_partner is Kind.BE:
        return -2
    return -1 if has_s or before_partner is Kind.PREPOSITION else 0


def _from_pointer(context: Context, has_s: bool) -> int:
    """Since "this record" and "these records" agree, "this records" has a verb."""
    pointer, earlier = context.before(), kind_of(context.before(2))
    if pointer == "her":
        return 3 if context.before(2) in _TAKE_BARE_VERB and not has_s else -5
    if pointer == "that" and not has_s:
        return 3 if earlier is Kind.PLURAL else -3
    if pointer in ("all", "both", "each") and earlier in (Kind.SUBJECT, Kind.PERSON, Kind.MODAL):
        return 5
    if pointer in ("any", "some", "all"):
        return -4
    return 3 if has_s != (pointer in _PLURAL_POINTERS) else -6


def _from_subject(context: Context, has_s: bool) -> int:
    """After a noun or a pronoun, which is the subject if it agrees and has no verb yet."""
    previous, kind = context.before(), kind_of(context.before())
    further = kind_of(context.before(2))
    if context.awaits_verb() and not has_s:
        return 3 if kind is Kind.NOUN else 5
    if kind is Kind.OBJECT:
        return -3
    if kind is Kind.PERSON:
        agrees = (previous == "you") != has_s
        return -3 if not agrees else 2 if has_s and further is Kind.TO else 6
    # In "she sells produce" and "farmers grow produce", the word before is the verb.
    if (
        further in (Kind.SUBJECT, Kind.PERSON, Kind.RELATIVE, Kind.PLURAL)
        and not context.follows_adverb
    ):
        return -4
    if context.follows_verb() or context.precedes_verb():
        return -1 if (kind is Kind.PLURAL) != has_s else -3
    if context.follows_adverb:
        return 3
    if context.before(2) in ("a", "an") and not has_s:
        return -3
    if _has_plural_subject(context) == has_s:
        return -3
    if not has_s:
        return 3 if kind is Kind.PLURAL else 2
    return 2 if context.later or context.opens_with_subordinator() else -1


def _has_plural_subject(context: Context) -> bool:
    clause = context.clause()
    if context.before(len(clause) + 1) == "and" and len(context.earlier) <= len(clause) + 3:
        return kind_of(context.before(len(clause) + 2)) in (Kind.NOUN, Kind.PLURAL)
    # The head of "the people in this town" is before the preposition.
    heads = [head for word, head in pairwise(clause) if kind_of(word) is Kind.PREPOSITION]
    head = heads[-1] if heads and heads[-1] not in _QUANTITIES else context.before()
    return kind_of(head) is Kind.PLURAL or context.before(2) in ("these", "those", "many")


def _phrase(sequence: Sequence[str]) -> list[str]:
    listed = list(sequence)
    return listed[: listed.index("")] if "" in listed else listed
