"""Chooses each sentence's voice and pause, and turns the sentence into a segment."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

import regex

from engines.contract import MAX_INSTRUCTIONS_CHARS, Segment
from serve_app.audio.formats import MAX_SPEED, MIN_SPEED
from serve_app.settings import Limits
from serve_app.speech.catalogue import Catalogue, Speaker
from serve_app.speech.errors import (
    InvalidRequestError,
    NothingToSayError,
    SpeechError,
    TooLargeError,
    quoted,
)
from serve_app.speech.events import Skipped
from serve_app.speech.pronunciations import Pronunciations
from serve_app.speech.request import SpeechRequest
from serve_app.speech.text_stream import TextStream
from serve_app.text.boundaries import Boundary, spoken_length
from serve_app.text.detection import evidence_end
from serve_app.text.foreign_words import SKIPPED
from serve_app.text.languages import primary, unreadable
from serve_app.text.lexicon import Lexicon
from serve_app.text.normalise import to_spans
from serve_app.text.parsed import FixedReading, ParsedText, Style
from serve_app.text.segmentation import all_sentences, context_chars
from serve_app.text.sentence import Sentence
from serve_app.text.splitting import has_words

_UNDECIDED_CHARS = 200
"""Within this much of a streamed text, a voice that follows the language may still change."""
_SENTENCE = regex.compile(r"\p{Sentence_Terminal}|(?:\p{L}\P{L}{0,4}){8}")
_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Cf}]")
_PAUSE_S = {
    Boundary.WORD: 0.03,
    Boundary.CLAUSE: 0.2,
    Boundary.SENTENCE: 0.4,
    Boundary.PARAGRAPH: 0.7,
}
"""Any silence that the engine itself ends on counts towards these."""
FINAL_PAUSE_S = 0.2
"""Voice agents ask for a sentence at a time, and play the answers end to end."""
_LETTER_S = 0.075
"""A little slower than most voices, so that estimates err on the long side."""


class SegmentPlanner:
    may_fall_back = True

    def __init__(
        self,
        request: SpeechRequest,
        catalogue: Catalogue,
        limits: Limits,
        expected_language: str | None = None,
    ) -> None:
        """Raises any error in the request that can be found without a model.

        `expected_language` is that of the conversation so far.
        """
        self.request, self._catalogue = request, catalogue
        self._expected = expected_language and primary(expected_language)
        self.text_stream = request.text_stream or TextStream.of(
            request.text, limits, request.text_options
        )
        self._parsed, plain = self.text_stream.parsed, self.text_stream.parsed.plain
        lexicons = Lexicon(request.lexicon), catalogue.lexicon
        self._pronunciations = Pronunciations(self._parsed, lexicons)
        self._speaker_for = cache(self._speaker)
        self.is_silent = not request.text_stream and not has_words(plain)
        """Whether the text is only punctuation, emoji or markup."""
        if self.is_silent and not _VISIBLE.search(request.text):
            raise NothingToSayError

        opening_end = (
            plain.find(request.text) + len(request.text) if request.text_stream else len(plain)
        )
        self._detected = self._detect(0, evidence_end(plain, opening_end))
        if request.text_stream or self.is_silent:
            speakers = [self._speaker_for(Style(), self._detected)]
        else:
            speakers = list(self._checked_speakers())
        self.speakers = tuple(dict.fromkeys(speakers))
        """The voices that the request and its markup name. For a streamed text, the first."""
        for speaker in self.speakers:
            self._check_abilities(speaker)
        if self.text_stream.is_whole or len(plain) >= _UNDECIDED_CHARS:
            self._check_readable()

    @cached_property
    def all_speakers(self) -> tuple[Speaker, ...]:
        """For a whole text: `speakers`, and the voices of its sentences in other languages."""
        found = dict.fromkeys(self.speakers)
        for sentence in all_sentences(self._parsed):
            found.setdefault(
                self._for_sentence(self._speaker_for(sentence.style, self._detected), sentence)
            )
        return tuple(found)

    @property
    def paused_s(self) -> float:
        """The total of the pauses that the markup asks for."""
        return self._parsed.marks[-1].paused_s

    def choose(self, sentence: Sentence) -> tuple[Speaker, Speaker | None]:
        """Returns the speaker, and the usual one as a backup if the sentence changed language."""
        is_streamed = self.request.text_stream is not None
        if is_streamed and sentence.start < _UNDECIDED_CHARS:
            self._follow_language(sentence)
        usual = self._speaker_for(sentence.style, self._detected)
        if is_streamed:
            self._check_abilities(self._checked(usual, sentence.start, sentence.end))
        speaker = self._for_sentence(usual, sentence)
        return speaker, None if speaker == usual else usual

    def fallback_for(self, speaker: Speaker) -> Speaker | None:
        return self._catalogue.fallback_for(speaker) if self.may_fall_back else None

    def normalise(self, sentence: Sentence, speaker: Speaker) -> Sentence:
        """Applies the lexicons and the rules of the speaker's language."""
        place = sentence.start, sentence.end, speaker.language
        given = self._pronunciations.given(*place)
        foreign = self._pronunciations.foreign(given, *place)
        takes_phonemes = speaker.shard.capabilities.phonemes
        spans = to_spans(
            self._parsed.plain,
            *place,
            [*given, *(foreign if takes_phonemes else map(_without_phonemes, foreign))],
            normalise=self.request.text_options.normalize,
            context_chars=context_chars(self._parsed, sentence),
        )
        skipped = tuple((word.start, word.end) for word in foreign if word.pronunciation == SKIPPED)
        return replace(sentence, spans=spans, skipped=skipped)

    def speed(self, sentence: Sentence) -> float:
        return min(max(self.request.speed * sentence.style.rate, MIN_SPEED), MAX_SPEED)

    def segment(self, sentence: Sentence, speaker: Speaker) -> Segment:
        """What the engine gets for a normalised sentence, with offsets into the caller's text."""
        able, spans = speaker.shard.capabilities, sentence.spans
        places = (self._parsed.written(span.start, span.end) for span in spans)
        return Segment(
            tuple(replace(s, start=a, end=b) for s, (a, b) in zip(spans, places, strict=True)),
            speaker.blend,
            self.speed(sentence) if able.speed else 1.0,
            timings=self.request.timings and able.timings,
            delivery=self.request.delivery.taken_by(able),
        )

    def skipped(self, start: int, end: int) -> Skipped:
        """Reports this part of the plain text as the caller wrote it."""
        left, right = self._parsed.written(start, end)
        return Skipped(self.text_stream.text[left:right], left, right)

    def _follow_language(self, sentence: Sentence) -> None:
        """Detects the language from all the text so far. One that is not served is ignored."""
        detected = self._detect(0, evidence_end(self._parsed.plain, sentence.end))
        if detected is None or detected in self._catalogue.languages:
            self._detected = detected

    def _for_sentence(self, usual: Speaker, sentence: Sentence) -> Speaker:
        """A sentence in another served language is read by that language's rules.

        The voice stays, unless it cannot read the sentence's script. Then one of that language
        takes over, as after `<lang>`.
        """
        if sentence.style.language or not self.request.text_options.foreign_words:
            return usual
        catalogue, own = self._catalogue, primary(usual.language)
        text = self._parsed.plain[
            sentence.start - context_chars(self._parsed, sentence) : sentence.end
        ]
        if (language := catalogue.detect.of_sentence(text, own)) == own:
            return usual
        try:
            speaker = catalogue.in_language(usual, language)
            if (word := unreadable(text, own)) and not unreadable(word, language):
                speaker = self._speaker_for(
                    replace(sentence.style, language=language), self._detected
                )
            self._check_abilities(self._checked(speaker, sentence.start, sentence.end))
        except SpeechError:
            return usual
        return speaker

    def _check_abilities(self, speaker: Speaker) -> None:
        request, able = self.request, speaker.shard.capabilities
        speaker.check_phonemes((entry.phonemes for entry in request.lexicon), "lexicon")
        if request.timings and not (able.timings or request.estimates_timings):
            message = f"The voice {speaker.name} gives no word timings. Ask without them."
            raise InvalidRequestError(message, "voice")
        limit = min(able.max_instructions_chars, MAX_INSTRUCTIONS_CHARS)
        if len(request.delivery.taken_by(able).instructions or "") > limit:
            message = f"The instructions are over {limit:,} characters."
            raise TooLargeError(message, "instructions")

    def _detect(self, start: int, end: int) -> str | None:
        """Ignores passages that name their own voice or language, unless there is no other text."""
        plain = self._parsed.plain
        passages = self._parsed.passages(start, min(end, len(plain)))
        rest = "".join(
            plain[a:b] for style, a, b in passages if not style.voice and not style.language
        )
        return self._catalogue.detect(rest if has_words(rest) else plain[start:end], self._expected)

    def _passages(self) -> Iterator[tuple[Speaker, int, int]]:
        plain = self._parsed.plain
        for style, start, end in self._parsed.passages(0, len(plain)):
            if has_words(plain[start:end]):
                yield self._speaker_for(style, self._detected), start, end

    def _checked_speakers(self) -> Iterator[Speaker]:
        return (self._checked(*passage) for passage in self._passages())

    def _speaker(self, style: Style, detected: str | None) -> Speaker:
        choose, request = self._catalogue.speaker, self.request
        if style.voice:
            return choose(style.voice, None, detected, style.language or request.language)
        return choose(request.voice, request.language, detected, style.language, or_alike=True)

    def _check_readable(self) -> None:
        """Refuses a text with no word that its voice can read, unless another voice can read it."""
        is_foreign, first = self._pronunciations.is_all_foreign, None
        for speaker, start, end in self._passages():
            if not is_foreign(start, end, speaker.language):
                return
            text, is_lenient = (
                self._parsed.plain[start:end],
                self.request.text_options.foreign_words,
            )
            if is_lenient and _is_served_sentence(self._catalogue, text, speaker.language):
                return
            first = first or (speaker, start, end)
        if first:
            self._refuse_foreign_words(*first)

    def _checked(self, speaker: Speaker, start: int, end: int) -> Speaker:
        if not self.request.text_options.foreign_words:
            self._refuse_foreign_words(speaker, start, end)
        fixed = self._parsed.fixed_within(start, end)
        speaker.check_phonemes((one.pronunciation.phonemes for one in fixed), "text")
        return speaker

    def _refuse_foreign_words(self, speaker: Speaker, start: int, end: int) -> None:
        if foreign := self._pronunciations.first_foreign_word(start, end, speaker.language):
            message = f"The voice {speaker.blend[0][0]} speaks {speaker.language}, "
            raise InvalidRequestError(f"{message}and cannot read {quoted(foreign)}.", "text")


