"""Removes struck-out text. If its closing mark does not come soon, the text is spoken."""

from serve_app.text.markup.tokens import State, Token, remove

MAX_STRUCK_CHARS = 300
_INSIDE_TAG = rf"[^\n]{{0,{MAX_STRUCK_CHARS}}}?"
_ATTRIBUTES = r"(?: [^<>\n]{0,200}+)?"
_AFTER_TAG = r"(?:^|>)\s{0,20}"
_PHRASE = r"(?:[^<\n.!?。！？\[]|\.[0-9]){1,60}+"
# Tildes after a word or a particle are a friendly tone of voice: "Hi~~", "好的~~".
_NOT_A_TONE = r"(?<![a-z~啦哦呀呢吧嘛哟喔哈啊噢咯嗯好谢呐啰\p{Hiragana}ー]|好的|[好到]了)"


def _is_outside_ssml(state: State) -> bool:
    return not state.open_tags


MARKDOWN_TOKENS = (
    Token(
        "~",
        rf"{_NOT_A_TONE}~~(?![\s~])(?:[^~\r\n]|~[^~\r\n]){{1,{MAX_STRUCK_CHARS}}}+(?<!\s)~~",
        remove,
        is_closed=True,
    ),
)
HTML_TOKENS = (
    Token(
        "<",
        rf"<(?P<name>del|strike){_ATTRIBUTES}>{_INSIDE_TAG}</(?P=name)>",
        remove,
        is_closed=True,
    ),
    # <s> is also SSML's sentence and some models' first token. So at the start of the text or
    # after another tag, it strikes out only what is less than a sentence.
    Token(
        "<",
        rf"(?:(?<={_AFTER_TAG})<s>{_PHRASE}(?=</s>(?: ?[^\s<]|</[^p]))"
        rf"|(?<!{_AFTER_TAG})<s{_ATTRIBUTES}>{_INSIDE_TAG})</s>",
        remove,
        when=_is_outside_ssml,
        is_closed=True,
    ),
)
