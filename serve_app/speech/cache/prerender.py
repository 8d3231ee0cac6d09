"""Checking the listed prompts at start, and rendering them in spare time."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Sequence

from serve_app.settings import Settings, SettingsError
from serve_app.speech.cache.prompt_cache import LONGEST_PROMPT_S, is_short_enough
from serve_app.speech.cache.prompts_file import read_prompts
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

logger = logging.getLogger(__name__)

_RETRY_S = 0.5


def listed_prompts(settings: Settings, catalogue: Catalogue) -> list[SpeechRequest]:
    """Reads and checks the prompts file. A mistake stops the server, and its line is named."""
    prompts = read_prompts(settings.cache)
    checker = Pipeline(catalogue, {}, settings.limits)
    for request, where in prompts.items():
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
        by_shard[pipeline.planner_for(prompt).speakers[0].shard.name].append(prompt)
        await asyncio.sleep(0)

    async def render_all(some: Sequence[SpeechRequest]) -> int:
        return sum([await _render(pipeline, prompt) for prompt in some])

    done = sum(await asyncio.gather(*map(render_all, by_shard.values())))
    logger.info("Rendered %d of %d listed prompts", done, len(prompts))


async def _render(pipeline: Pipeline, prompt: SpeechRequest) -> bool:
    while True:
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
