"""The base of every upstream engine. A subclass writes one request, and this vets the answer."""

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

from engines.contract import Capabilities, EngineError, EngineOptions, Samples, Segment
from engines.digest import digest_of
from engines.upstream.errors import UnreachableError, UpstreamError
from engines.upstream.reception import Reception

_SLOWEST_RTF = 2


class Pcm(NamedTuple):
    """Mono, 16 bits, little-endian. A piece may end in the middle of a sample."""

    data: bytes
    sample_rate: int


class UpstreamEngine(ABC):
    """The platform chooses among `urls`, limits the requests to each, and probes them."""

    capabilities: Capabilities
    schemes: ClassVar[tuple[str, ...]] = ("http", "https")
    concurrency = 8
    """Segments at once for each upstream, unless the settings say otherwise."""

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
        """Raise unless the upstream says that it finished. Closing this must stop its work."""

    def fetch(self) -> None:  # noqa: B027
        """The upstream fetches its own model."""

    async def close(self) -> None:  # noqa: B027
        """Close the connections that are kept between requests."""

    @property
    def version(self) -> str:
        """For `Capabilities`. An upstream does not tell when its model changes."""
        code = (Path(__file__).parent, Path(sys.modules[type(self).__module__].__file__ or ""))
        described = (digest_of(*code), sorted(self.urls), sorted(self._options.own.items()))
        return hashlib.sha256(repr(described).encode()).hexdigest()

    async def speak(
        self, url: str, segment: Segment, headers: Mapping[str, str]
    ) -> AsyncGenerator[Samples]:
        """Sound at the declared rate. It ends without an error only if the segment is whole."""
        if key := self._options.api_key:
            headers = {**headers, "authorization": f"Bearer {key}"}
        reception = Reception(segment, self.capabilities.sample_rate)
        # Waiting spends this, and audio earns it back. So a trickle fails, as silence does.
        patience_s = timeout_s = self._options.timeout_s
        async with aclosing(self.request(url, segment, headers)) as pieces:
            while True:
                began, before_s = time.monotonic(), reception.audio_s
                try:
                    async with asyncio.timeout(patience_s):
                        piece = await anext(pieces, None)
                except TimeoutError:
                    kind = UpstreamError if reception.audio_s else UnreachableError
                    raise kind(f"It fell {timeout_s:g} s behind.") from None
                patience_s -= time.monotonic() - began
                if len(samples := reception.finish() if piece is None else reception.add(*piece)):
                    yield samples
                if piece is None:
                    return
                earned_s = _SLOWEST_RTF * (reception.audio_s - before_s)
                patience_s = min(patience_s + earned_s, timeout_s)
