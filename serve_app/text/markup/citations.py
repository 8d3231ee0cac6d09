"""The marks with which a model points at its sources."""

import regex

from serve_app.text.markup.markdown import TARGET
from serve_app.text.markup.tokens import NOT_A_LINK, Match, State, Token, remove

_NUMBERS = r"[1-9][0-9]{0,2}+(?:(?:[,，、;] ?|[-–])[1-9][0-9]{0,2}+){0,11}+"
_SOURCE = "doc(?:ument)?|sources?|src|ref(?:erence)?|cit(?:e|ation)|web|chunk|context|来源|引用"
_LABELLED = (
    rf"(?:{_SOURCE}|oaicite|attached_file)[ _:#-]{{0,2}}[0-9][\w ,:;#.-]{{0,60}}+"
    r"|(?:sources?|cite|citation|来源)[:：][^\[\]\n]{1,200}+"
    r"|cite_(?:start|end)|citation needed"
)
_SITE = r"\[(?:[\w-]{1,63}+\.){1,4}[a-z]{2,12}+\]"
_LINK = rf"\[[^\[\]\n]{{1,60}}+\](?=\(http){TARGET}"

_IS_CONTENT = regex.compile(
    # An index, after a name that is too short for a word, has a programmer's spelling, or is usual.
    r"(?<=(?<![\w'’])(?!(?:it|is|us|so|to|up|on|in|be|do|go|me|of|no|[A-Z]{2})\[)[A-Za-z]{1,2}"
    r"|_\w{1,30}|\b[a-z]{1,20}[A-Z][a-z]{1,20}|[a-z]\.[a-z]{3,20}(?<!\.com|\.org|\.gov)"
    r"|\b(?:arr|array|list|lst|args|argv|nums|vec|row|col|grid|matrix|items|buf|str|dict|parts))"
    # A list, an interval or a key, which the sentence would be incomplete without.
    r"|(?<=(?:\b(?i:interval|range|list|array|vector|shape|set|domain|is|are|was|be|becomes|equals"
    r"|returns?|prints?|gives?|gets?|input|output|press|dial|option|choose|select|enter|type|reply"
    r"|step|see|and|or|in|on|of|to|from|by|with|over|as|like|than|the|intervalo|intervalle"
    r"|intervallo|lista|liste)|[=∈→:：]|区间|范围|数组|列表|[为是按在于])[ ]?)"
)


def _is_citation(state: State, match: Match) -> bool:
    start, text = match.start(), match.string
    if start == state.removed_until:
        return True
    # At the start of a line it numbers an item, and after a bracket it is a further index.
    return not (
        start == state.line_start or text[start - 1] in "][" or _IS_CONTENT.match(text, start)
    )


def _entity(state: State, match: Match) -> None:
    state.draft.copy(match.string, *match.span("name"))


TOKENS = (
    Token(r"【\[", r"[【\[][0-9:]{1,12}+†[^【】\[\]\n]{0,200}+[】\]]", remove, is_closed=True),
    Token("【", rf"【(?:{_NUMBERS}|{_LABELLED})】", remove, accepts=_is_citation, is_closed=True),
    Token(r"\[", r"\[oaicite:[0-9]{1,3}\]\{index=[0-9]{1,3}\}", remove, is_closed=True),
    Token(":", r":contentReference(?=\[oaicite)", remove, after="[.!?。}] ?"),
    Token(r"\[", rf"(?P<taken>\[(?:{_LABELLED})\]){NOT_A_LINK}", remove),
    Token(
        r"\[",
        rf"(?P<taken>\[(?:{_NUMBERS}|\[[0-9]{{1,3}}\]|\^[0-9]{{1,3}}\^)\]){NOT_A_LINK}",
        remove,
        accepts=_is_citation,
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
    # Links that have round brackets to themselves.
    Token(
        "(（",
        rf"[(（](?:sources?: )?{_LINK}(?:[,;] ?{_LINK}){{0,7}}[)）]",
        remove,
        is_closed=True,
    ),
    # A site's name after the full stop of the sentence that it supports.
    Token(r"\[", rf"(?<=[.。] ?)(?P<taken>{_SITE}{TARGET})(?:[\r\n]|\Z)", remove),
)