def needs_more_text(
    catalogue: Catalogue, fields: SpeechRequest, parsed: ParsedText, sentence: Sentence
) -> bool:
    """Whether a streamed text opens with foreign words, and more is needed to choose a voice."""
    plain = parsed.plain
    if plain.isascii() or len(plain) >= _UNDECIDED_CHARS:
        return False
    if evidence_end(plain, sentence.end) > len(plain):
        return True
    try:
        language = catalogue.choose(fields.voice, fields.language, plain).language
    except SpeechError:
        # It looks like a language that is not served, but may be only a name.
        return True
    is_foreign = Pronunciations(parsed, ()).is_all_foreign(0, len(plain), language)
    return is_foreign and not _is_served_sentence(catalogue, plain, language)


def _is_served_sentence(catalogue: Catalogue, text: str, usual: str) -> bool:
    """Whether the text is a whole sentence, not a word or two, in another served language."""
    is_other = catalogue.detect.of_sentence(text, primary(usual)) != primary(usual)
    return is_other and bool(_SENTENCE.search(text))


def _without_phonemes(word: FixedReading) -> FixedReading:
    return replace(word, pronunciation=replace(word.pronunciation, phonemes=None))


def expected_audio_s(text: str, speed: float) -> float:
    return spoken_length(text) * _LETTER_S / speed


def exact_pause_s(sentence: Sentence, final_s: float | None, *, has_more: bool) -> float | None:
    """The pause after a sentence, if the quiet end of its own audio must count towards it."""
    if sentence.has_no_pause:
        return 0
    return None if has_more or sentence.pause_after_s else final_s


def pause_after_s(
    sentence: Sentence, speed: float, *, has_more: bool, final_s: float | None = None
) -> float:
    if (exact_s := exact_pause_s(sentence, final_s, has_more=has_more)) is not None:
        return exact_s
    usual_s = _PAUSE_S[sentence.boundary] if has_more else FINAL_PAUSE_S
    return sentence.pause_after_s or usual_s / speed
