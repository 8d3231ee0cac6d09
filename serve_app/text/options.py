"""Which kinds of work are done on a text before it is spoken."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class TextOptions:
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    markdown: bool = True
    html: bool = True
    emoji: bool = True
    controls: bool = True
    """SSML, `[pause:1s]` and `[word](/ipa/)` are obeyed."""
    normalize: bool = True
    """Numbers, symbols and abbreviations become words."""
    foreign_words: bool = True
    """Words in another script are said, or skipped and reported. Off, the text is refused."""
    reasoning: bool = True
    """Reasoning blocks, tool calls and their results are not spoken."""
    special_tokens: bool = True
    """A chat template's tokens, such as `<|im_end|>`, and its role headers are not spoken."""
    citations: bool = True
    """Marks such as `[1]` and `【4:0†source】` are not spoken."""
    stage_directions: bool = True
    """Actions such as `*sighs*` and `[laughs]` are not spoken."""
    latex: bool = True
    """Formulas are read in words."""
    code: bool = True
    """Code is read as a programmer says it. Off, it is read like any other text."""
    code_blocks: bool = True
    """Fenced code blocks are spoken. Off, they are skipped."""
    strikethrough: bool = True
    """Struck-out text is not spoken."""
    symbols: bool = True
    """Ticks, crosses, stars and hearts are read where they stand for words."""
    hyphenation: bool = True
    """A word that is broken across the end of a line is joined."""


ALL_ON = TextOptions()


class TagVoice(NamedTuple):
    """What the name in a `[voice:NAME]` tag stands for."""

    name: str
    voice: str
    rate: float = 1.0


@dataclass(frozen=True)
class DialectOptions(TextOptions):
    """Adds the options that are off unless a dialect turns them on. `text_options` has none."""

    voice_tags: bool = False
    """`[voice:NAME]` and `[rate:1.2]` are obeyed."""
    tag_voices: tuple[TagVoice, ...] = ()
    """A voice tag with any other name is ordinary text."""
    verbatim_urls: bool = False
    """Each `verbatim` option exempts one kind of text from normalisation."""
    verbatim_emails: bool = False
    verbatim_phone_numbers: bool = False
    verbatim_plurals: bool = False
    verbatim_symbols: bool = False
    phonemes: bool = False
    """The whole text is phonemes, in the engine's own alphabet."""
