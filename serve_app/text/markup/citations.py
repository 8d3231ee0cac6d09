"""Removes the marks with which a model cites its sources."""

import regex

from serve_app.text.markup.markdown import TARGET
from serve_app.text.markup.tokens import NOT_A_LINK, Match, State, Token, remove
from serve_app.text.parsed import Pronunciation

_NUMBERS = r"[1-9][0-9]{0,2}+(?:(?:[,，、;] ?|[-–])[1-9][0-9]{0,2}+){0,11}+"
_PAGES = r", pp?\. ?[0-9–-]{1,9}"
_SOURCE = "doc(?:ument)?|sources?|src|ref(?:erence)?|cit(?:e|ation)|web|chunk|context|来源|引用"
_LABELLED = (
    rf"(?:{_SOURCE}|oaicite|attached_file)[ _:#-]{{0,2}}[0-9][\w ,:;#.-]{{0,60}}+"
    r"|(?:sources?|cite|citation|来源)[:：][^\[\]\n]{1,200}+"
    r"|cite_(?:start|end)|citation needed"
)
_REFERENCE_NAME = ":contentReference"
_SITE = r"\[(?:[\w-]{1,63}+\.){1,4}[a-z]{2,12}+\]"
_LINK = rf"\[[^\[\]\n]{{1,60}}+\](?=\(http){TARGET}"

_CODE_WORDS = "value|index|element|array|variable|loop|print|return|access|assign|swap|set|read"
_BEFORE_NAME = "in|of|at|to|from|and|with|so|then|if|but"
_VARIABLES = (
    "data|results?|values?|scores|names|numbers|users|rows|lines|words|keys|fruits|tokens|fields"
    "|match|response|output|stack|queue"
)
_IS_INDEX = regex.compile(
    # An index follows a name that is too short for a word, or is spelled or often used like code.
    r"(?<=(?<![\w'’])(?!(?:it|is|us|so|to|up|on|in|be|do|go|me|of|no|[A-Z]{2})\[)[A-Za-z]{1,2}"
    r"|_\w{1,30}|\b[a-z]{2,20}[A-Z][a-z]{1,20}|[a-z]\.[a-z]{3,20}(?<!\.com|\.org|\.gov)"
    r"|\b(?:arr|array|list|lst|args|argv|nums|vec|row|col|grid|matrix|items|buf|str|dict|parts)"
    # A name that is also a word counts only with no article, in a sentence about code.
    rf"|(?:^|[.!?] |(?i:\b(?:{_CODE_WORDS})s?\b)(?:[^.!?\n]{{0,40}} (?:{_BEFORE_NAME}))? )"
    rf"(?:{_VARIABLES})"
    r"|\[|[\w\]]\[[^\[\]]{1,20}\])"
)
_IS_CHOICE = regex.compile(
    r"(?i)(?<=(?:\b(?:press|dial|option|choose|select|enter|type|reply|step|see|or)|[=:：按]) ?"
    r"|(?:[:：]|\bpress) \[1\] [^\n.]{1,120})"
)
"""Matches before a bracketed number that is a key to press or an item of a menu."""
_IS_LIST = regex.compile(
    r"(?i)(?<=(?:\b(?:interval(?:l?o|le)?|range|list[ae]?|array|vector|shape|set|domain|is|are|was"
    r"|be|becomes|equals|returns?|prints?|gives?|gets?|input|output|sort(?:ed)?|and|in|on|of|to"
    r"|from|with|over|as|like|the)|区间|范围|数组|列表|[∈→为是在于]) ?)\[[0-9]+[,，] ?[0-9]"
)
"""Matches at a list or an interval that the sentence would be incomplete without."""


def _is_citation(state: State, match: Match) -> bool:
    start, text = match.start(), match.string
    if start == state.removed_until:
        return True
    # At the start of a line, a bracketed number labels a list item.
    patterns = (_IS_INDEX, _IS_CHOICE, _IS_LIST)
    return start != state.line_start and not any(one.match(text, start) for one in patterns)


def _follows_citation(state: State, match: Match) -> bool:
    return match.start() == state.removed_until


def _content_reference(state: State, match: Match) -> None:
    """Also silences ":contentReference" if it was copied. Waiting at every colon would be slow."""
    if state.parsed.tail(len(_REFERENCE_NAME)) == _REFERENCE_NAME:
        state.parsed.fix(Pronunciation(""), *match.span(), covers=len(_REFERENCE_NAME))
    remove(state, match)


def _entity(state: State, match: Match) -> None:
    state.parsed.copy(match.string, *match.span("name"))


TOKENS = (
    Token(r"【\[", r"[【\[][0-9:]{1,12}+†[^【】\[\]\n]{0,200}+[】\]]", remove, is_closed=True),
    Token("【", rf"【(?:{_NUMBERS}|{_LABELLED})】", remove, accepts=_is_citation, is_closed=True),
    Token(r"\[", r"\[oaicite:[0-9]{1,3}\]\{index=[0-9]{1,3}\}", _content_reference, is_closed=True),
    Token(":", rf"{_REFERENCE_NAME}(?=\[oaicite)", remove, after="[.!?。}] ?"),
    Token(r"\[", rf"(?P<taken>\[(?:{_LABELLED})\]){NOT_A_LINK}", remove),
    Token(
        r"\[",
        rf"(?P<taken>\[(?:{_NUMBERS}(?:{_PAGES})?|\[[0-9]{{1,3}}\]|\^[0-9]{{1,3}}\^)\]){NOT_A_LINK}",
        remove,
        accepts=_is_citation,
    ),
    # What stands between two citations, as in "[1], [2]" and "[1]-[3]".
    Token(
        r",，、\-–", r". ?(?=\[[0-9]{1,3}\])", remove, after=r"[0-9]\]", accepts=_follows_citation
    ),
    # ChatGPT encloses its citations, and names that it links, in private-use characters.
    Token(
        r"\ue200",
        r'\ue200entity\ue202\["\w{1,30}", ?"(?P<name>[^"]{1,200}+)"[^\ue201]{0,400}+\ue201',
        _entity,
    ),
    Token(r"\ue200", r"\ue200[^\ue200\ue201\n]{0,1000}+\ue201", remove, is_closed=True),
    Token(r"\ue200-\ue206", r"[\ue200-\ue206]", remove),
)
LINKS = (
    Token(
        r"\[",
        rf"\[(?:\^?[0-9]{{1,3}}\^?|\[[0-9]{{1,3}}\]|{_LABELLED})\]{TARGET}",
        remove,
        is_closed=True,
    ),
    # Round brackets that hold nothing but links.
    Token(
        "(（", rf"[(（](?:sources?: )?{_LINK}(?:[,;] ?{_LINK}){{0,7}}[)）]", remove, is_closed=True
    ),
    # A site's name after the full stop of the sentence that it supports.
    Token(r"\[", rf"(?<=[.。] ?)(?P<taken>{_SITE}{TARGET})(?:[\r\n]|\Z)", remove),
)
