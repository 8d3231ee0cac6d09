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


ALL_ON = TextOptions()
