"""Removes what a chat model writes besides its answer: reasoning, tool calls, special tokens."""

from collections.abc import Callable

import regex

from serve_app.text.markup.html import tag
from serve_app.text.markup.tokens import Match, State, Token, drop, keep, remove

MAX_JSON_DEPTH = 64
_BLOCKS = (
    "(?:[a-z]{1,8}:)?(?:think(?:ing)?|thoughts?|reasoning|reflection|scratch_?pad"
    "|(?:inner|internal)_(?:monologue|thoughts?)|chain_of_thought"
    "|(?:tool|function)[_-]?(?:call|use|code|response|result|output)s?)|grok:render"
)
_WRAPPERS = "(?:final_)?answer|response|output|result|solution|final|reply"
_BAR = "[|｜]"
_NAME = r"[\w▁/.:-]{1,40}+"
_SECTION = r"thought|thinking|think|reasoning|action|tool[_▁](?:call|output|result)s?(?:_section)?"
_ROLE = "assistant|user|system|model|developer|human"
_TURN_START = r"<\|(?:im_start|start|start_header_id|header_start|start_of_role)\|>|<start_of_turn>"
_TURN_END = r"<\|(?:end|call|return|im_end|eot_id|eom_id|eot)\|>|<end_of_turn>"


def _hiding(closer: str) -> Callable[[State, Match], None]:
    """Returns an action that hides text up to `closer`, whose `{name}` is the opener's name."""

    def apply(state: State, match: Match) -> None:
        name = regex.escape(match.groupdict().get("name") or "")
        state.hidden_until = regex.compile(closer.format(name=name.lower()), regex.IGNORECASE)
        if state.parsed.tail() not in " \n":
            state.parsed.put(" ", *match.span())

    return apply


def _block(state: State, match: Match) -> None:
    if match["closing"] or match["empty"]:
        remove(state, match)
    else:
        # Models sometimes open with <thinking> and close with </think>.
        name = regex.escape(match["name"].lower().removesuffix("ing"))
        _hiding(rf"</{name}(?:ing)? ?>")(state, match)


def _open_json(state: State, match: Match) -> None:
    state.mode, state.open_brackets = _JSON, [match["bracket"]]


def _json_mark(state: State, match: Match) -> None:
    mark, brackets = match[0], state.open_brackets
    if brackets[-1] == '"':
        if mark == '"':
            brackets.pop()
    elif mark in "]}":
        brackets.pop()
    elif len(brackets) < MAX_JSON_DEPTH:
        brackets.append(mark)
    if not brackets:
        state.mode, state.removed_until = (), match.end()


_JSON = (
    Token("", r'["\[\]{}]', _json_mark, is_closed=True),
    Token("", r'(?s)\\.|[^"\[\]{}\\]{1,1000}', drop, is_closed=True),
    Token("", r"\\", drop),
)


def is_in_json(state: State) -> bool:
    return state.mode is _JSON


REASONING = (
    # A sentence about such a tag must not hide the rest of the text.
    Token("<", rf"(?<=\b(?:the|an?|its|in|inside|uses?|with|between) )<(?:{_BLOCKS})>(?= )", keep),
    Token("<", tag(_BLOCKS), _block, is_closed=True),
    Token("<", rf"</?(?:{_WRAPPERS})>", remove, is_closed=True),
    Token("<", r"<(?P<name>function|invoke)(?:=| name=)[^<>\n]{1,80}+>", _hiding("</{name}>")),
    Token(r"\[", r"\[(?P<name>(?-i:THINK|TOOL_RESULTS))\]", _hiding(r"\[/{name}\]")),
    Token(r"\[", r"\[TOOL_REQUEST\]", _hiding(r"\[END_TOOL_REQUEST\]")),
    Token(
        r"\[",
        r"\[TOOL_CALLS\] ?(?:[\w.-]{1,80}+(?:\[ARGS\])?(?=\{))?(?P<bracket>[\[{])",
        _open_json,
    ),
    Token("<", r"<\|tool_calls?\|> ?(?P<bracket>[\[{])", _open_json),
    Token("◁", "◁think▷", _hiding("◁/think▷")),
    Token(r"◁\[", r"◁/think▷|\[/(?:THINK|TOOL_CALLS|TOOL_RESULTS)\]", remove),
    # Pairs of special tokens, such as <|begin_of_thought|> and <｜tool▁calls▁begin｜>.
    Token(
        "<",
        rf"<{_BAR}(?:(?:begin_of|start)_(?P<name>{_SECTION})"
        rf"|(?P<name>{_SECTION})[_▁](?:begin|start)){_BAR}>",
        _hiding(rf"<{_BAR}(?:end(?:_of)?_{{name}}|{{name}}[_▁]end){_BAR}>"),
    ),
    Token(
        "<", r"<\|(?P<name>tool_call|tool_response|channel(?=>thought))>", _hiding(r"<{name}\|>")
    ),
    # The non-final channels of OpenAI's Harmony format, and turns addressed to or from a tool.
    Token(
        "<",
        r"<\|channel\|>(?:analysis|commentary to=)|<\|python_tag\|>"
        rf"|(?:{_TURN_START})(?:tool|ipython|functions\.|browser\.|assistant to=)",
        _hiding(rf"{_TURN_END}|<\|channel\|>final<\|message\|>"),
    ),
)
FENCED_REASONING = (Token("`", rf"```(?:{_BLOCKS})\r?\n", _hiding("```")),)
HTML_REASONING = (
    Token(
        "<",
        r"<details [^<>]{0,200}?\btype=[\"']?(?:reasoning|thinking|tool_calls|code_interpreter)",
        _hiding("</details>"),
    ),
)
SPECIAL_TOKENS = (
    Token("<", rf"(?:{_TURN_START}|<\|turn>)(?:{_ROLE})(?=[\s<])", remove),
    Token("<", r"<\|channel\|>(?:final|commentary|analysis)", remove),
    Token("<", rf"<{_BAR}{_NAME}{_BAR}>|<turn\|>", remove, is_closed=True),
    Token(
        "<",
        r"<(?:(?:start|end)_of_turn|bos|eos|pad|unk|/?s(?=> ?\[INST)|</?SYS>)>",
        remove,
        is_closed=True,
    ),
    Token(r"\[", r"(?-i:\[(?:/?INST|/?SYSTEM_PROMPT|EOS|BOS|PAD|CLS|SEP)\])", remove),
)
