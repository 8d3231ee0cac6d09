"""The operator's list of fixed prompts: reading it, and rendering it in spare time."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from typing import Any

from serve_app.audio.formats import format_of
from serve_app.settings import CacheSettings, Settings, SettingsError
from serve_app.settings.tables import Layout, validate_row
from serve_app.speech.cache.prompt_cache import LONGEST_PROMPT_S, is_short_enough
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.errors import (
    NothingToSayError,
    OverloadedError,
    SpeechError,
    TimedOutError,
    UnavailableError,
)
from serve_app.speech.pipeline import Pipeline
from serve_app.speech.request import SpeechRequest
from serve_app.speech.rows import SYNONYMS, Sound, read_sound_rows

logger = logging.getLogger(__name__)

_RETRY_S = 0.5
MAX_PROMPTS = 10_000


class _Prompt(Sound):
    text: str


def read_prompts(settings: CacheSettings) -> dict[SpeechRequest, str]:
    """Each request to render, and where the file asks for it."""
    if (path := settings.prompts) is None:
        return {}
    rows = read_sound_rows(path, Layout("text", _Prompt.model_fields, SYNONYMS), logger.warning)
    prompts: dict[SpeechRequest, str] = {}
    for count, place, row in rows:
        if count > MAX_PROMPTS:
            raise SettingsError(f"{path} has over {MAX_PROMPTS:,} prompts.")
        where = f"{path}, {place}"
        for request in _requests(row, settings, where):
            prompts.setdefault(request, where)
    if not prompts:
        raise SettingsError(f"{path} has no prompts.")
    return prompts


def _requests(row: dict[str, Any], settings: CacheSettings, where: str) -> Iterator[SpeechRequest]:
    prompt = validate_row(_Prompt, row, where)
    try:
        formats = [prompt.format] if prompt.format else list(map(format_of, settings.formats))
    except ValueError as error:
        raise SettingsError(f"cache.formats: {error}.") from None
    return (prompt.request(prompt.text, format) for format in formats)


def listed_prompts(
    settings: Settings, catalogue: Catalogue, checked: Container[SpeechRequest] = ()
) -> list[SpeechRequest]:
    """Reads the prompts file, and checks all but those in `checked`. An error names its line."""
    prompts = read_prompts(settings.cache)
    checker = Pipeline(catalogue, {}, settings.limits)
    # One format stands for the others of its row, since the checks do not depend on it.
    rows = {where: request for request, where in prompts.items() if request not in checked}
    for where, request in rows.items():
        try:
            if checker.planner_for(request).is_silent:
                raise NothingToSayError
        except SpeechError as error:
            raise SettingsError(f"{where}: {error}") from None
        if not is_short_enough(request):
            raise SettingsError(f"{where}: a prompt may take up to {LONGEST_PROMPT_S} s to say.")
    return list(prompts)


async def prerender(pipeline: Pipeline, prompts: Sequence[SpeechRequest]) -> None:
    """Each shard's prompts are rendered apart, so one that is down does not delay the others."""
    by_shard = defaultdict(list)
    for prompt in prompts:
        # A prompt's alias may have been removed, which the check of the file reports.
        with suppress(SpeechError):
            by_shard[pipeline.planner_for(prompt).speakers[0].shard.name].append(prompt)
        await asyncio.sleep(0)

    async def render_all(some: Sequence[SpeechRequest]) -> int:
        return sum([await _render(pipeline, prompt) for prompt in some])

    done = sum(await asyncio.gather(*map(render_all, by_shard.values())))
    logger.info("Rendered %d of %d listed prompts", done, len(prompts))


async def _render(pipeline: Pipeline, prompt: SpeechRequest) -> bool:
    while True:
        # A hit in memory never waits, so thousands in a row would block the event loop.
        await asyncio.sleep(0)
        try:
            async for _ in pipeline.speak(prompt, may_fall_back=False):
                pass
        except (UnavailableError, OverloadedError, TimedOutError):
            await asyncio.sleep(_RETRY_S)
        except Exception as error:
            logger.warning("The listed prompt %r failed: %r", prompt.text, error)
            return False
        else:
            return True
