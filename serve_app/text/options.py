"""Which kinds of work are done on a text before it is spoken."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TextOptions:
    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    markdown: bool = True
    html: bool = True
    emoji: bool = True
    controls: bool = True
    """SSML, `[pause:1s]` and `[word](/ipa/)`."""
    normalize: bool = True
    """Numbers, symbols and abbreviations."""
    foreign_words: bool = True
    """Words in another script are said, or skipped and reported. Off, the text is refused."""


ALL_ON = TextOptions()
