"""Works out the shards and their voices from the settings, without loading a model."""

from dataclasses import dataclass, replace

from engines.contract import Capabilities, EngineError, EngineOptions
from engines.kokoro.layout import installed_languages
from engines.registry import create_engine, is_built_in
from engines.upstream import UpstreamEngine
from serve_app.settings import Replicas, Settings, SettingsError, ShardSettings
from serve_app.text.languages import primary

_DEFAULT_SHARDS = {"en": ("en", "es", "fr", "hi", "it", "pt"), "zh": ("zh", "ja")}
"""Few shards, because under Ray each loads the model, while a language adds little memory."""


@dataclass(frozen=True)
class ShardPlan:
    name: str
    engine: str
    options: EngineOptions
    capabilities: Capabilities
    replicas: Replicas
    gpus: float
    pool: str | None = None
    fallback: tuple[str, ...] = ()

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
    if shard.url and shard.timeout_s >= settings.limits.wait_s:
        raise SettingsError(f"shards.{name}.timeout_s: it must be under limits.wait_s.")
    options = _options(shard, settings)
    voices = _capabilities(name, shard.engine, options).voices
    order = [voice.lower() for voice in shard.voices]
    if unknown := [v for v in shard.voices if v.lower() not in {v.id.lower() for v in voices}]:
        raise SettingsError(
            f"shards.{name}.voices: {shard.engine} has no voice {', '.join(unknown)} "
            f"in {', '.join(shard.languages)}."
        )

    options = replace(options, languages=languages)
    capabilities = _capabilities(name, shard.engine, options)
    chosen = [voice for id in order for voice in voices if voice.id.lower() == id] or voices
    kept = tuple(voice for voice in chosen if voice in capabilities.voices)
    if not kept:
        raise SettingsError(f"shards.{name} has no voice in {', '.join(languages)}.")
    replicas = Replicas.model_validate(settings.replicas) if settings.replicas else shard.replicas
    capabilities = replace(capabilities, voices=kept)
    placement = (replicas, shard.gpus, shard.pool)
    return ShardPlan(name, shard.engine, options, capabilities, *placement, shard.fallback)


def _options(shard: ShardSettings, settings: Settings) -> EngineOptions:
    # If other shards reserve GPUs, a shard that reserves none must run on the CPU.
    left_out = settings.ray and not shard.gpus and any(s.gpus for s in settings.shards.values())
    # The top-level `model_dir` applies only to Kokoro and to the operator's own engines.
    has_own_model = is_built_in(shard.engine) and shard.engine.lower() != "kokoro"
    return EngineOptions(
        shard.languages,
        settings.cache_dir,
        shard.model_dir or (None if has_own_model else settings.model_dir),
        settings.runtime,
        settings.precision,
        shard.threads or settings.threads,
        "cpu" if left_out else settings.device,
        voices=shard.voices,
        own=shard.options,
        urls=shard.url,
        api_key=shard.api_key.get_secret_value() if shard.api_key else None,
        concurrency=shard.concurrency,
        timeout_s=shard.timeout_s,
    )


def _capabilities(shard: str, name: str, options: EngineOptions) -> Capabilities:
    try:
        engine = create_engine(name, options)
    except EngineError as error:
        raise EngineError(f"shards.{shard}: {error}") from error
    if options.urls and not isinstance(engine, UpstreamEngine):
        raise SettingsError(f"shards.{shard}.url: {name} runs in this process, and takes none.")
    return engine.capabilities
