"""Applies edits to the keys, voices, aliases, lexicon and prompts while the server runs."""

import asyncio
import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel

from serve_app.api.access import Access, Key
from serve_app.api.quotas import Quotas
from serve_app.api.voice_keeper import VoiceKeeper
from serve_app.api.watch import Watch
from serve_app.settings import Settings, SettingsError
from serve_app.settings.keys import key_files
from serve_app.settings.sources import load_again
from serve_app.speech.cache.prerender import listed_prompts, prerender
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.pipeline import Pipeline
from serve_app.speech.request import SpeechRequest
from serve_app.text.lexicon import Lexicon

logger = logging.getLogger(__name__)

CHECK_S = 0.5
_KEY_SETTINGS = ("api_keys", "named_keys", "keys_dir", "key_limits")
_RELOADED = (*_KEY_SETTINGS, "aliases", "voices_dir", "lexicon", "cache.prompts", "cache.formats")


class Reloader:
    """Each part is loaded apart, so that a mistake in one never keeps a removed key working."""

    def __init__(
        self,
        settings: Settings,
        pipeline: Pipeline,
        access: Access,
        quotas: Quotas,
        voices: VoiceKeeper,
    ) -> None:
        self._voices = voices
        self._at_start = self._latest = settings
        self._pipeline, self._access, self._quotas = pipeline, access, quotas
        self._prompts_checked_with = pipeline.catalogue
        self._rendered: tuple[Catalogue, Sequence[SpeechRequest]] | None = None
        self._rendering: asyncio.Task[None] | None = None
        self._settings = Watch(
            "settings", lambda: [settings.source.file], self._load_settings, self._use_settings
        )
        self._keys = Watch("keys", self._key_files, self._load_keys, self._use_keys)
        self._aliases = Watch("aliases", tuple, self._load_aliases, self._use_aliases)
        self._lexicon = Watch(
            "lexicon", lambda: [self._latest.lexicon], self._load_lexicon, self._use_lexicon
        )
        self._prompts = Watch(
            "prompts", lambda: [self._latest.cache.prompts], self._load_prompts, self._use_prompts
        )

    async def catch_up(self) -> None:
        """Runs before the first request. On Ray, the bound values may be days old.

        It fails if the keys cannot be known, since those values may include a key that was removed.
        """
        await self._check_quick_parts()
        self._settings.raise_if_failing()
        self._keys.raise_if_failing()
        await self._voices.refresh()
        await self._check_aliases()
        await self._check_slow_parts()

    async def run(self) -> None:
        """Runs until it is cancelled. The keys never wait for a large lexicon or prompts file."""
        slow: asyncio.Task[None] | None = None
        try:
            while True:
                await asyncio.sleep(CHECK_S)
                await self._check_quick_parts()
                # Briefly, so that a new alias finds a new voice, but a slow volume delays no key.
                await asyncio.wait([self._voices.refresh()], timeout=CHECK_S)
                await self._check_aliases()
                if slow is None or slow.done():
                    slow = asyncio.create_task(self._check_slow_parts())
        finally:
            tasks = [task for task in (slow, self._rendering) if task and task.cancel()]
            await asyncio.gather(*tasks, self._voices.close(), return_exceptions=True)

    async def _check_quick_parts(self) -> None:
        await self._settings.check()
        await self._keys.check(*(getattr(self._latest, name) for name in _KEY_SETTINGS))
        self._voices.use_folder(self._latest.voices_dir)

    async def _check_aliases(self) -> None:
        await self._aliases.check(self._latest.aliases, self._pipeline.catalogue.own)

    async def _check_slow_parts(self) -> None:
        await self._lexicon.check()
        if cache := self._pipeline.cache:
            await self._prompts.check(self._latest.cache.formats, self._pipeline.catalogue)
            self._render(cache.prompts)

    def _load_settings(self) -> Settings:
        settings, file = load_again(self._at_start), self._at_start.source.file
        if file and settings != self._latest and not file.read_bytes().strip():
            raise SettingsError(f"{file} is empty. To use the defaults, leave a comment in it.")
        return settings

    def _use_settings(self, settings: Settings) -> bool:
        before, self._latest = self._latest, settings
        pending = set(_differences(self._at_start, settings))
        if names := sorted(pending.intersection(_differences(before, settings))):
            logger.warning("These changes need a restart: %s", ", ".join(names))
        return settings != before

    def _key_files(self) -> list[Path]:
        return key_files(folder) if (folder := self._latest.keys_dir) else []

    def _load_keys(self) -> list[Key]:
        return self._access.read(self._latest)

    def _use_keys(self, keys: list[Key]) -> bool:
        if has_changed := self._access.use(keys):
            self._quotas.resync()
        return has_changed

    def _load_aliases(self) -> Mapping[str, Sequence[str]]:
        return self._pipeline.catalogue.checked_aliases(self._latest.aliases)

    def _use_aliases(self, aliases: Mapping[str, Sequence[str]]) -> bool:
        if has_changed := aliases != self._pipeline.catalogue.aliases:
            self._pipeline.catalogue = self._pipeline.catalogue.changed(aliases=aliases)
        return has_changed

    def _load_lexicon(self) -> Lexicon:
        return self._pipeline.catalogue.checked_lexicon(self._latest.lexicon)

    def _use_lexicon(self, lexicon: Lexicon) -> bool:
        if has_changed := lexicon.version != self._pipeline.catalogue.lexicon.version:
            self._pipeline.catalogue = self._pipeline.catalogue.changed(lexicon=lexicon)
        return has_changed

    def _load_prompts(self) -> Sequence[SpeechRequest]:
        """Returns the list in use if it has not changed, and otherwise puts new prompts first."""
        assert self._pipeline.cache
        catalogue, old = self._pipeline.catalogue, self._pipeline.cache.prompts
        # An application that was given its prompts, and no file, keeps them.
        if not (self._latest.cache.prompts or self._at_start.source.file):
            return old
        known = set(old)
        checked = known if catalogue is self._prompts_checked_with else set()
        prompts = listed_prompts(self._latest, catalogue.as_at_start(), checked)
        self._prompts_checked_with = catalogue
        return old if set(prompts) == known else sorted(prompts, key=known.__contains__)

    def _use_prompts(self, prompts: Sequence[SpeechRequest]) -> bool:
        assert self._pipeline.cache
        if has_changed := prompts is not self._pipeline.cache.prompts:
            self._pipeline.cache.list_prompts(prompts)
        return has_changed

    def _render(self, prompts: Sequence[SpeechRequest]) -> None:
        """Starts again for a new voice, alias or lexicon too, which change the cache's keys."""
        if (wanted := (self._pipeline.catalogue, prompts)) != self._rendered:
            self._rendered = wanted
            if self._rendering:
                self._rendering.cancel()
            if prompts:
                self._rendering = asyncio.create_task(prerender(self._pipeline, prompts))


def _differences(old: BaseModel, new: BaseModel, prefix: str = "") -> Iterator[str]:
    """The names of the settings that differ, other than those that are reloaded."""
    for field in sorted(old.model_fields_set | new.model_fields_set):
        before, after = getattr(old, field), getattr(new, field)
        if before != after and (name := prefix + field) not in _RELOADED:
            if isinstance(before, BaseModel):
                yield from _differences(before, after, f"{name}.")
            else:
                yield name
