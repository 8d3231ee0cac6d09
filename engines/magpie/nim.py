"""An upstream engine for Magpie, through a NIM's streaming gRPC interface."""

from collections.abc import AsyncGenerator, Mapping
from typing import Any
from urllib.parse import urlsplit

import grpc
from google.protobuf import descriptor_pb2, message_factory

from engines.contract import Capabilities, EngineError, EngineOptions, RejectedError, Segment, Voice
from engines.magpie.speakers import GENDERS, SAMPLE_RATE
from engines.options import OwnOptions
from engines.subdivision import subdivide
from engines.upstream import BusyError, Pcm, UnreachableError, UpstreamEngine, UpstreamError
from engines.upstream.errors import quoted
from engines.upstream.pcm_decoder import require_plausible_length

_LOCALES = "en-US es-US fr-FR de-DE zh-CN vi-VN it-IT hi-IN ja-JP ko-KR ar-XA pt-BR"
_LOCALE_OF = {locale[:2]: locale for locale in _LOCALES.split()}
_DEFAULT_VOICES = ("Magpie-Multilingual.EN-US.Aria", "Magpie-Multilingual.EN-US.Jason")
_REQUEST_CHARS = 200
"""The same limit as Pipecat's. The model is made for requests of up to about 20 s."""
_ERRORS: dict[str, type[Exception]] = {
    **dict.fromkeys(("INVALID_ARGUMENT", "NOT_FOUND"), RejectedError),
    "RESOURCE_EXHAUSTED": BusyError,
    **dict.fromkeys(("UNAVAILABLE", "UNIMPLEMENTED"), UnreachableError),
    **dict.fromkeys(("UNAUTHENTICATED", "PERMISSION_DENIED"), UnreachableError),
}
_CHANNEL = (
    ("grpc.enable_http_proxy", 0),
    # By default a channel would go on failing for up to two minutes after its server is back.
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1000),
)
METHOD = "/nvidia.riva.tts.RivaSpeechSynthesis/SynthesizeOnline"
LINEAR_PCM = 1


def _message(name: str, **fields: tuple[int, str]) -> Any:
    """Define the needed fields of a Riva message. NVIDIA's client pins an old `websockets`."""
    file = descriptor_pb2.FileDescriptorProto(name=f"{name}.proto", syntax="proto3")
    message = file.message_type.add(name=name)
    for field, (number, kind) in fields.items():
        message.field.add(name=field, number=number, type=f"TYPE_{kind}", label="LABEL_OPTIONAL")
    return message_factory.GetMessages([file])[name]


Request = _message(
    "SynthesizeSpeechRequest",
    text=(1, "STRING"),
    language_code=(2, "STRING"),
    encoding=(3, "INT32"),
    sample_rate_hz=(4, "INT32"),
    voice_name=(5, "STRING"),
)
Response = _message("SynthesizeSpeechResponse", audio=(1, "BYTES"))


class _Options(OwnOptions):
    function_id: str | None = None
    """Only NVIDIA's hosted endpoint needs this."""


class NimMagpie(UpstreamEngine):
    schemes = ("grpc", "grpcs")

    def __init__(self, options: EngineOptions) -> None:
        super().__init__(options)
        self._own = _Options.of(options)
        self._channels: dict[str, Any] = {}
        if unknown := [tag for tag in options.languages if tag not in _LOCALE_OF]:
            raise EngineError(f"languages: Magpie has {', '.join(_LOCALE_OF)}, not {unknown[0]}.")
        names = options.voices or _DEFAULT_VOICES
        self.capabilities = Capabilities.bare(
            tuple(_describe(name, _LOCALE_OF[tag]) for tag in options.languages for name in names),
            SAMPLE_RATE,
            version=self.version,
        )

    async def request(
        self, url: str, segment: Segment, headers: Mapping[str, str]
    ) -> AsyncGenerator[Pcm]:
        if self._own.function_id:
            headers = {**headers, "function-id": self._own.function_id}
        synthesise = self._channel(url).stream_stream(
            METHOD, Request.SerializeToString, Response.FromString
        )
        for text in subdivide(segment.spoken, _REQUEST_CHARS):
            request = Request(
                text=text,
                language_code=_LOCALE_OF[segment.language],
                encoding=LINEAR_PCM,
                sample_rate_hz=SAMPLE_RATE,
                voice_name=segment.voice[0][0],
            )
            call = synthesise([request], metadata=tuple(headers.items()))
            size_bytes = 0
            try:
                async for response in call:
                    size_bytes += len(response.audio)
                    yield Pcm(response.audio, SAMPLE_RATE)
            except grpc.aio.AioRpcError as error:
                code = error.code().name
                message = f"It answered {code}: {quoted(error.details())}"
                raise _ERRORS.get(code, UpstreamError)(message) from None
            finally:
                call.cancel()
            require_plausible_length(size_bytes / 2 / SAMPLE_RATE, text)

    async def close(self) -> None:
        while self._channels:
            await self._channels.popitem()[1].close()

    def _channel(self, url: str) -> Any:
        if url not in self._channels:
            scheme, target, *_ = urlsplit(url)
            self._channels[url] = (
                grpc.aio.secure_channel(target, grpc.ssl_channel_credentials(), _CHANNEL)
                if scheme == "grpcs"
                else grpc.aio.insecure_channel(target, _CHANNEL)
            )
        return self._channels[url]


def _describe(name: str, locale: str) -> Voice:
    """Describe a voice from its name, which is `model.locale.speaker` and perhaps `.emotion`."""
    words = name.split(".")[2:] or [name]
    return Voice(name, " ".join(words), locale, GENDERS.get(words[0], "unknown"))
