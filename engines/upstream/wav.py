"""Parses WAV as it arrives. Its header is the only place where a server states its sample rate."""

import math
import re
import struct
from collections.abc import Iterator

from engines.upstream.engine import Pcm
from engines.upstream.errors import UnreachableError, UpstreamError

_RIFF = re.compile(rb"RIFF....WAVE", re.DOTALL)
_RIFF_SO_FAR = re.compile(rb"RI(F(F.{0,4}(W(AV?)?)?)?)?\Z|R\Z", re.DOTALL)
_RIFF_BYTES = 12
_CHUNK_NAME = re.compile(rb"[A-Za-z][A-Za-z0-9 ]{3}")
_MOST_TAG_BYTES = 65_536
_OPEN_ENDED = 0x7F00_0000
"""A server that does not know the data's length writes 0, or a size near 2 or 4 GiB."""
_INTEGER_FORMATS = (1, 0xFFFE)


class WavStream:
    """Parses one WAV file, or several in a row from a server that sends one for each window."""

    def __init__(self) -> None:
        self._held = b""
        self._has_begun = False
        self._rate = 0
        self._left_bytes: float = 0
        """How many bytes of samples the current file still has."""

    def feed(self, data: bytes) -> Iterator[Pcm]:
        self._held += data
        while self._left_bytes or self._read_chunk():
            if self._left_bytes:
                if count := self._sample_bytes():
                    yield Pcm(self._take(count), self._rate)
                elif self._left_bytes:
                    return

    def finish(self) -> Iterator[Pcm]:
        if self._left_bytes == math.inf:
            yield Pcm(self._take(len(self._held)), self._rate)
        elif self._left_bytes or self._held:
            raise UpstreamError("Its WAV's length does not match its header.")

    def _sample_bytes(self) -> int:
        count = len(self._held)
        if self._left_bytes == math.inf:
            if another := _RIFF.search(self._held):
                self._left_bytes = another.start()
            elif maybe := _RIFF_SO_FAR.search(self._held, max(count - _RIFF_BYTES, 0)):
                count = maybe.start()
        count = int(min(count, self._left_bytes))
        self._left_bytes -= count
        return count

    def _read_chunk(self) -> bool:
        """Consume one RIFF chunk, or a data chunk's header. Return False if it is incomplete."""
        if len(self._held) < (_RIFF_BYTES if self._held[:4] == b"RIFF" else 8):
            return False
        if _RIFF.match(self._held):
            self._has_begun = bool(self._take(_RIFF_BYTES))
            return True
        if not self._has_begun:
            raise UnreachableError(f"Its answer is not a WAV, but begins {self._held[:20]!r}.")
        name, size = struct.unpack_from("<4sI", self._held)
        if name == b"data":
            self._left_bytes, size = size if 0 < size < _OPEN_ENDED else math.inf, 0
        elif not _CHUNK_NAME.match(name) or size > _MOST_TAG_BYTES:
            raise UpstreamError("Its WAV's length does not match its header.")
        if len(self._held) < 8 + size + size % 2:
            return False
        chunk = self._take(8 + size + size % 2)
        if name == b"fmt " and size >= 16:
            kind, channels, self._rate, bits = struct.unpack_from("<HHI6xH", chunk, 8)
            if kind not in _INTEGER_FORMATS or (channels, bits) != (1, 16):
                raise UnreachableError(f"Its WAV has {channels} channels of {bits} bits.")
        return True

    def _take(self, count: int) -> bytes:
        taken, self._held = self._held[:count], self._held[count:]
        return taken
