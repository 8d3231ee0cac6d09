"""A TCP proxy on loopback that simulates delay, jitter and packet loss."""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

_PACKET_BYTES = 1448
_MIN_RETRANSMIT_S = 0.2


@dataclass
class LossyProxy:
    """A lost packet delays all later ones by a round trip plus Linux's minimum TCP timeout.

    That is TCP's slowest recovery from one loss. Congestion control is left out.
    """

    url: str
    """The server's URL. Changing it sends new connections elsewhere."""
    delay_s: float = 0
    """The delay in each direction."""
    jitter_s: float = 0
    loss: float = 0
    connections: int = 0
    _rng: random.Random = field(default_factory=lambda: random.Random(0))
    _open: set[asyncio.StreamWriter] = field(default_factory=set)
    _silenced: set[asyncio.StreamWriter] = field(default_factory=set)

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[str]:
        with closing(await asyncio.start_server(self._forward, "127.0.0.1", 0)) as server:
            try:
                yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            finally:
                self.cut()

    def cut(self) -> None:
        """Resets the connections that are open."""
        for writer in self._open:
            writer.transport.abort()

    def silence(self) -> None:
        """Drops all further data on the open connections, without closing them."""
        self._silenced |= self._open

    async def _forward(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.connections += 1
        address = urlsplit(self.url)
        with closing(writer), suppress(OSError):
            far_reader, far_writer = await asyncio.open_connection(address.hostname, address.port)
            self._open |= {writer, far_writer}
            await asyncio.gather(self._pump(reader, far_writer), self._pump(far_reader, writer))
            self._open -= {writer, far_writer}

    async def _pump(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        in_transit: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

        async def deliver() -> None:
            while (packet := await in_transit.get())[1]:
                await asyncio.sleep(packet[0] - time.monotonic())
                if writer not in self._silenced and not writer.is_closing():
                    writer.write(packet[1])

        with closing(writer):
            delivering = asyncio.create_task(deliver())
            with suppress(OSError):
                while data := await reader.read(_PACKET_BYTES):
                    in_transit.put_nowait((time.monotonic() + self._transit_s(), data))
            in_transit.put_nowait((0, b""))
            await delivering

    def _transit_s(self) -> float:
        transit_s = self.delay_s + self._rng.uniform(-self.jitter_s, self.jitter_s)
        timeout_s = 2 * self.delay_s + _MIN_RETRANSMIT_S
        while self._rng.random() < self.loss:
            transit_s, timeout_s = transit_s + timeout_s, 2 * timeout_s
        return transit_s
