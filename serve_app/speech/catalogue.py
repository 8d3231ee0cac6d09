"""Resolves the voice and language that a caller names to a voice on a shard."""

import copy
import gc
import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from engines.contract import Blend, OwnVoiceId, Voice
from engines.kokoro.files import VOICE_IDS
from engines.kokoro.layout import EXTRAS, installed_languages
from engines.kokoro.voices import describe
from serve_app.settings import Settings, SettingsError
from serve_app.shards.plan import ShardPlan, plan_shards
from serve_app.speech.aliases import OPENAI_VOICES as OPENAI_VOICES
from serve_app.speech.aliases import SUBSTITUTES, with_openai
from serve_app.speech.blends import MAX_BLEND_VOICES as MAX_BLEND_VOICES
from serve_app.speech.blends import is_blend, name_key, parse_blend
from serve_app.speech.errors import InvalidRequestError, SpeechError, UnknownVoiceError, quoted
from serve_app.speech.lexicons import read_lexicon
from serve_app.speech.own_voices.folder import folders_of, read_all
from serve_app.speech.own_voices.voice import Description, OwnVoice, UnusableVoiceError
from serve_app.text.detection import Detector
from serve_app.text.languages import has_own_script, parse_language, primary
from serve_app.text.lexicon import Lexicon
from serve_app.text.markup import Markup
from serve_app.text.normalise import to_spans
from serve_app.text.options import ALL_ON

logger = logging.getLogger(__name__)

_WARM_UP_TEXT = "KES 5, 3 kN, 5 May"
"""Makes each language load its names for currencies, units and months."""

_NUMBERED = re.compile(r"(female|male)[-_]([1-9][0-9]{0,2})")
_Members = list[tuple[Voice, float]]


