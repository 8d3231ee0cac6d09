"""Who says each cue of one request's text, how fast, and in what words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from engines.contract import Segment, Span
from serve_app.settings import Limits
from serve_app.speech.catalogue import Catalogue, Speaker
from serve_app.speech.errors import InvalidRequestError, NothingToSayError, TooLargeError, quoted
from serve_app.speech.request import MAX_SPEED, MIN_SPEED, SpeechRequest
from serve_app.speech.script import Script
from serve_app.text.cues import Cue
from serve_app.text.draft import Fixed, Style
from serve_app.text.languages import unreadable
from serve_app.text.lexicon import Lexicon
from serve_app.text.normalise import to_spans
from serve_app.text.splitting import has_words

MAX_INSTRUCTIONS_CHARS = 4096
_UNDECIDED_CHARS = 200
"""Until this much of a growing text is out, a voice that follows its language may yet change."""


@dataclass(frozen=True)
class Direction:
    speaker: Speaker
    segment: Segment
    spans: tuple[Span, ...]
    """The segment's, with their positions in the plain text."""
    speed: float = 1.0
    """As it is heard. The segment's is 1 if its engine has no other."""

    @property
    def stretch(self) -> float:
        return self.speed / self.segment.speed


class Director:
    may_fall_back = True

    def __init__(self, request: SpeechRequest, catalogue: Catalogue, limits: Limits) -> None:
        """Raises whatever can be known to be wrong without a model."""
        self.request, self._catalogue = request, catalogue
        self.script = request.script or Script.of(request.text, limits, request.text_options)
        self._draft = self.script.draft
        self._lexicons = Lexicon(request.lexicon), catalogue.lexicon
        self._cast = cache(self._speaker)
        self._detected = (
            catalogue.detect(request.text)
            if request.script
            else self._detect(0, len(self._draft.plain))
        )
        speakers = [self._cast(Style(), self._detected)] if request.script else self._whole_cast()
        self.speakers = tuple(dict.fromkeys(speakers))
        """In order of appearance. Of a growing text, only the likely first."""
        if not self.speakers:
            raise NothingToSayError
        for speaker in self.speakers:
            self._check_abilities(speaker)

    def direct(self, cue: Cue) -> Direction:
        speaker = self._cast(cue.style, self._detected)
        if self.request.script:
            if self._foreign(cue.start, cue.end, speaker.language):
                self._detected = self._detect(cue.start, cue.end) or self._detected
            elif cue.start < _UNDECIDED_CHARS:
                self._detected = self._detect(0, cue.end)
            speaker = self._checked(self._cast(cue.style, self._detected), cue.start, cue.end)
            self._check_abilities(speaker)
        return self.direct_as(speaker, cue)

    def fallback_for(self, speaker: Speaker) -> Speaker | None:
        return self._catalogue.fallback_for(speaker) if self.may_fall_back else None

    def direct_as(self, speaker: Speaker, cue: Cue) -> Direction:
        draft, request, able = self._draft, self.request, speaker.shard.capabilities
        fixed = self._fixed(cue.start, cue.end, speaker.language)
        normalise = request.text_options.normalize
        spans = to_spans(
            draft.plain, cue.start, cue.end, speaker.language, fixed, normalise=normalise
        )
        places = (draft.written(span.start, span.end) for span in spans)
        written = (replace(s, start=a, end=b) for s, (a, b) in zip(spans, places, strict=True))
        speed = min(max(request.speed * cue.style.rate, MIN_SPEED), MAX_SPEED)
        segment = Segment(
            tuple(written),
            speaker.blend,
            speed if able.speed else 1.0,
            timings=request.timings and able.timings,
            delivery=request.delivery.taken_by(able),
        )
        return Direction(speaker, segment, spans, speed)

    def _check_abilities(self, speaker: Speaker) -> None:
        request, able = self.request, speaker.shard.capabilities
        speaker.check_phonemes((entry.phonemes for entry in request.lexicon), "lexicon")
        if request.timings and not able.timings:
            message = f"The voice {speaker.name} gives no word timings. Ask without them."
            raise InvalidRequestError(message, "voice")
        if len(request.delivery.taken_by(able).instructions or "") > MAX_INSTRUCTIONS_CHARS:
            message = f"The instructions are over {MAX_INSTRUCTIONS_CHARS:,} characters."
            raise TooLargeError(message, "instructions")

    def _detect(self, start: int, end: int) -> str | None:
        """Passages that name their own voice or language have a say only if there is no other."""
        plain, passages = self._draft.plain, self._draft.passages(start, end)
        rest = "".join(
            plain[a:b] for style, a, b in passages if not style.voice and not style.language
        )
        return self._catalogue.detect(rest if has_words(rest) else plain[start:end])

    def _whole_cast(self) -> Iterator[Speaker]:
        plain = self._draft.plain
        for style, start, end in self._draft.passages(0, len(plain)):
            if has_words(plain[start:end]):
                yield self._checked(self._cast(style, self._detected), start, end)

    def _speaker(self, style: Style, detected: str | None) -> Speaker:
        choose, request = self._catalogue.speaker, self.request
        if style.voice:
            return choose(style.voice, None, detected, style.language or request.language)
        return choose(request.voice, request.language, detected, style.language, or_alike=True)

    def _checked(self, speaker: Speaker, start: int, end: int) -> Speaker:
        if foreign := self._foreign(start, end, speaker.language):
            message = f"The voice {speaker.blend[0][0]} speaks {speaker.language}, "
            raise InvalidRequestError(f"{message}and cannot read {quoted(foreign)}.", "text")
        fixed = self._draft.fixed_within(start, end)
        speaker.check_phonemes((one.pronunciation.phonemes for one in fixed), "text")
        return speaker

    def _foreign(self, start: int, end: int, language: str) -> str | None:
        """A word in another script is fine if it has been given a pronunciation."""
        plain = self._draft.plain
        if unreadable(plain[start:end], language):
            fixed = self._fixed(start, end, language)
            said = [plain[left:right] for left, right in _between(fixed, start, end)]
        else:
            fixed, said = self._draft.fixed_within(start, end), []
        said += (one.pronunciation.text for one in fixed if not one.pronunciation.phonemes)
        return unreadable(" ".join(said), language)

    def _fixed(self, start: int, end: int, language: str) -> list[Fixed]:
        """The markup's, then the request's lexicon in what is left, then the deployment's."""
        fixed = self._draft.fixed_within(start, end)
        for lexicon in self._lexicons:
            for left, right in _between(fixed, start, end):
                fixed += lexicon.find(self._draft.plain, left, right, language)
            fixed.sort(key=lambda one: one.start)
        return fixed


def _between(fixed: Sequence[Fixed], start: int, end: int) -> list[tuple[int, int]]:
    edges = [start, *(edge for one in fixed for edge in (one.start, one.end)), end]
    return list(zip(edges[::2], edges[1::2], strict=True))
