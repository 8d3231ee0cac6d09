"""The base class of upstream engines. A subclass makes the request, and this checks the audio."""

import asyncio
import hashlib
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from pathlib import Path
from typing import ClassVar, NamedTuple
from urllib.parse import urlsplit

from engines.contract import Capabilities, Delivery, EngineError, EngineOptions, Samples, Segment
from engines.digest import code_digest
from engines.upstream.errors import UnreachableError, UpstreamError
from engines.upstream.pcm_decoder import PcmDecoder

_SLOWEST_RTF = 2


class Pcm(NamedTuple):
    """A chunk of mono 16-bit little-endian audio. It may end in the middle of a sample."""

    data: bytes
    sample_rate: int


class UpstreamEngine(ABC):
    """An engine on other servers. Onset chooses among `urls`, limits their load and probes them."""

    capabilities: Capabilities
    schemes: ClassVar[tuple[str, ...]] = ("http", "https")
    concurrency = 8
    """How many segments each URL may be working on at once, unless the settings say otherwise."""
    probe_delivery = Delivery()
    """Sent with each health check, for a model that refuses a request with no such hints."""

    def __init__(self, options: EngineOptions) -> None:
        if not options.urls:
            raise EngineError("url: this engine needs the address of its server.")
        if any(urlsplit(url).scheme not in self.schemes for url in options.urls):
            raise EngineError(f"url: it must begin with {':// or '.join(self.schemes)}://.")
        self.urls = options.urls
        self.concurrency = options.concurrency or self.concurrency
        self._options = options

    @abstractmethod
    def request(
        self, url: str, segment: Segment, headers: Mapping[str, str]
    ) -> AsyncGenerator[Pcm]:
        """Yield a segment's audio, and raise unless the upstream confirms that it finished.

        Closing the generator must stop the upstream's work.
        """

    def fetch(self) -> None:  # noqa: B027
        """Do nothing, since the upstream fetches its own model."""

    async def close(self) -> None:  # noqa: B027
        """Close the connections that are kept between requests."""

    @property
    def version(self) -> str:
        """A value for `Capabilities.version`. It misses a change of the upstream's model."""
        code = (Path(__file__).parent, Path(sys.modules[type(self).__module__].__file__ or ""))
        described = (code_digest(*code), sorted(self.urls), sorted(self._options.own.items()))
        return hashlib.sha256(repr(described).encode()).hexdigest()

    async def speak(
        self, url: str, segment: Segment, headers: Mapping[str, str]
    ) -> AsyncGenerator[Samples]:
        """Yield samples at the declared rate, and raise unless the whole segment arrives."""
        if key := self._options.api_key:
            headers = {**headers, "authorization": f"Bearer {key}"}
        decoder = PcmDecoder(segment, self.capabilities.sample_rate)
        # Waiting uses up the allowance and audio refills it, so a slow upstream times out too.
        allowance_s = timeout_s = self._options.timeout_s
        async with aclosing(self.request(url, segment, headers)) as pieces:
            while True:
                began, before_s = time.monotonic(), decoder.audio_s
                try:
                    async with asyncio.timeout(allowance_s):
                        piece = await anext(pieces, None)
                except TimeoutError:
                    kind = UpstreamError if decoder.audio_s else UnreachableError
                    raise kind(f"Its audio fell {timeout_s:g} s behind.") from None
                allowance_s -= time.monotonic() - began
                if len(samples := decoder.finish() if piece is None else decoder.add(*piece)):
                    yield samples
                if piece is None:
                    return
                earned_s = _SLOWEST_RTF * (decoder.audio_s - before_s)
                allowance_s = min(allowance_s + earned_s, timeout_s)
