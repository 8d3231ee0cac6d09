"""Every setting, with its type and default. docs/configuration.md says what each does."""

import os
import re
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    SecretStr,
    StringConstraints,
    TypeAdapter,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError, PydanticUseDefault
from pydantic_settings import (
    BaseSettings,
    NoDecode,
    SettingsConfigDict,
)

from serve_app.text.languages import parse_language, primary

MIN_LOUDNESS, MAX_LOUDNESS = -40, -12
"""In LUFS. Speech cannot be made louder than that without heavy compression."""

SECRET_NAMES = ("api_keys", "key", "api_key", "redis_url", "redis_password")
PLACEHOLDER = re.compile(
    r"\$\{[A-Za-z_][^{}]*\}|\$\([A-Z_][A-Z\d_]*\)|^\$?\{\{|^\$[A-Z]+(_[A-Z\d]+)*$|^%[A-Z_]+%$"
)
"""What a shell, Kubernetes or a template should have replaced. As a key, anyone could guess it."""
BARE_PLACEHOLDER = re.compile(r"\$\{[A-Za-z_][^{}]*\}|\$\([A-Z_][A-Z\d_]*\)")
"""A variable or a key file is refused only if it is all this, so any real secret has a place."""


class SettingsError(Exception):
    """A setting is invalid. The message names it, and is written for an operator."""


@dataclass(frozen=True)
class Source:
    """Where settings came from, so that any process can load them again.

    All sources are equal, so that settings are compared by their values alone.
    """

    file: Path | None = field(default=None, compare=False)
    flags: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    folder: Path = field(default=Path(), compare=False)
    home: Path = field(default=Path("~"), compare=False)
    """What relative paths and `~` meant at first. Ray's processes have another home folder."""

    def resolve(self, path: Path) -> Path:
        path = self.home.joinpath(*path.parts[1:]) if path.parts[:1] == ("~",) else path
        return (self.folder / path.expanduser()).absolute()


LOADING_FROM = ContextVar("LOADING_FROM", default=Source())  # noqa: B039


def _as_list(value: Any) -> Any:
    return re.findall(r"[^,\s]+", value) if isinstance(value, str) else value


def _as_voices(value: Any) -> Any:
    """A blend may have spaces around its plus signs and weights."""
    return (
        _as_list(re.sub(r"\s*\+\s*|\s+(?=\()", lambda m: m[0].strip(), value))
        if isinstance(value, str)
        else value
    )


def _language(tag: str) -> str:
    if (parsed := parse_language(tag)) is None:
        raise ValueError(f"{tag!r} is not a language such as en or zh")
    return primary(parsed)


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _not_a_service_link(value: Any) -> Any:
    """Ignores the URL that Kubernetes puts in ONSET_PORT when a Service is named `onset`."""
    if isinstance(value, str) and value.startswith("tcp://"):
        raise PydanticUseDefault
    return value


