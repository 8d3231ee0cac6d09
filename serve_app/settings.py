"""Every setting, read from flags, then `ONSET_*` variables, then a YAML file."""

import os
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from serve_app.text.languages import parse_language, primary

_PREFIX = "ONSET_"
CONFIG_VARIABLE = "ONSET_CONFIG"
# Kubernetes sets these in every pod beside a Service whose name begins with "onset".
_SERVICE_LINK = re.compile(r".*_(SERVICE_HOST|SERVICE_PORT(_.*)?|PORT|PORT_\d+_.*)")
_MAX_FILE_BYTES = 1_000_000


class SettingsError(Exception):
    """The message names the setting, and is written for an operator."""


def _as_list(value: Any) -> Any:
    return re.findall(r"[^,\s]+", value) if isinstance(value, str) else value


def _language(tag: str) -> str:
    if (parsed := parse_language(tag)) is None:
        raise ValueError(f"{tag!r} is not a language such as en or zh")
    return primary(parsed)


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


_Commas = BeforeValidator(_as_list)
_AnyCase = BeforeValidator(_lower)
Languages = Annotated[
    tuple[Annotated[str, AfterValidator(_language)], ...],
    _Commas,
    Field(min_length=1),
    AfterValidator(lambda tags: tuple(dict.fromkeys(tags))),
]
Names = Annotated[tuple[str, ...], _Commas]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
ShardName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]
ReplicaCount = Annotated[int, Field(ge=1, le=1000)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Replicas(_Section):
    min: ReplicaCount = 1
    max: ReplicaCount = 1

    @model_validator(mode="before")
    @classmethod
    def _fixed_count(cls, value: Any) -> Any:
        value = value if isinstance(value, dict) else {"min": value}
        return {"max": value.get("min", 1), **value}

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min > self.max:
            raise ValueError("min is above max")
        return self


class ShardSettings(_Section):
    engine: str = "kokoro"
    languages: Languages
    voices: Names = ()
    """If given, the shard offers only these, and the first of a language is its default."""
    replicas: Replicas = Replicas()
    gpus: Annotated[float, Field(ge=0)] = 0


class Limits(_Section):
    text_chars: PositiveInt = 100_000
    body_bytes: PositiveInt = 2 * 1024 * 1024
    wait_s: PositiveFloat = 120
    """How long a request waits for a shard's next event."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX,
        env_nested_delimiter="__",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
    )

    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=1, le=65535)] = 8000
    ray: bool = False
    api_keys: Annotated[tuple[SecretStr, ...], NoDecode, _Commas] = ()
    limits: Limits = Limits()
    log_level: Annotated[Literal["debug", "info", "warning", "error"], _AnyCase] = "info"

    languages: Annotated[Languages | None, NoDecode] = None
    replicas: ReplicaCount | None = None
    shards: dict[ShardName, ShardSettings] = {}
    aliases: dict[str, Names] = {}

    model_dir: Folder | None = None
    cache_dir: Folder = Field(default_factory=lambda: platformdirs.user_cache_path("onset"))
    runtime: Annotated[Literal["auto", "openvino", "onnxruntime"], _AnyCase] = "auto"
    precision: Annotated[Literal["auto", "fp32", "bf16"], _AnyCase] = "auto"
    threads: Annotated[int, Field(ge=1, le=1024)] | None = None


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """A flag that is None was not given."""
    _reject_unknown_variables()
    named = config or os.environ.get(CONFIG_VARIABLE)
    from_file = _read_file(Path(named)) if named else {}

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

    try:
        layered = Layered(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        raise SettingsError("\n".join(map(_explain, error.errors()))) from None
    except ValueError as error:
        raise SettingsError(f"{error}: a variable for a whole section must hold JSON.") from None
    return Settings.model_construct(**dict(layered))


def _read_file(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise SettingsError(f"{path} is over {_MAX_FILE_BYTES:,} bytes.")
        with path.open("rb") as stream:
            content = yaml.safe_load(stream)
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(content, dict | None):
        raise SettingsError(f"{path} must hold settings as `key: value` lines.")
    return {str(key): value for key, value in (content or {}).items() if value is not None}


def _reject_unknown_variables() -> None:
    known = [CONFIG_VARIABLE, *(_PREFIX + name.upper() for name in Settings.model_fields)]
    for variable in os.environ:
        name = variable.upper().partition("__")[0]
        if name.startswith(_PREFIX) and name not in known and not _SERVICE_LINK.fullmatch(name):
            raise SettingsError(f"{variable} is not a setting.{_hint(name, known)}")


def _explain(error: Any) -> str:
    where = ".".join(map(str, error["loc"]))
    if error["type"] != "extra_forbidden":
        return f"{where}: {error['msg'].removeprefix('Value error, ')}."
    known = [key for model in (Settings, ShardSettings, Limits) for key in model.model_fields]
    key = str(error["loc"][-1])
    return f"{where} is not a setting.{_hint(key.lower(), [k for k in known if k != key])}"


def _hint(name: str, known: list[str]) -> str:
    return "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, 1, 0.75))
