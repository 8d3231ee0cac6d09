"""Resolves the voice and language that a caller names to a voice on a shard."""

import copy
import gc
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from engines.contract import Blend, Voice
from serve_app.settings import Settings, SettingsError
from serve_app.shards.plan import ShardPlan, plan_shards
from serve_app.speech.errors import InvalidRequestError, UnknownVoiceError, quoted
from serve_app.speech.lexicons import read_lexicon
from serve_app.text.detection import Detector
from serve_app.text.languages import has_own_script, parse_language, primary
from serve_app.text.lexicon import Lexicon
from serve_app.text.markup import Markup
from serve_app.text.normalise import to_spans
from serve_app.text.options import ALL_ON

OPENAI_VOICES: Mapping[str, Sequence[str]] = {
    "alloy": ("af_heart", "female-1"),
    "ash": ("am_fenrir", "male-2", "male-1"),
    "ballad": ("bm_george", "male-3", "male-1"),
    "cedar": ("am_michael", "male-1"),
    "coral": ("af_bella", "female-2", "female-1"),
    "echo": ("am_puck", "male-4", "male-1"),
    "fable": ("bm_fable", "male-3", "male-1"),
    "marin": ("af_heart", "female-1"),
    "nova": ("af_nova", "female-3", "female-1"),
    "onyx": ("am_onyx", "male-2", "male-1"),
    "sage": ("af_sarah", "female-4", "female-1"),
    "shimmer": ("af_aoede", "female-2", "female-1"),
    "verse": ("am_liam", "male-4", "male-1"),
}
"""An alias resolves to the first of its candidates that speaks the text's language."""

SUBSTITUTES: Mapping[str, str] = {
    "af_irulan": "af_sky",
    "af_jadzia": "af_sky",
    "af_v0": "af_sarah",
    "af_v0bella": "af_bella",
    "af_v0irulan": "af_sky",
    "af_v0nicole": "af_nicole",
    "af_v0sarah": "af_sarah",
    "af_v0sky": "af_sky",
    "am_v0adam": "am_adam",
    "am_v0gurney": "am_michael",
    "am_v0michael": "am_michael",
    "bf_v0emma": "bf_emma",
    "bf_v0isabella": "bf_isabella",
    "bm_v0george": "bm_george",
    "bm_v0lewis": "bm_lewis",
}
"""Kokoro-FastAPI's own voices, each with the published voice whose style vectors are nearest."""

_WARM_UP_TEXT = "KES 5, 3 kN, 5 May"
"""Makes each language load its names for currencies, units and months."""

MAX_BLEND_VOICES = 8
_MAX_VOICE_CHARS = 400
_NUMBERED = re.compile(r"(female|male)[-_]([1-9][0-9]{0,2})")
_WEIGHTED = re.compile(r"([^()]+)(?:\(([0-9]{1,9}\.?[0-9]*|\.[0-9]+)\))?")


@dataclass(frozen=True)
class Speaker:
    shard: ShardPlan = field(hash=False)
    blend: Blend
    language: str

    @property
    def name(self) -> str:
        return "+".join(name for name, _ in self.blend)

    def check_phonemes(self, given: Iterable[str | None], param: str) -> None:
        letters, symbols = self.shard.capabilities.ipa_letters, set("".join(filter(None, given)))
        if symbols and not self.shard.capabilities.phonemes:
            message = f"The voice {self.name} takes no phonemes. Give the word another spelling."
            raise InvalidRequestError(message, param)
        for symbol in sorted(symbols) if letters else ():
            is_sound = symbol.isalnum() and unicodedata.category(symbol) != "Lm"
            bare = unicodedata.normalize("NFD", symbol)[0]
            if is_sound and symbol not in letters and bare not in letters:
                raise InvalidRequestError(f"The voice {self.name} has no sound {symbol!r}.", param)