def _origin(written: str) -> str:
    origin = written.lower().removesuffix("/")
    if origin != "*" and not re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/*?#]+", origin):
        raise ValueError(f"{written!r} is not * or an origin such as https://app.example.com")
    return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", origin)


def _without_commas(value: Any) -> Any:
    is_grouped = isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", value)
    return value.replace(",", "") if is_grouped else value


def _in_bytes(value: Any) -> Any:
    # ByteSize alone would read "1,5 MB" as one byte.
    has_unit = isinstance(value, str) and re.fullmatch(r"(?i)\d+(\.\d+)?\s*[kmg]?i?b", value)
    return int(TypeAdapter(ByteSize).validate_python(value)) if has_unit else value


def _not_a_placeholder(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value()
    variables = (value for name, value in os.environ.items() if name.upper().startswith("ONSET_"))
    is_in_variable = any(text in value for value in variables)
    if BARE_PLACEHOLDER.fullmatch(text) if is_in_variable else PLACEHOLDER.search(text):
        raise PydanticCustomError("placeholder", "it names a variable, which Onset does not expand")
    return secret


def _redis_url(url: SecretStr) -> SecretStr:
    # The message leaves the value out, since it may hold a password.
    if not re.match(r"(?i)\s*(rediss?(\+sentinel)?|unix):", url.get_secret_value()):
        raise ValueError(
            "it must begin with redis://, rediss://, redis+sentinel://, rediss+sentinel:// or "
            "unix://. Redis Cluster is not supported"
        )
    return url


def _header_safe(key: SecretStr) -> SecretStr:
    if not re.fullmatch("[!-~]+", value := key.get_secret_value().strip()):
        raise ValueError("it must be ASCII with no spaces")
    return SecretStr(value)


def _upstream_url(url: str) -> str:
    # Addresses are logged. The message leaves this one out, since it may hold a password.
    if not re.fullmatch(r"[a-z]+://[^/@?#]+(/[^?#]*)?", url) or urlsplit(url).port == 0:
        raise ValueError("it must be like http://host:8091, with no password or query")
    return url.rstrip("/")


_Commas = BeforeValidator(_as_list)
_AnyCase = BeforeValidator(_lower)
_Thousands = BeforeValidator(_without_commas)
_Count = Annotated[PositiveInt, _Thousands]
_Bytes = Annotated[_Count, BeforeValidator(_in_bytes)]
_Secret = Annotated[SecretStr, AfterValidator(_not_a_placeholder)]
Languages = Annotated[
    tuple[Annotated[str, AfterValidator(_language)], ...],
    _Commas,
    Field(min_length=1),
    AfterValidator(lambda tags: tuple(dict.fromkeys(tags))),
]
Names = Annotated[tuple[str, ...], _Commas]
Folder = Annotated[Path, AfterValidator(lambda path: LOADING_FROM.get().resolve(path))]
SHARD_NAME = "[A-Za-z0-9][A-Za-z0-9_-]{0,39}"
ShardName = Annotated[str, StringConstraints(pattern=f"^{SHARD_NAME}$")]
ReplicaCount = Annotated[int, Field(ge=1, le=1000)]
Threads = Annotated[int, Field(ge=1, le=1024)]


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
    threads: Threads | None = None
    pool: ShardName | None = None
    """The group of Ray workers that runs the shard. By default it has the shard's name."""
    fallback: Names = ()
    """Other shards' voices. While this shard is down, the first that has the language speaks."""
    model_dir: Folder | None = None
    options: dict[str, bool | int | float | str] = {}
    """Options that are passed to the engine."""

    url: Annotated[
        tuple[Annotated[str, AfterValidator(_upstream_url)], ...],
        _Commas,
        Field(max_length=256),
        AfterValidator(lambda urls: tuple(dict.fromkeys(urls))),
        WithJsonSchema({"type": ["string", "array"], "items": {"type": "string"}}),
    ] = ()
    api_key: Annotated[_Secret, AfterValidator(_header_safe)] | None = None
    concurrency: Annotated[int, Field(ge=1, le=10_000), _Thousands] | None = None
    timeout_s: Annotated[float, Field(gt=0, le=3600)] = 10


class Limits(_Section):
    text_chars: _Count = 100_000
    body_bytes: _Bytes = 2 * 1024 * 1024
    batch_items: _Count = 1000
    wait_s: PositiveFloat = 120
    """How long a request waits for a shard's next event."""
    idle_s: PositiveFloat = 300
    """How long a duplex or Wyoming connection may be silent."""
    pause_s: PositiveFloat = 60
    """The longest pause that a text may ask for."""
    connections: _Count = 4096
    """Open connections, for each port of a process."""
    headers_s: PositiveFloat = 10
    """How long a client may take to send a request's headers."""
    body_s: PositiveFloat = 30
    """How long a client may take to send a body, or a socket's message."""
    unfinished_bytes: _Bytes = 64 << 20
    """The memory that all unfinished requests together may hold, for each port of a process."""
    voices: _Count = 200
    """The operator's own voices and named blends, together."""
    voice_bytes: _Bytes = 2 << 20
    """One voice's file."""


class AdmissionSettings(_Section):
    utilisation: Annotated[float, Field(gt=0, le=1)] = 0.85
    """The share of a replica's time that admission may reserve for live streams."""
    queue: Annotated[NonNegativeInt, _Thousands] = 64
    wait_s: NonNegativeFloat = 10
    spare_replicas: NonNegativeInt = 0


class LivenessSettings(_Section):
    probe_s: PositiveFloat = 30
    hang_s: PositiveFloat = 20


class DrainSettings(_Section):
    delay_s: NonNegativeFloat = 0
    limit_s: NonNegativeFloat = 30
    file: Folder | None = None

    @property
    def longest_s(self) -> float:
        """The longest that a drain can take, including time for the last bytes to be sent."""
        return self.delay_s + self.limit_s + 10


class ScalingSettings(_Section):
    target_load: PositiveFloat = 0.6
    up_delay_s: NonNegativeFloat = 5
    down_delay_s: NonNegativeFloat = 300
    ingress: Replicas = Replicas(min=1, max=4)
    ingress_connections: _Count = 50


class CacheSettings(_Section):
    prompts: Folder | None = None
    formats: Annotated[Names, NoDecode] = ("mp3", "wav", "pcm")
    ttl_s: Annotated[float, Field(ge=1, le=365 * 86_400), _Thousands] = 86_400
    entry_bytes: _Bytes = 4 << 20
    memory_bytes: _Bytes = 64 << 20


class KeyLimits(_Section):
    streams: _Count | None = None
    chars_per_minute: _Count | None = None
    manage_voices: bool = False
    """Whether the key may add and delete voices."""


class NamedKey(KeyLimits):
    key: Annotated[_Secret, Field(min_length=1)] | None = None
    """It may be left out only with `keys_dir`, where the file `key_NAME` holds it."""


SECTIONS: tuple[type[BaseModel], ...] = (*_Section.__subclasses__(), NamedKey)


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
    wyoming_port: Annotated[int, Field(ge=1, le=65535)] | None = None
    ray: bool = False
    api_keys: Annotated[tuple[_Secret, ...], NoDecode, _Commas] = ()
    named_keys: dict[ShardName, NamedKey] = {}
    keys_dir: Folder | None = None
    key_limits: KeyLimits = KeyLimits()
    origins: Annotated[tuple[Annotated[str, AfterValidator(_origin)], ...], NoDecode, _Commas] = ()
    limits: Limits = Limits()
    log_level: Annotated[Literal["debug", "info", "warning", "error"], _AnyCase] = "info"
    log_text: bool = False

    admission: AdmissionSettings = AdmissionSettings()
    liveness: LivenessSettings = LivenessSettings()
    drain: DrainSettings = DrainSettings()
    scaling: ScalingSettings = ScalingSettings()
    cache: CacheSettings = CacheSettings()
    redis_url: Annotated[_Secret, AfterValidator(_redis_url)] | None = None
    redis_password: _Secret | None = None

    languages: Annotated[Languages | None, NoDecode] = None
    replicas: ReplicaCount | None = None
    shards: dict[ShardName, ShardSettings] = {}
    aliases: dict[str, Annotated[tuple[str, ...], BeforeValidator(_as_voices)]] = {}
    lexicon: Folder | None = None
    voices_dir: Folder | None = None
    loudness: Annotated[float, Field(ge=MIN_LOUDNESS, le=MAX_LOUDNESS)] | None = None

    model_dir: Folder | None = None
    cache_dir: Folder = Field(default_factory=lambda: platformdirs.user_cache_path("onset"))
    device: Annotated[Literal["auto", "cpu", "cuda"], _AnyCase] = "auto"
    runtime: Annotated[
        Literal["auto", "native", "openvino", "onnxruntime", "torch", "tensorrt"], _AnyCase
    ] = "auto"
    precision: Annotated[Literal["auto", "fp32", "bf16", "int8", "fp16"], _AnyCase] = "auto"
    threads: Threads | None = None

    _source: Source = PrivateAttr(Source())

    @property
    def source(self) -> Source:
        return self._source

    @model_validator(mode="after")
    def _named_keys_have_keys(self) -> Self:
        for name, named in self.named_keys.items():
            if not (named.key or self.keys_dir):
                raise ValueError(f"named_keys.{name}.key: it is required without keys_dir")
        return self
