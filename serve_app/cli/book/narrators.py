"""What speaks a book: the pipeline in this process, or a server."""

from collections import Counter
from collections.abc import AsyncGenerator
from dataclasses import replace
from typing import Protocol

from onset_tts.local import LocalPipeline
from serve_app.cli import remote
from serve_app.cli.common import CommandError
from serve_app.settings import Settings
from serve_app.speech.catalogue import Catalogue, Speaker
from serve_app.speech.errors import InvalidRequestError
from serve_app.speech.events import SpeechEvent, Synthesiser
from serve_app.speech.pronunciations import Pronunciations
from serve_app.speech.request import SpeechRequest
from serve_app.speech.text_stream import TextStream
from serve_app.text.lexicon import Lexicon


class Narrator(Synthesiser, Protocol):
    """It never uses a fallback voice, because a resumed run would keep that piece."""

    def pinned(self, sample: SpeechRequest) -> SpeechRequest:
        """The request with its language stated, so that every text gets the same voice."""

    def sound_of(self, request: SpeechRequest) -> object:
        """Checks the request. Returns what decides its sound, beyond its text and options."""


class LocalNarrator:
    def __init__(self, settings: Settings, catalogue: Catalogue) -> None:
        self._settings, self._catalogue = settings, catalogue
        self._speakers: set[Speaker] = set()
        self._examples: list[SpeechRequest] = []
        """A request for each voice, from which the pipeline learns which languages to load."""
        self._local = LocalPipeline(settings, catalogue, self._examples, may_fall_back=False)

    def pinned(self, sample: SpeechRequest) -> SpeechRequest:
        speaker = self._catalogue.choose(sample.voice, sample.language, sample.text)
        return replace(sample, language=speaker.language, timings=True, estimates_timings=True)

    def sound_of(self, request: SpeechRequest) -> object:
        planner = self._local.pipeline.planner_for(request)
        if not self._speakers.issuperset(planner.all_speakers):
            self._speakers.update(planner.all_speakers)
            self._examples.append(request)
        voices = [
            (one.blend, one.language, one.shard.engine, [own.digest for own in one.own_voices])
            for one in planner.all_speakers
        ]
        loudness = request.loudness or self._settings.loudness
        return voices, loudness, _readings(request, planner.text_stream, self._catalogue.lexicon)

    def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]:
        return self._local.speak(request)


class RemoteNarrator:
    def __init__(
        self, settings: Settings, url: str, api_key: str | None, *, needs_timings: bool
    ) -> None:
        self._limits, self._url, self._api_key = settings.limits, url, api_key
        self._needs_timings = needs_timings
        self._remote = remote.Remote(url, api_key, may_fall_back=False)
        self._listed = {voice["id"]: voice for voice in remote.fetch_voices(url)}
        self._resolved: dict[str | None, object] = {}

    def pinned(self, sample: SpeechRequest) -> SpeechRequest:
        try:
            segments = remote.preview(self._url, self._api_key, sample)
        except CommandError as error:
            raise InvalidRequestError(str(error)) from None
        used = Counter((segment["voice"], segment["language"]) for segment in segments)
        if not used:
            return sample
        ((voice, language), _), *_ = used.most_common()
        self._resolved[sample.voice] = voice
        has_timings = "timings" in self._listed.get(voice.split("+")[0], {}).get("supports", ())
        if self._needs_timings and not has_timings:
            raise CommandError(f"The server's {voice} gives no word timings for --subtitles.")
        return replace(sample, language=language, timings=has_timings)

    def sound_of(self, request: SpeechRequest) -> object:
        text = TextStream.of(request.text, self._limits, request.text_options)
        voice = request.voice, self._resolved.get(request.voice), request.language
        return voice, request.loudness, _readings(request, text)

    def speak(self, request: SpeechRequest) -> AsyncGenerator[SpeechEvent]:
        return self._remote.speak(request)


def _readings(request: SpeechRequest, text: TextStream, *others: Lexicon) -> object:
    """Only the entries that the text uses, so that a new entry remakes only its own pieces."""
    pronunciations = Pronunciations(text.parsed, [Lexicon(request.lexicon), *others])
    given = pronunciations.given(0, len(text.parsed.plain), request.language or "")
    return [(one.start, one.pronunciation.text, one.pronunciation.phonemes) for one in given]
