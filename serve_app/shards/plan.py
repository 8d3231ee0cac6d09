"""Which shards the settings call for, and what each can say. No model is loaded to find out."""

from dataclasses import dataclass, replace

from engines.contract import Capabilities, EngineOptions
from engines.registry import create_engine
from serve_app.settings import Replicas, Settings, SettingsError, ShardSettings

_DEFAULT_LANGUAGES = ("en", "zh")


@dataclass(frozen=True)
class ShardPlan:
    name: str
    engine: str
    options: EngineOptions
    capabilities: Capabilities
    replicas: Replicas
    gpus: float
    pool: str | None = None


def plan_shards(settings: Settings) -> list[ShardPlan]:
    """With no `shards` setting there is one Kokoro shard for each language."""
    shards = settings.shards or {
        tag: ShardSettings(languages=(tag,)) for tag in settings.languages or _DEFAULT_LANGUAGES
    }
    offered = [tag for shard in shards.values() for tag in shard.languages]
    wanted = settings.languages or offered
    if missing := [tag for tag in wanted if tag not in offered]:
        raise SettingsError(f"languages: no shard speaks {', '.join(missing)}.")
    return [
        _plan(name, shard, languages, settings)
        for name, shard in shards.items()
        if (languages := tuple(tag for tag in shard.languages if tag in wanted))
    ]


def _plan(
    name: str, shard: ShardSettings, languages: tuple[str, ...], settings: Settings
) -> ShardPlan:
    options = EngineOptions(
        shard.languages,
        settings.cache_dir,
        settings.model_dir,
        settings.runtime,
        settings.precision,
        shard.threads or settings.threads,
    )
    voices = {voice.id: voice for voice in create_engine(shard.engine, options).capabilities.voices}
    if unknown := [voice for voice in shard.voices if voice not in voices]:
        raise SettingsError(
            f"shards.{name}.voices: {shard.engine} has no voice {', '.join(unknown)} "
            f"in {', '.join(shard.languages)}."
        )

    options = replace(options, languages=languages)
    capabilities = create_engine(shard.engine, options).capabilities
    chosen = [voices[voice] for voice in shard.voices or voices]
    kept = tuple(voice for voice in chosen if voice in capabilities.voices)
    if not kept:
        raise SettingsError(f"shards.{name} has no voice in {', '.join(languages)}.")
    replicas = Replicas.model_validate(settings.replicas) if settings.replicas else shard.replicas
    capabilities = replace(capabilities, voices=kept)
    return ShardPlan(name, shard.engine, options, capabilities, replicas, shard.gpus, shard.pool)
