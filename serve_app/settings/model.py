"""Every setting, with its type and default. docs/configuration.md says what each does."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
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
    model_validator,
)
from pydantic_core import PydanticUseDefault
from pydantic_settings import (
    BaseSettings,
    NoDecode,
    SettingsConfigDict,
)

from serve_app.text.languages import parse_language, primary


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


def _not_a_service_link(value: Any) -> Any:
    """Beside a Service named `onset`, Kubernetes sets ONSET_PORT to that Service's URL."""
    if isinstance(value, str) and value.startswith("tcp://"):
        raise PydanticUseDefault
    return value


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
        env_prefix="ONSET_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
    )

    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=1, le=65535), BeforeValidator(_not_a_service_link)] = 8000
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
