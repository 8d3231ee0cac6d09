"""An upstream engine for Qwen3-TTS on vLLM-Omni, or any server with OpenAI's `/v1/audio/speech`."""

import base64
import json
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, Literal

import httpx
from pydantic import Field

from engines.contract import (
    MAX_INSTRUCTIONS_CHARS,
    Capabilities,
    Delivery,
    EngineError,
    EngineOptions,
    Gender,
    Segment,
    Voice,
)
from engines.options import OwnOptions
from engines.upstream import Pcm, UnreachableError, UpstreamEngine, UpstreamError, error_for_status
from engines.upstream.errors import quoted
from engines.upstream.wav import WavStream

_LANGUAGES = {
    **{"zh": "Chinese", "en": "English", "ja": "Japanese", "ko": "Korean", "de": "German"},
    **{"fr": "French", "ru": "Russian", "pt": "Portuguese", "es": "Spanish", "it": "Italian"},
}
_SPEAKERS: dict[str, tuple[Gender, str]] = {
    "ryan": ("male", "en"),
    "aiden": ("male", "en"),
    "vivian": ("female", "zh"),
    "serena": ("female", "zh"),
    "uncle_fu": ("male", "zh"),
    "dylan": ("male", "zh"),
    "eric": ("male", "zh"),
    "ono_anna": ("female", "ja"),
    "sohee": ("female", "ko"),
}
"""The gender and native language of Qwen3-TTS CustomVoice's speakers, who are all multilingual."""
_KEEP_ALIVE_S = 60
_INSTRUCTIONS_CHARS = 500
"""vLLM-Omni's limit, unless it is started with `--tts-max-instructions-length`."""


class _Options(OwnOptions):
    model: str | None = None
    instructions: str | None = None
    task_type: Literal["CustomVoice", "VoiceDesign", "Base"] | None = None
    ref_audio: str | None = None
    ref_text: str | None = None
    """A Base checkpoint clones the recording at the URL `ref_audio`, which says `ref_text`."""
    max_instructions_chars: Annotated[int, Field(ge=1, le=MAX_INSTRUCTIONS_CHARS)] | None = None
    initial_codec_chunk_frames: Annotated[int, Field(ge=0, le=25)] = 12
    """Qwen3-TTS sends this many frames of 80 ms first, and then 25 at a time. The first must play
    for as long as the next 25 take to make, which vLLM-Omni's own default of 1 never does."""
    stream_format: Literal["sse", "audio"] = "sse"
    """With `sse`, an event confirms that the audio is complete. Some servers refuse `sse`."""
    send_language: bool = True
    """False for a server other than vLLM-Omni, which gets only OpenAI's fields and limits."""
    sample_rate: Annotated[int, Field(ge=8_000, le=48_000)] = 24_000
    """Audio that arrives at another rate is resampled to this one."""


class VllmOmni(UpstreamEngine):
    def __init__(self, options: EngineOptions) -> None:
        super().__init__(options)
        self._own = own = _Options.of(options)
        usual_limit = _INSTRUCTIONS_CHARS if own.send_language else MAX_INSTRUCTIONS_CHARS
        limit = own.max_instructions_chars or usual_limit
        if len(own.instructions or "") > limit:
            raise EngineError(f"options.instructions: over max_instructions_chars, {limit:,}.")
        if own.task_type == "Base" and not (options.voices or own.ref_audio):
            raise EngineError("voices: name those uploaded to Base, or give options.ref_audio.")
        if own.task_type == "VoiceDesign" and not own.instructions:
            self.probe_delivery = Delivery("A calm, clear voice.")
        able = Capabilities.bare(
            tuple(v for tag in options.languages for v in _voices(tag, options.voices)),
            own.sample_rate,
            version=self.version,
            delivery=("instructions",),
        )
        self.capabilities = replace(able, max_instructions_chars=limit)

    def body(self, segment: Segment) -> dict[str, Any]:
        own, language = self._own, segment.language
        fields = {
            "input": segment.spoken,
            "voice": segment.voice[0][0],
            "instructions": segment.delivery.instructions or own.instructions,
            "response_format": "wav",
            **own.model_dump(
                include={"model", "task_type", "ref_audio", "ref_text", "stream_format"}
            ),
        }
        if own.send_language:
            fields["language"] = _LANGUAGES.get(language, language)
            fields["initial_codec_chunk_frames"] = own.initial_codec_chunk_frames
        return {name: value for name, value in fields.items() if value}

    async def request(
        self, url: str, segment: Segment, headers: Mapping[str, str]
    ) -> AsyncGenerator[Pcm]:
        address, wav = f"{url.removesuffix('/v1')}/v1/audio/speech", WavStream()
        try:
            async with (
                self._http.stream("POST", address, json=self.body(segment), headers=headers) as got,
                aclosing(_audio_in(got)) as chunks,
            ):
                async for chunk in chunks:
                    for piece in wav.feed(chunk):
                        yield piece
        except httpx.ConnectError as error:
            raise UnreachableError(f"Cannot connect: {error}") from None
        except httpx.HTTPError as error:
            raise UpstreamError(f"The connection broke: {error!r}") from None
        for piece in wav.finish():
            yield piece

    async def close(self) -> None:
        await self._http.aclose()

    @cached_property
    def _http(self) -> httpx.AsyncClient:
        # Onset itself limits the number of requests and their time, so httpx must not.
        limits = httpx.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_S)
        transport = httpx.AsyncHTTPTransport(limits=limits)
        return httpx.AsyncClient(transport=transport, timeout=None)


def _voices(language: str, names: tuple[str, ...]) -> list[Voice]:
    natives_first = sorted(_SPEAKERS, key=lambda name: _SPEAKERS[name][1] != language)
    return [
        Voice(name, name, language, _SPEAKERS.get(name.lower(), ("unknown",))[0])
        for name in names or natives_first
    ]


async def _audio_in(response: httpx.Response) -> AsyncGenerator[bytes]:
    if response.status_code != 200:
        await response.aread()
        raise error_for_status(response.status_code, response.text)
    # A server may ignore `stream_format`.
    if not response.headers.get("content-type", "").startswith("text/event-stream"):
        async for chunk in response.aiter_bytes():
            yield chunk
        return
    is_done = False
    # Read to the very end, or the connection could not be used again.
    async for line in response.aiter_lines():
        if line.startswith("data:") and (data := line[5:].strip()) != "[DONE]":
            audio, is_last = _event(data)
            is_done |= is_last
            yield audio
    if not is_done:
        raise UpstreamError("Its events ended with no speech.audio.done.")


def _event(data: str) -> tuple[bytes, bool]:
    try:
        event = json.loads(data)
        if "error" in event:
            raise UpstreamError(f"It reported {quoted(event['error'])}")
        audio = base64.b64decode(event.get("audio") or event.get("delta") or "", validate=True)
        return audio, event["type"] == "speech.audio.done"
    except (ValueError, TypeError, KeyError, AttributeError):
        raise UpstreamError(f"Cannot read its event {quoted(data)}") from None
