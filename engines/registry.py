"""From an engine's name in the settings to the engine."""

import pkgutil

from engines.contract import Engine, EngineError, EngineOptions

_BUILT_IN = {"kokoro": "engines.kokoro.engine:Kokoro"}


def create_engine(name: str, options: EngineOptions) -> Engine:
    """`name` is a built-in name, or an import path such as `my_package.speech:MyEngine`."""
    try:
        factory = pkgutil.resolve_name(_BUILT_IN.get(name.lower(), name))
    except (ImportError, AttributeError, ValueError) as error:
        raise EngineError(
            f"Cannot load the engine {name!r} ({error}). "
            f"Give {', '.join(_BUILT_IN)}, or an import path such as my_package.speech:MyEngine."
        ) from error
    if not callable(factory):
        raise EngineError(f"The engine {name!r} is not a class. Write it as module:Class.")
    engine: Engine = factory(options)
    return engine
