"""Loads the settings. Flags override `ONSET_*` variables, which override a YAML file."""

import os
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any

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
from serve_app.settings.structured import read_yaml as read_yaml

_PREFIX = Settings.model_config["env_prefix"]
_CONFIG_VARIABLE = f"{_PREFIX}CONFIG"
# Kubernetes sets these in every pod if a Service in its namespace is named "onset…".
_SERVICE_LINK = re.compile(r".*_(SERVICE_HOST|SERVICE_PORT(_.*)?|PORT|PORT_\d+_.*)")


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Returns the validated settings. A flag whose value is None counts as not given."""
    _reject_unknown_variables()
    named = config or os.environ.get(_CONFIG_VARIABLE)
    from_file = _read_file(Path(named)) if named else {}
    file = Path(named).absolute() if named and _can_be_read_again(Path(named)) else None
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


def _can_be_read_again(path: Path) -> bool:
    """A pipe cannot, and a name for a file descriptor means another file in another process."""
    return path.is_file() and path.parent not in (Path("/dev"), Path("/dev/fd"))


def _read_file(path: Path) -> dict[str, Any]:
    try:
        content = read_yaml(path)
    except SettingsError as error:
        # This is how PyYAML refuses the brace of `[${NAME}]`.
        if "but got '{'" not in str(error):
            raise
        raise SettingsError(
            f"{error}. Onset does not expand ${{NAME}}. Put a secret in its own variable, such as "
            f"{_PREFIX}API_KEYS."
        ) from None
    if not isinstance(content, dict | None):
        raise SettingsError(f"{path} must hold settings as `key: value` lines.")
    return _nested({key: value for key, value in (content or {}).items() if value is not None})


def _nested(written: dict[Any, Any]) -> dict[str, Any]:
    """Reads `limits.text_chars: 5` as `limits: {text_chars: 5}`."""
    nested = {str(key): value for key, value in written.items() if "." not in str(key)}
    for key in (key for key in written if "." in str(key)):
        *sections, name = key.split(".")
        inner = nested
        for section in sections:
            if not isinstance(existing := inner.get(section, {}), dict):
                raise SettingsError(f"{key}: {section} already has a value. Remove one.")
            # A copy, since a YAML anchor may share the mapping with another setting.
            inner[section] = dict(existing)
            inner = inner[section]
        if name in inner:
            raise SettingsError(f"{key} is given twice. Remove one.")
        inner[name] = written[key]
    return nested


def _reject_unknown_variables() -> None:
    known = [_CONFIG_VARIABLE, *(_PREFIX + name.upper() for name in Settings.model_fields)]
    for variable in os.environ:
        name = variable.upper().partition("__")[0]
        if name.startswith(_PREFIX) and name not in known and not _SERVICE_LINK.fullmatch(name):
            raise SettingsError(f"{variable} is not a setting.{_hint(name, known)}")


def _explain(error: Any) -> str:
    # In `{key:secret}`, which lacks a space, YAML takes the secret to be part of the name.
    where = ".".join(re.sub(r"(?s)([:=\s]).+", r"\1…", str(part)) for part in error["loc"])
    if error["type"] == "placeholder":
        variable = "__".join(part.upper() for part in error["loc"] if isinstance(part, str))
        return f"{where}: {error['msg']}. Put the secret itself in {_PREFIX}{variable}."
    if error["type"] != "extra_forbidden":
        return f"{where}: {error['msg'].removeprefix('Value error, ')}.".removeprefix(": ")
    known = [key for model in SECTIONS for key in model.model_fields]
    known += Settings.model_fields
    key = str(error["loc"][-1])
    hint = _hint(key.lower(), [k for k in known if k != key])
    # A comma in an unquoted key makes a name of the rest of it.
    if error["loc"][0] == "named_keys" and not hint:
        return f"named_keys.{error['loc'][1]} takes only {', '.join(NamedKey.model_fields)}."
    if re.fullmatch(r"\d{3}", key):
        hint = " Between braces, write a number with no commas."
    return f"{where} is not a setting.{hint}"


def _hint(name: str, known: list[str]) -> str:
    return "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, 1, 0.75))
