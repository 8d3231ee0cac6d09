"""Loads the settings. Flags override `ONSET_*` variables, which override a YAML file."""

import os
import re
from collections import Counter
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_settings import BaseSettings, InitSettingsSource, PydanticBaseSettingsSource

from serve_app.settings.model import (
    LOADING_FROM,
    SECTIONS,
    NamedKey,
    Settings,
    SettingsError,
    Source,
)

_PREFIX = Settings.model_config["env_prefix"]
_CONFIG_VARIABLE = f"{_PREFIX}CONFIG"
# Kubernetes sets these in every pod if a Service in its namespace is named "onset…".
_SERVICE_LINK = re.compile(r".*_(SERVICE_HOST|SERVICE_PORT(_.*)?|PORT|PORT_\d+_.*)")
_MAX_FILE_BYTES = 1_000_000
_QUOTED_VALUE = re.compile(r"""\b(alias|anchor|handle|tag) ['"].*""")
"""PyYAML quotes a value that begins with *, & or !, and that value may be a key."""


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Rejects a repeated key. PyYAML would silently keep only its last value."""
        keys = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        for key, count in keys.items():
            if count > 1:
                raise ValueError(f"it has {key!r} twice")
        return super().construct_mapping(node, deep)


class _TextLoader(_Loader):
    yaml_implicit_resolvers = {}  # noqa: RUF012


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Returns the validated settings. A flag whose value is None counts as not given."""
    _reject_unknown_variables()
    named = config or os.environ.get(_CONFIG_VARIABLE)
    file = Path(named).absolute() if named else None
    from_file = _read_file(Path(named)) if named else {}
    # A pipe or standard input cannot be read a second time.
    if file and (
        not file.is_file() or file.is_relative_to("/dev/fd") or file.parent == Path("/dev")
    ):
        file = None
    flags = {name: value for name, value in flags.items() if value is not None}
    home = Path(os.path.expanduser("~"))  # noqa: PTH111
    return _load(Source(file, flags, Path.cwd(), home), from_file)


def load_again(settings: Settings) -> Settings:
    """Returns what the same flags, variables and file give now."""
    source = settings.source
    return _load(source, _read_file(source.file)) if source.file else settings


def _load(source: Source, from_file: dict[str, Any]) -> Settings:
    class Layered(Settings):
        @classmethod
        def settings_customise_sources(
            cls,
            settings_cls: type[BaseSettings],
            init_settings: PydanticBaseSettingsSource,
            env_settings: PydanticBaseSettingsSource,
            dotenv_settings: PydanticBaseSettingsSource,
            file_secret_settings: PydanticBaseSettingsSource,
        ) -> tuple[PydanticBaseSettingsSource, ...]:
            return init_settings, env_settings, InitSettingsSource(settings_cls, from_file)

    token = LOADING_FROM.set(source)
    try:
        layered = Layered(**source.flags)
    except ValidationError as error:
        raise SettingsError("\n".join(map(_explain, error.errors()))) from None
    except ValueError as error:
        raise SettingsError(f"{error}: a variable for a whole section must hold JSON.") from None
    finally:
        LOADING_FROM.reset(token)
    settings = Settings.model_construct(layered.model_fields_set, **dict(layered))
    settings._source = source
    return settings


def read_yaml(path: Path, *, as_text: bool = False) -> Any:
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise SettingsError(f"{path} is over {_MAX_FILE_BYTES:,} bytes.")
        with path.open("rb") as stream:
            return yaml.load(stream, _TextLoader if as_text else _Loader)
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        problem = _QUOTED_VALUE.sub(r"\1", str(error))
        raise SettingsError(f"{path} is not valid YAML: {' '.join(problem.split())}") from None


def _read_file(path: Path) -> dict[str, Any]:
    content = read_yaml(path)
    if not isinstance(content, dict | None):
        raise SettingsError(f"{path} must hold settings as `key: value` lines.")
    return {str(key): value for key, value in (content or {}).items() if value is not None}


def _reject_unknown_variables() -> None:
    known = [_CONFIG_VARIABLE, *(_PREFIX + name.upper() for name in Settings.model_fields)]
    for variable in os.environ:
        name = variable.upper().partition("__")[0]
        if name.startswith(_PREFIX) and name not in known and not _SERVICE_LINK.fullmatch(name):
            raise SettingsError(f"{variable} is not a setting.{_hint(name, known)}")


def _explain(error: Any) -> str:
    # In `{key:secret}`, which lacks a space, YAML takes the secret to be part of the name.
    where = ".".join(re.sub(r"(?s)([:=\s]).+", r"\1…", str(part)) for part in error["loc"])
    if error["type"] != "extra_forbidden":
        return f"{where}: {error['msg'].removeprefix('Value error, ')}.".removeprefix(": ")
    known = [key for model in SECTIONS for key in model.model_fields]
    known += Settings.model_fields
    key = str(error["loc"][-1])
    hint = _hint(key.lower(), [k for k in known if k != key])
    # A comma in an unquoted key makes a name of the rest of it.
    if error["loc"][0] == "named_keys" and not hint:
        return f"named_keys.{error['loc'][1]} takes only {', '.join(NamedKey.model_fields)}."
    return f"{where} is not a setting.{hint}"


def _hint(name: str, known: list[str]) -> str:
    return "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, 1, 0.75))
