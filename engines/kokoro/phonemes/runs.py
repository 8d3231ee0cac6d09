"""Joins a segment's spans into runs, so that the borders of spans do not change what is said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from engines.contract import Span
from engines.kokoro.phonemes.typography import HAN, simplify


@dataclass(frozen=True)
class Run:
    """Neighbouring spans of one language, or one span whose phonemes are given."""

    span: Span
    offset: int
    """The run's offset in the segment's spoken text."""
    dictated: dict[int, str]
    """The pinyin that the user gave for characters, by their offsets in `span.spoken`."""

    @property
    def language(self) -> str:
        return self.span.language.partition("-")[0]

    def for_chinese_reader(self) -> tuple[str, dict[int, str], dict[int, int]]:
        """Return the simplified text, and maps from its indexes to given pinyin and run offsets."""
        text = simplify(self.span.spoken)
        written = [i for i, c in enumerate(self.span.spoken) for _ in HAN.findall(simplify(c))]
        offsets = dict(zip((han.start() for han in HAN.finditer(text)), written, strict=False))
        fixed = {i: self.dictated[at] for i, at in offsets.items() if at in self.dictated}
        return text, fixed, offsets


def runs_of(spans: Sequence[Span]) -> Iterator[Run]:
    offset = 0
    for (_, is_text), group in groupby(spans, lambda span: (span.language, _is_text(span))):
        members = list(group)
        for span, dictated in [_joined(members)] if is_text else ((s, {}) for s in members):
            yield Run(span, offset, dictated)
            offset += len(span.spoken)


def _is_text(span: Span) -> bool:
    """Whether a span joins its neighbours. Fully dictated Chinese does too, for tone sandhi."""
    if span.pinyin and span.language.startswith("zh"):
        return len(HAN.findall(span.spoken)) == len(span.spoken) == len(span.pinyin.split())
    return span.phonemes is None


def _joined(spans: Sequence[Span]) -> tuple[Span, dict[int, str]]:
    spoken, dictated = "", dict[int, str]()
    for span in spans:
        dictated.update(enumerate((span.pinyin or "").split(), len(spoken)))
        spoken += span.spoken
    return Span(spoken, spans[0].language, spans[0].start, spans[-1].end), dictated
