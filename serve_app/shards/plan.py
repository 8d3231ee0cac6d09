"""Which shards the settings call for, and what each can say. No model is loaded to find out."""

from dataclasses import dataclass, replace

from engines.contract import Capabilities, EngineOptions
from engines.kokoro.layout import installed_languages
from engines.registry import create_engine
from serve_app.settings import Replicas, Settings, SettingsError, ShardSettings
from serve_app.text.languages import primary

_DEFAULT_SHARDS = {"en": ("en", "es", "fr", "hi", "it", "pt"), "zh": ("zh", "ja")}
"""Under Ray each shard loads the model, and the lesser-used languages add little to that."""


@dataclass(frozen=True)
class ShardPlan:
    name: str
    engine: str
    options: EngineOptions
    capabilities: Capabilities
    replicas: Replicas
    gpus: float
    pool: str | None = None

    def only(self, language: str) -> "ShardPlan":
        return replace(self, options=replace(self.options, languages=(primary(language),)))


def plan_shards(settings: Settings) -> list[ShardPlan]:
    shards = settings.shards or _default_shards(settings.languages)
    offered = [tag for shard in shards.values() for tag in shard.languages]
    wanted = settings.languages or offered
    if missing := [tag for tag in wanted if tag not in offered]:
        raise SettingsError(f"languages: no shard speaks {', '.join(missing)}.")
    return [
        _plan(name, shard, languages, settings)
        for name, shard in shards.items()
        if (languages := tuple(tag for tag in shard.languages if tag in wanted))
    ]


def _default_shards(languages: tuple[str, ...] | None) -> dict[str, ShardSettings]:
    """Each language that is asked for by name gets a Kokoro shard of its own."""
    if languages:
        return {tag: ShardSettings(languages=(tag,)) for tag in languages}
    installed = installed_languages()
    return {
        name: ShardSettings(languages=tuple(tag for tag in tags if tag in installed))
        for name, tags in _DEFAULT_SHARDS.items()
    }


def _plan(
    name: str, shard: ShardSettings, languages: tuple[str, ...], settings: Settings
) -> ShardPlan:
    # Where cards are shared out, a shard with no share must keep off them.
    left_out = settings.ray and not shard.gpus and any(s.gpus for s in settings.shards.values())
    options = EngineOptions(
        shard.languages,
        settings.cache_dir,
        settings.model_dir,
        settings.runtime,
        settings.precision,
        shard.threads or settings.threads,
        "cpu" if left_out else settings.device,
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