class Catalogue:
    def __init__(self, plans: Sequence[ShardPlan], aliases: Mapping[str, Sequence[str]]) -> None:
        self.plans = plans
        self._by_id: dict[str, list[Voice]] = {}
        """A voice is listed once for each of its languages."""
        self._shard_of: dict[Voice, ShardPlan] = {}
        for plan in plans:
            for voice in plan.capabilities.voices:
                known = self._by_id.setdefault(voice.id.lower(), [])
                if all(other.language != voice.language for other in known):
                    known.append(voice)
                    self._shard_of[voice] = plan
        self.voices = tuple(self._shard_of)
        self.languages = tuple(dict.fromkeys(primary(voice.language) for voice in self.voices))
        self.detect = Detector(self.languages)
        self.lexicon = Lexicon()
        self.aliases = self.checked_aliases(aliases)

    def changed(
        self, *, aliases: Mapping[str, Sequence[str]] | None = None, lexicon: Lexicon | None = None
    ) -> "Catalogue":
        """Returns a copy, so that an utterance under way keeps the one that it began with."""
        other = copy.copy(self)
        other.aliases, other.lexicon = aliases or self.aliases, lexicon or self.lexicon
        return other

    def checked_aliases(self, aliases: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
        """Returns these aliases together with OpenAI's."""
        checked = dict(OPENAI_VOICES)
        for alias, candidates in aliases.items():
            names = [name.lower() for name in candidates]
            if unknown := [n for n in names if n not in self._by_id and not _NUMBERED.fullmatch(n)]:
                raise SettingsError(f"aliases.{alias}: no shard has {', '.join(unknown)}.")
            checked[alias.lower()] = (*names, *OPENAI_VOICES.get(alias.lower(), ()))
        return checked

    def listing(self) -> list[dict[str, Any]]:
        """Each voice once, under its first language."""
        return [
            asdict(same[0])
            | {"languages": tuple(voice.language for voice in same)}
            | self._abilities(same[0])
            for same in self._by_id.values()
        ]

    def _abilities(self, voice: Voice) -> dict[str, Any]:
        plan = self._shard_of[voice]
        can = [name for name in ("blends", "phonemes", "timings") if vars(plan.capabilities)[name]]
        return {"engine": plan.engine, "supports": (*can, *plan.capabilities.delivery)}

    def fallback_for(self, speaker: Speaker) -> Speaker | None:
        for name in speaker.shard.fallback:
            for voice in self._by_id.get(name.lower(), ()):
                shard = self._shard_of[voice]
                is_alike = primary(voice.language) == primary(speaker.language)
                if is_alike and shard.name != speaker.shard.name:
                    return Speaker(shard, ((voice.id, 1.0),), voice.language)
        return None

    def _check_fallbacks(self) -> None:
        for plan in self.plans:
            for name in plan.fallback:
                shards = [(self._shard_of[v], v) for v in self._by_id.get(name.lower(), ())]
                spoken = {primary(v.language) for shard, v in shards if shard is not plan}
                if spoken.isdisjoint(plan.options.languages):
                    raise SettingsError(
                        f"shards.{plan.name}.fallback: no other shard has {name} "
                        f"in {', '.join(plan.options.languages)}."
                    )

    @classmethod
    def of(cls, settings: Settings) -> "Catalogue":
        catalogue = cls(plan_shards(settings), settings.aliases)
        if not settings.languages:
            catalogue._check_fallbacks()
        catalogue.lexicon = catalogue.checked_lexicon(settings.lexicon)
        return catalogue

    def checked_lexicon(self, path: Path | None) -> Lexicon:
        """Reads the file, and checks that the voices have the sounds that it asks for."""
        listed = dict(read_lexicon(path)) if path else {}
        speakers = [self.choose(None, tag, "") for tag in self.languages]
        # A voice that takes no phonemes reads such a word as it is written.
        speakers = [speaker for speaker in speakers if speaker.shard.capabilities.phonemes]
        for entry, where in listed.items():
            try:
                for speaker in speakers:
                    if primary(entry.language or speaker.language) == primary(speaker.language):
                        speaker.check_phonemes([entry.phonemes], "lexicon")
            except InvalidRequestError as error:
                raise SettingsError(f"{where}: {error}") from None
        return Lexicon(listed)

    def warm_up(self) -> None:
        """Load the detector and compile the rules, so that no request waits for either."""
        # Compiling makes many objects, and collecting them as it goes takes a third of the time.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            self.detect("ready")
            Markup(ALL_ON, longest_pause_s=0).read(_WARM_UP_TEXT, is_whole=True)
            for language in {voice.language for voice in self.voices}:
                to_spans(_WARM_UP_TEXT, 0, len(_WARM_UP_TEXT), language)
        finally:
            if was_collecting:
                gc.enable()

    def choose(self, voice: str | None, language: str | None, text: str) -> Speaker:
        """The voice decides the language. With no voice, or an alias, the language decides."""
        return self.speaker(voice, language, self.detect(text))

    def speaker(
        self,
        voice: str | None,
        language: str | None,
        detected: str | None,
        passage_language: str | None = None,
        *,
        or_alike: bool = False,
    ) -> Speaker:
        """Keeps a voice that lacks `passage_language`, unless `or_alike` permits another."""
        tag, passage_tag = self._served(language), self._served(passage_language)
        members = [
            (self._resolve(name, passage_tag or tag, detected), weight)
            for name, weight in _parse_blend(voice or "")
        ]
        tag = passage_tag or tag
        speaking = [v for v, _ in members if tag is None or primary(v.language) == primary(tag)]
        if not speaking and passage_tag:
            if not or_alike:
                return self.speaker(voice, None, detected)
            pool = self._pool(passage_tag)
            alike = min(pool, key=lambda other: other.gender != members[0][0].gender)
            return self.speaker(alike.id, None, None)
        if not speaking:
            raise InvalidRequestError(
                f"The voice {members[0][0].id} speaks {members[0][0].language}, not {tag}. "
                "Choose another voice, or leave out the language.",
                "voice",
            )
        shard = self._shard_of[speaking[0]]
        engines = {self._shard_of[member].engine for member, _ in members}
        if len(members) > 1 and (len(engines) > 1 or not shard.capabilities.blends):
            raise InvalidRequestError("These voices cannot be blended.", "voice")
        total = sum(weight for _, weight in members)
        blend = tuple((member.id, weight / total) for member, weight in members)
        return Speaker(shard, blend, speaking[0].language)

    def in_language(self, speaker: Speaker, language: str) -> Speaker:
        """The same voice on a shard that has this language. Unchanged if it cannot speak it.

        A model whose voices can be blended lets any of them speak any of its languages.
        """
        plan, own_ids = speaker.shard, dict(speaker.blend)
        model = plan.engine, plan.options.model_dir
        for voice in self._pool(language):
            other = self._shard_of[voice]
            is_same_model = (other.engine, other.options.model_dir) == model
            if is_same_model and (plan.capabilities.blends or voice.id in own_ids):
                return Speaker(other, speaker.blend, voice.language)
        return speaker

    def knows(self, name: str) -> bool:
        return name.lower() in self._by_id or name.lower() in self.aliases

    def _resolve(self, name: str, tag: str | None, detected: str | None) -> Voice:
        if not self.knows(name) and SUBSTITUTES.get(name) in self._by_id:
            name = SUBSTITUTES[name]
        if name in self._by_id:
            wanted = primary(tag or detected or "")
            return min(
                self._by_id[name],
                key=lambda v: (primary(v.language) != wanted, has_own_script(v.language)),
            )
        if name and name not in self.aliases and not _NUMBERED.fullmatch(name):
            known = [*self._by_id, *self.aliases, "female-1", "male-1"]
            near = get_close_matches(name, known) or [n for n in known if name in n][:3]
            advice = f"Did you mean {', '.join(near)}?" if near else "See /v1/audio/voices."
            raise UnknownVoiceError(f"There is no voice {quoted(name)}. {advice}", "voice")

        pool = self._pool(tag := tag or self._language_for(detected))
        for candidate in self.aliases.get(name, (name,)):
            if numbered := _NUMBERED.fullmatch(candidate):
                found = [v for v in pool if v.gender == numbered[1]][int(numbered[2]) - 1 :]
            else:
                found = [v for v in pool if v.id.lower() == candidate]
            if found:
                return found[0]
        if not name or name in self.aliases:
            return pool[0]
        raise UnknownVoiceError(f"There is no voice {quoted(name)} in {tag}.", "voice")

    def _pool(self, tag: str) -> list[Voice]:
        alike = [voice for voice in self.voices if primary(voice.language) == primary(tag)]
        return [voice for voice in alike if voice.language == tag != primary(tag)] or alike

    def _language_for(self, detected: str | None) -> str:
        if detected and detected not in self.languages:
            raise InvalidRequestError(f"The text looks like {detected}. {self._offer()}", "text")
        return detected or min(self.languages, key=has_own_script)

    def _served(self, language: str | None) -> str | None:
        if not language or language.lower() == "auto":
            return None
        tag = parse_language(language)
        if tag is None or primary(tag) not in self.languages:
            message = f"The language {quoted(language)} is not available. {self._offer()}"
            raise InvalidRequestError(message, "language")
        return tag

    def _offer(self) -> str:
        return f"This server speaks {', '.join(self.languages)}."


def _parse_blend(voice: str) -> list[tuple[str, float]]:
    """`af_bella(2)+af_sky(1)`, or a plain name. No name at all is the default voice."""
    parts = "".join(voice.lower().split()).split("+")
    if parts == [""]:
        return [("", 1.0)]
    if len(parts) > MAX_BLEND_VOICES or len(voice) > _MAX_VOICE_CHARS:
        raise InvalidRequestError(
            f"A blend has at most {MAX_BLEND_VOICES} voices and {_MAX_VOICE_CHARS} characters.",
            "voice",
        )
    matches = [_WEIGHTED.fullmatch(part) for part in parts]
    members = [(match[1], float(match[2] or 1)) for match in matches if match]
    if len(members) < len(parts) or not all(weight > 0 for _, weight in members):
        raise InvalidRequestError(
            f"Cannot read the blend {quoted(voice)}. Write it like af_bella(2)+af_sky(1), "
            "with weights above zero.",
            "voice",
        )
    return members