@dataclass(frozen=True)
class Speaker:
    shard: ShardPlan = field(hash=False)
    blend: Blend
    language: str

    @property
    def name(self) -> str:
        return "+".join(name for name, _ in self.blend)

    @property
    def own_voices(self) -> list[OwnVoiceId]:
        return [name for name, _ in self.blend if isinstance(name, OwnVoiceId)]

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
    def __init__(
        self,
        plans: Sequence[ShardPlan],
        aliases: Mapping[str, Sequence[str]],
        own: Sequence[OwnVoice] = (),
    ) -> None:
        self.plans = plans
        self._built_in: dict[str, list[Voice]] = {}
        """A voice is listed once for each of its languages."""
        self._built_in_shards: dict[Voice, ShardPlan] = {}
        for plan in plans:
            for voice in plan.capabilities.voices:
                known = self._built_in.setdefault(name_key(voice.id), [])
                if all(other.language != voice.language for other in known):
                    known.append(voice)
                    self._built_in_shards[voice] = plan
        self.languages = tuple(dict.fromkeys(primary(v.language) for v in self._built_in_shards))
        self.detect = Detector(self.languages)
        self.lexicon = Lexicon()
        self.warnings: Sequence[str] = ()
        """What `of` logged about the operator's voices."""
        self._index(with_openai(aliases), own)
        self.checked_aliases(aliases)

    def changed(
        self,
        *,
        aliases: Mapping[str, Sequence[str]] | None = None,
        lexicon: Lexicon | None = None,
        own: Sequence[OwnVoice] | None = None,
    ) -> "Catalogue":
        """Returns a copy, so that an utterance under way keeps the one that it began with."""
        other = copy.copy(self)
        other.lexicon = lexicon or self.lexicon
        other._index(aliases or self.aliases, self.own if own is None else own)
        return other

    def as_at_start(self) -> "Catalogue":
        """Without the voices in Redis, which is read only after the settings are checked."""
        in_files = [voice for voice in self.own if voice.file]
        return self if len(in_files) == len(self.own) else self.changed(own=in_files)

    def _index(self, aliases: Mapping[str, Sequence[str]], own: Sequence[OwnVoice]) -> None:
        self.aliases, self.own = aliases, tuple(own)
        self._by_id, self._shard_of = dict(self._built_in), dict(self._built_in_shards)
        self._own_ids: dict[str, OwnVoiceId] = {}
        self._blends = {
            name: (name, candidates[0])
            for name, candidates in aliases.items()
            if len(candidates) == 1 and is_blend(candidates[0])
        }
        """The id of each named blend, and the blend as it was written."""
        self.left_out: list[str] = []
        """A warning for each of `own` that is not offered."""
        self.voices = tuple(self._shard_of)
        host_for = cache(self._host_for)
        for stored in sorted(own, key=lambda voice: bool(voice.description.blend)):
            try:
                self._add(stored, host_for)
            except (UnusableVoiceError, SpeechError) as error:
                where = stored.file or f"The voice {stored.id} in Redis"
                self.left_out.append(f"{where} is not used: {str(error).rstrip('.')}.")
        # The operator's voices come last, so that adding one never changes a default.
        self.voices = tuple(self._shard_of)

    def _add(self, own: OwnVoice, host_for: Callable[[str | None], Voice]) -> None:
        if reason := self.why_reserved(own.id):
            raise UnusableVoiceError(reason)
        if self.knows(own.id):
            raise UnusableVoiceError("another of the server's own voices has its name")
        if blend := own.description.blend:
            self._check_blend(blend)
            self._blends[own.key] = own.id, blend
            return
        name, language, gender = own.details()
        host = host_for(language)
        voice = Voice(own.id, name, host.language, gender)
        self._by_id[own.key], self._shard_of[voice] = [voice], self._shard_of[host]
        self._own_ids[own.id] = OwnVoiceId.of(voice, own.data, own.digest)

    def _host_for(self, language: str | None) -> Voice:
        """A voice of the model, whose shard and language an operator's voice takes."""
        if language and primary(language) not in self.languages:
            raise UnusableVoiceError(f"its language is {language!r}. {self._offer(language)}")
        tags = [language] if language else sorted(self.languages, key=has_own_script)
        pool = [voice for tag in tags for voice in self._pool(tag)]
        if not (hosts := [v for v in pool if self._shard_of[v].capabilities.own_voices]):
            raise UnusableVoiceError(f"no Kokoro shard speaks {' or '.join(tags)}")
        # A shard whose settings list its voices is meant to have only those.
        alike = [voice for voice in hosts if voice.language == hosts[0].language]
        return min(alike, key=lambda voice: bool(self._shard_of[voice].options.voices))

    def why_reserved(self, name: str) -> str | None:
        """Why none of the operator's voices may have this name."""
        if (key := name_key(name)) in self._built_in:
            return "a voice of the model has that name"
        return "an alias has that name" if key in self.aliases or _NUMBERED.fullmatch(key) else None

    def checked_voice(self, own: OwnVoice) -> OwnVoice:
        """Raises if the voice could not be offered. Any alias in a blend becomes its voices."""
        if not (blend := own.description.blend):
            self._host_for(own.details()[1])
            return own
        members = self.speaker(blend, None, None).blend
        if not all(name in self._by_id for name, _ in parse_blend(blend)):
            blend = "+".join(f"{name}({max(share, 1e-6):.6f})" for name, share in members)
        if own.key in dict(parse_blend(blend)):
            raise UnusableVoiceError("a blend cannot replace one of its voices")
        return replace(own, description=Description(blend=blend))

    def users_of(self, key: str) -> list[str]:
        """The aliases and named blends that have this voice in them."""
        written = {**self.aliases, **{name: (blend,) for name, blend in self._blends.values()}}
        return [
            name
            for name, blends in written.items()
            if any(key in dict(parse_blend(blend)) for blend in blends)
        ]

    def checked_aliases(self, aliases: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
        """Returns these aliases together with OpenAI's."""
        proposed = self.as_at_start().changed(aliases=with_openai(aliases))
        for alias, candidates in aliases.items():
            try:
                if name_key(alias) in self._built_in and any(map(is_blend, candidates)):
                    raise UnusableVoiceError("a voice of the model has that name")
                for candidate in candidates:
                    if name_key(candidate) not in proposed._blends:
                        proposed._check_blend(candidate)
            except (UnusableVoiceError, SpeechError) as error:
                raise SettingsError(f"aliases.{alias}: {str(error).rstrip('.')}.") from None
        return proposed.aliases

    def _check_blend(self, blend: str) -> None:
        """A blend that is kept may name only voices, and so can never contain itself."""
        for name, _ in parse_blend(blend):
            if name not in self._by_id and not _NUMBERED.fullmatch(name):
                if self.knows(name):
                    raise UnusableVoiceError(f"{name} is an alias or a blend. Name its voices")
                raise UnusableVoiceError(f"no shard has {name}. {self._not_served(name)}".strip())
        if is_blend(blend) or not _NUMBERED.fullmatch(name_key(blend)):
            self.speaker(blend, None, None)

    def listing(self) -> list[dict[str, Any]]:
        """Each voice once, under its first language, and then the named blends."""
        listed = [
            self._listed(same) | ({"is_own": True} if same[0].id in self._own_ids else {})
            for same in self._by_id.values()
        ]
        for name, blend in self._blends.values():
            # A blend in the settings may have lost a voice whose file was deleted.
            with suppress(SpeechError):
                first = self._members(blend, None, None)[0][0]
                own = {"id": name, "name": name, "is_own": True, "blend": blend}
                listed.append(self._listed([first]) | own)
        return listed

    def _listed(self, same: Sequence[Voice]) -> dict[str, Any]:
        languages = tuple(voice.language for voice in same)
        return asdict(same[0]) | {"languages": languages} | self._abilities(same[0])

    def _abilities(self, voice: Voice) -> dict[str, Any]:
        plan = self._shard_of[voice]
        can = [name for name in ("blends", "phonemes", "timings") if vars(plan.capabilities)[name]]
        return {"engine": plan.engine, "supports": (*can, *plan.capabilities.delivery)}

    def fallback_for(self, speaker: Speaker) -> Speaker | None:
        for name in speaker.shard.fallback:
            for voice in self._built_in.get(name_key(name), ()):
                shard = self._shard_of[voice]
                is_alike = primary(voice.language) == primary(speaker.language)
                if is_alike and shard.name != speaker.shard.name:
                    return Speaker(shard, ((voice.id, 1.0),), voice.language)
        return None

    def _check_fallbacks(self) -> None:
        for plan in self.plans:
            for name in plan.fallback:
                shards = [(self._shard_of[v], v) for v in self._built_in.get(name_key(name), ())]
                spoken = {primary(v.language) for shard, v in shards if shard is not plan}
                if spoken.isdisjoint(plan.options.languages):
                    raise SettingsError(
                        f"shards.{plan.name}.fallback: no other shard has {name} "
                        f"in {', '.join(plan.options.languages)}."
                    )

    @classmethod
    def of(cls, settings: Settings) -> "Catalogue":
        found = read_all(folders_of(settings))
        catalogue = cls(plan_shards(settings), {})
        catalogue._index(with_openai(settings.aliases), found.voices)
        # These come first, since one of them may explain an error in an alias.
        catalogue.warnings = [*found.problems, *catalogue.left_out]
        for warning in catalogue.warnings:
            logger.warning("%s", warning)
        catalogue.checked_aliases(settings.aliases)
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
        members = self._members(voice or "", tag := passage_tag or tag, detected)
        if len(members) > MAX_BLEND_VOICES:
            message = f"A blend has at most {MAX_BLEND_VOICES} voices, with those of named blends."
            raise InvalidRequestError(message, "voice")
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
        blend = tuple((self._own_ids.get(member.id, member.id), share) for member, share in members)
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
        key = name_key(name)
        return key in self._by_id or key in self._blends or key in self.aliases

    def _members(self, blend: str, tag: str | None, detected: str | None) -> _Members:
        """The voices that a name or a blend means, with shares that add up to one."""
        parts = parse_blend(blend)
        total = sum(weight for _, weight in parts)
        return [
            (voice, weight / total * share)
            for name, weight in parts
            for voice, share in self._resolve(name, tag, detected)
        ]

    def _resolve(self, name: str, tag: str | None, detected: str | None) -> _Members:
        if not self.knows(name) and SUBSTITUTES.get(name) in self._by_id:
            name = SUBSTITUTES[name]
        if name in self._by_id:
            wanted = primary(tag or detected or "")
            voice = min(
                self._by_id[name],
                key=lambda v: (primary(v.language) != wanted, has_own_script(v.language)),
            )
            return [(voice, 1.0)]
        if name in self._blends:
            return self._members(self._blends[name][1], tag, detected)
        if name and name not in self.aliases and not _NUMBERED.fullmatch(name):
            raise self._unknown(name)

        pool = self._pool(tag := tag or self._language_for(detected))
        for candidate in self.aliases.get(name, (name,) if name else ()):
            if numbered := _NUMBERED.fullmatch(candidate):
                found = [v for v in pool if v.gender == numbered[1]][int(numbered[2]) - 1 :]
            elif is_blend(candidate) or candidate in self._blends:
                if (members := self._members(candidate, tag, detected))[0][0] in pool:
                    return members
                continue
            elif candidate in self._by_id or candidate in OPENAI_VOICES.get(name, ()):
                found = [voice for voice in self._by_id.get(candidate, ()) if voice in pool]
            else:
                raise self._unknown(candidate)
            if found:
                return [(found[0], 1.0)]
        if not name or name in self.aliases:
            return [(pool[0], 1.0)]
        raise UnknownVoiceError(f"There is no voice {quoted(name)} in {tag}.", "voice")

    def _unknown(self, name: str) -> UnknownVoiceError:
        if not (advice := self._not_served(name)):
            known = [*dict.fromkeys([*self._by_id, *self._blends, *self.aliases])]
            known += ["female-1", "male-1"]
            near = get_close_matches(name, known) or [n for n in known if name in n][:3]
            listed = "See /v1/audio/voices, or `onset voices`."
            advice = f"Did you mean {', '.join(near)}?" if near else listed
        return UnknownVoiceError(f"There is no voice {quoted(name)}. {advice}", "voice")

    def _not_served(self, name: str) -> str:
        """Advice for one of Kokoro's voices whose language is not served. For others, nothing."""
        if name not in VOICE_IDS or primary(language := describe(name).language) in self.languages:
            return ""
        return f"Kokoro has it for the language {language!r}. {self._offer(language)}"

    def _pool(self, tag: str) -> list[Voice]:
        alike = [voice for voice in self.voices if primary(voice.language) == primary(tag)]
        return [voice for voice in alike if voice.language == tag != primary(tag)] or alike

    def _language_for(self, detected: str | None) -> str:
        if detected and detected not in self.languages:
            message = f"The text looks like {detected}. {self._offer(detected)}"
            raise InvalidRequestError(message, "text")
        return detected or min(self.languages, key=has_own_script)

    def _served(self, language: str | None) -> str | None:
        if not language or language.lower() == "auto":
            return None
        tag = parse_language(language)
        if tag is None or primary(tag) not in self.languages:
            message = f"The language {quoted(language)} is not available. {self._offer(tag)}"
            raise InvalidRequestError(message, "language")
        return tag

    def _offer(self, wanted: str | None) -> str:
        offer, tag = f"This server speaks {', '.join(self.languages)}.", primary(wanted or "")
        if tag in EXTRAS and tag not in installed_languages():
            offer += f" For {tag} it needs the `{tag}` extra: pip install 'onset-tts[{tag}]'"
        return offer
