"""Creates an engine from its name in the settings."""

import pkgutil
from typing import TYPE_CHECKING

from engines.contract import Engine, EngineError, EngineOptions

if TYPE_CHECKING:
    from engines.upstream import UpstreamEngine

_BUILT_IN = {
    "kokoro": "engines.kokoro.engine:Kokoro",
    "piper": "engines.piper.engine:Piper",
    "vllm-omni": "engines.vllm_omni:VllmOmni",
    "magpie": "engines.magpie:create",
    "vibevoice": "engines.vibevoice:VibeVoice",
}


def is_built_in(name: str) -> bool:
    return name.lower() in _BUILT_IN


def create_engine(name: str, options: EngineOptions) -> "Engine | UpstreamEngine":
    """Build the engine with this built-in name or import path, such as `my_package:MyEngine`."""
    try:
        factory = pkgutil.resolve_name(_BUILT_IN.get(name.lower(), name))
    except (ImportError, AttributeError, ValueError) as error:
        raise EngineError(
            f"Cannot load the engine {name!r} ({error}). "
            f"Give {', '.join(_BUILT_IN)}, or an import path such as my_package.speech:MyEngine."
        ) from error
    if not callable(factory):
        raise EngineError(f"The engine {name!r} is not a class. Write it as module:Class.")
    engine: Engine | UpstreamEngine = factory(options)
    return engine
