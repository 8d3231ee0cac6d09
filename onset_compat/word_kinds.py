"""Word lists that Onset no longer uses, and a word's part of speech by lists and endings."""

from enum import Enum, auto

from engines.kokoro.phonemes.word_classes import words

AMBIGUOUS = words(
    "还给 请调 都会 得了 得的 地道 不了 了了 到了 长得 长长 着手 一行 三行 五行 同行 行行 "
    "为人 所为 中的 种地 转转 数数 了当 调出 中了 多重 倒了 一只 背着 有空 大都"
)
"""Chinese words with two readings, of which the dictionary has only one."""


class Kind(Enum):
    EDGE = auto()
    """The start or end of a phrase."""
    DETERMINER = auto()
    POINTER = auto()
    """A determiner that can also stand alone: "this", "some", "her"."""
    RELATIVE = auto()
    SUBJECT = auto()
    OBJECT = auto()
    PERSON = auto()
    """A pronoun that is subject or object."""
    MODAL = auto()
    BE = auto()
    HAVE = auto()
    TO = auto()
    PREPOSITION = auto()
    CONJUNCTION = auto()
    SUBORDINATOR = auto()
    DEGREE = auto()
    ADVERB = auto()
    NUMBER = auto()
    ADJECTIVE = auto()
    VERB = auto()
    GERUND = auto()
    PLURAL = auto()
    NOUN = auto()
    """Or anything else that is not listed."""


IRREGULAR_PAST = words(
    "ate became began bought broke brought built came caught chose drew drove fell felt found gave "
    "got grew heard held kept knew left lost made met paid ran rose said sang sat saw sent slept "
    "sold spent spoke stood taught thought threw told took went woke won wore wrote"
)
# Only those that are seldom nouns.
_VERBS = words(
    "accept add allow ask avoid become bring buy cause choose come contain create eat enjoy expect "
    "feel find get give go hear include keep know love make need offer pay prefer prevent provide "
    "receive reduce remain require save say see seem sell send show stay take tell think want write"
)
_LISTS = {
    Kind.DETERMINER: "a an the my your his its our their every no another whose such several many "
    "few much other",
    Kind.POINTER: "this that these those her each some any both all either",
    Kind.RELATIVE: "who which",
    Kind.SUBJECT: "i we they he she",
    Kind.OBJECT: "me him us them myself yourself himself herself itself ourselves themselves",
    Kind.PERSON: "you it everyone everybody someone somebody anyone nobody everything something "
    "anything nothing",
    Kind.MODAL: "can could will would shall should may might must cannot can't couldn't won't "
    "wouldn't shouldn't mustn't do does did don't doesn't didn't let's please kindly gonna re",
    Kind.BE: "am is are was were be been being isn't aren't wasn't weren't i'm it's that's he's "
    "she's there's here's what's who's where's",
    Kind.HAVE: "have has had having haven't hasn't hadn't",
    Kind.TO: "to",
    Kind.PREPOSITION: "of in on at by for with from about into onto over under through during "
    "without within between against among across per via despite near towards toward upon like "
    "than beyond around behind along",
    Kind.CONJUNCTION: "and or but nor",
    Kind.SUBORDINATOR: "if when while because although though unless until since before after as "
    "whether where why how what whenever once",
    Kind.DEGREE: "very too so quite more most less least pretty fairly rather extremely",
    Kind.ADVERB: "not never always often also just still already ever even then now soon sometimes "
    "seldom almost well today yesterday tomorrow tonight again here there together instead",
    Kind.NUMBER: "one two three four five six seven eight nine ten eleven twelve fifteen twenty "
    "thirty forty fifty sixty ninety hundred thousand million",
    Kind.ADJECTIVE: "new old good bad best better worst great big small large little long short "
    "high low full free first second third last next final main major minor own same whole real "
    "recent latest current early late daily weekly monthly yearly annual fresh strong cold warm "
    "hot heavy rough poor quick slow sharp huge nice fine public private personal official legal "
    "digital medical social local national partial total initial original additional special "
    "wrong right easy hard deep lovely friendly steady sudden prime key red white black green blue",
    Kind.PLURAL: "people children men women police staff",
    Kind.NOUN: "family supply assembly july italy thing morning evening building spring king "
    "christmas speed bed news series",
}
_KINDS = (
    dict.fromkeys(IRREGULAR_PAST | _VERBS | {verb + "s" for verb in _VERBS}, Kind.VERB)
    | {"goes": Kind.VERB}
    | {word: kind for kind, listed in _LISTS.items() for word in listed.split()}
)
_ENDINGS = (
    (("'ll", "'d"), Kind.MODAL),
    (("'re",), Kind.BE),
    (("'ve",), Kind.HAVE),
    (("'s", "s'"), Kind.DETERMINER),
    (("ly",), Kind.ADVERB),
    (("ed",), Kind.VERB),
    (("ing",), Kind.GERUND),
    (("ous", "ful", "less", "ical", "able", "ible", "ional"), Kind.ADJECTIVE),
    (("ss", "us", "is"), Kind.NOUN),
    (("s",), Kind.PLURAL),
)


def kind_of(word: str) -> Kind:
    """Of a word in lower case. No word at all is the edge of a phrase."""
    if not word:
        return Kind.EDGE
    if kind := _KINDS.get(word):
        return kind
    return next((kind for endings, kind in _ENDINGS if word.endswith(endings)), Kind.NOUN)
