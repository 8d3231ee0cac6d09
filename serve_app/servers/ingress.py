"""Builds the ingress application with its pipeline, cache and Redis, embedded or on Ray."""

import gc
from collections.abc import Mapping, Sequence

from fastapi import FastAPI

from serve_app.api.app import create_app
from serve_app.redis_link import RedisLink
from serve_app.settings import Settings
from serve_app.shards.interface import Shard
from serve_app.speech.cache.prompt_cache import PromptCache
from serve_app.speech.cache.stores import MemoryStore, RedisStore
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.pipeline import Pipeline
from serve_app.speech.request import SpeechRequest


def create_ingress(
    settings: Settings,
    catalogue: Catalogue,
    shards: Mapping[str, Shard],
    prompts: Sequence[SpeechRequest],
) -> FastAPI:
    url, password = (
        secret.get_secret_value() if secret else None
        for secret in (settings.redis_url, settings.redis_password)
    )
    redis = RedisLink(url, password) if url else None
    store = RedisStore(settings.cache, redis) if redis else MemoryStore(settings.cache)
    cache = PromptCache(settings.cache, store, prompts)
    app = create_app(
        settings, Pipeline(catalogue, shards, settings.limits, cache, settings.loudness), redis
    )
    if settings.ray:
        # A reload causes full collections, which would otherwise walk every loaded module.
        gc.freeze()
    return app
