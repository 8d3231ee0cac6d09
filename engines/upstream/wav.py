"""Reading WAV as it arrives. Its header is the only place where a server states its rate."""

import re
import struct
from collections.abc import Iterator

from engines.upstream.engine import Pcm
from engines.upstream.errors import UnreachableError, UpstreamError

_RIFF = re.compile(rb"RIFF....WAVE", re.DOTALL)
_RIFF_BYTES = 12
_MOST_HEADER_BYTES = 65_536
_OPEN_ENDED = 0x7F00_0000
"""A writer that does not know the length gives 0, or a size near 2 or 4 GiB."""
_INTEGER_FORMATS = (1, 0xFFFE)


class WavStream:
    """One file, or several end to end, as from a server that writes one for each window."""

    def __init__(self) -> None:
        self._held = b""
        self._rate = 0
        self._left_bytes: float = 0
        """Of the present file's samples."""

    def feed(self, data: bytes) -> Iterator[Pcm]:
        self._held += data
        while self._held and (self._left_bytes or self._read_header()):
            count = int(min(len(self._held), self._left_bytes))
            if self._left_bytes > _OPEN_ENDED and (another := _RIFF.search(self._held)):
                count = self._left_bytes = another.start()
            yield Pcm(self._held[:count], self._rate)
            self._held = self._held[count:]
            self._left_bytes -= count

    def finish(self) -> None:
        if 0 < self._left_bytes < _OPEN_ENDED or self._held.startswith(b"RIFF"):
            raise UpstreamError("Its WAV is shorter than its header says.")

    def _read_header(self) -> bool:
        held = self._held
        if len(held) > _MOST_HEADER_BYTES and b"data" not in held[:_MOST_HEADER_BYTES]:
            raise UpstreamError(f"Its WAV has a header of over {_MOST_HEADER_BYTES:,} bytes.")
        if not (riff := _RIFF.match(held)):
            # After a file's samples, this is its tags.
            if len(held) >= _RIFF_BYTES and not self._rate:
                raise UnreachableError(f"Its answer is not a WAV, but begins {held[:20]!r}.")
            return False
        position = riff.end()
        while position + 8 <= len(held):
            name, size = struct.unpack_from("<4sI", held, position)
            position += 8
            if name == b"data":
                self._held = held[position:]
                self._left_bytes = size if 0 < size < _OPEN_ENDED else float("inf")
                return True
            if name == b"fmt " and position + 16 <= len(held):
                kind, channels, self._rate, bits = struct.unpack_from("<HHI6xH", held, position)
                if kind not in _INTEGER_FORMATS or (channels, bits) != (1, 16):
                    raise UnreachableError(f"Its WAV has {channels} channels of {bits} bits.")
            position += size + size % 2
        return False
