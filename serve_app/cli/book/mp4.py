"""Writes an M4B or M4A from its pieces' packets, with the index first.

FFmpeg's muxer keeps a record of every packet in memory, which is hundreds of megabytes for a long
book. This one copies the index from the work file. The boxes are those of ISO 14496-12, with
Apple's tags and chapter track, and Nero's chapter list.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise
from struct import pack
from typing import IO

from serve_app.cli.book.cover import image_codec
from serve_app.cli.book.encoding import Encoding
from serve_app.cli.book.track import Track
from serve_app.cli.book.work_file import WorkFile

_LEAD_IN_SAMPLES = 1024
_MILLISECONDS = 1000
_MAX_NERO_CHAPTERS = _MAX_NERO_TITLE_BYTES = 255
_AUDIO_ID, _CHAPTERS_ID = 1, 2
_V0 = bytes(4)
"""A box's version and flags."""
_IDENTITY = pack(">9I", 1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30)
_UNDETERMINED_LANGUAGE = 0x55C4
_AUDIOBOOK = b"\x02"
_DATA_TYPES = {"binary": 0, "text": 1, "mjpeg": 13, "png": 14, "integer": 21}


def write_mp4(file: IO[bytes], track: Track, work: WorkFile, encoding: Encoding) -> None:
    brand = b"M4A " if track.number else b"M4B "
    file.write(_box(b"ftyp", brand, bytes(4), brand, b"mp42isom"))
    index, index_at = _Index(file, track, work, encoding), file.tell()
    # The index holds the audio's position, which depends on the index's own size.
    index.write(0)
    data_at = file.tell() + 16
    file.seek(index_at)
    index.write(data_at)
    file.write(pack(">I4sQ", 1, b"mdat", 16 + sum(map(len, index.titles)) + sum(index.piece_bytes)))
    file.writelines(index.titles)
    file.writelines(map(work.packets, track.keys))


class _Index:
    """The `moov` box. Each piece is one chunk of the audio track."""

    def __init__(self, file: IO[bytes], track: Track, work: WorkFile, encoding: Encoding) -> None:
        self._file, self._track, self._work, self._encoding = file, track, work, encoding
        self._counts = list(map(work.packet_count, track.keys))
        self.piece_bytes = list(map(work.packet_bytes, track.keys))
        self.titles = [_title_sample(title) for title, _ in track.chapters]
        packets = accumulate(sum(map(work.packet_count, keys)) for _, keys in track.chapters)
        self._edges_ms = [0, *(round(encoding.duration_s(n) * _MILLISECONDS) for n in packets)]
        self._edges_ms[-1] -= _LEAD_IN_SAMPLES * _MILLISECONDS // encoding.sample_rate + 1
        self._duration_ms = self._edges_ms[-1]

    def write(self, data_at: int) -> None:
        with self._open(b"moov"):
            rest = pack(">IH10x", 1 << 16, 1 << 8), _IDENTITY, pack(">24xI", _CHAPTERS_ID + 1)
            self._file.write(_box(b"mvhd", _times(_MILLISECONDS, self._duration_ms), *rest))
            self._write_audio(data_at + sum(map(len, self.titles)))
            self._file.write(self._chapter_track(data_at))
            self._file.write(_box(b"udta", self._nero_chapters(), _tags(self._track)))

    @contextmanager
    def _open(self, name: bytes, *first: bytes) -> Iterator[None]:
        """A box that is too large to build in memory."""
        start = self._file.tell()
        self._file.write(_box(name, *first))
        yield
        end = self._file.tell()
        self._file.seek(start)
        self._file.write(pack(">I", end - start))
        self._file.seek(end)

    def _write_audio(self, audio_at: int) -> None:
        encoding, count = self._encoding, sum(self._counts)
        edit = pack(">IIQqI", 1 << 24, 1, self._duration_ms, _LEAD_IN_SAMPLES, 1 << 16)
        track = (
            _track_header(_AUDIO_ID, self._duration_ms),
            _box(b"edts", _box(b"elst", edit)),
            _box(b"tref", _box(b"chap", pack(">I", _CHAPTERS_ID))),
        )
        media = _media_header(b"soun", encoding.sample_rate, count * encoding.packet_samples)
        offsets = list(accumulate(self.piece_bytes[:-1], initial=audio_at))
        tables = (
            _table(b"stsd", [_audio_description(encoding)]),
            _table(b"stts", [pack(">II", count, encoding.packet_samples)]),
            _table(b"stsc", [pack(">III", i, n, 1) for i, n in enumerate(self._counts, 1)]),
            _table(b"co64", [pack(">Q", offset) for offset in offsets]),
            # To decode an AAC packet, a player needs the one before it.
            _box(b"sgpd", pack(">I4sIIh", 1 << 24, b"roll", 2, 1, -1)),
            _box(b"sbgp", _V0, pack(">4sIII", b"roll", 1, count, 1)),
        )
        with (
            self._open(b"trak", *track),
            self._open(b"mdia", media),
            self._open(b"minf", _box(b"smhd", bytes(8)), _in_this_file()),
            self._open(b"stbl", *tables),
            self._open(b"stsz", _V0, pack(">II", 0, count)),
        ):
            self._file.writelines(map(self._work.sizes, self._track.keys))

    def _chapter_track(self, titles_at: int) -> bytes:
        sizes = list(map(len, self.titles))
        fonts = _box(b"ftab", pack(">HHB", 1, 1, 0))
        tables = (
            _table(b"stsd", [_box(b"text", pack(">6xHI18xH6x", 1, 1, 1), fonts)]),
            _table(b"stts", [pack(">II", 1, b - a) for a, b in pairwise(self._edges_ms)]),
            _table(b"stsc", [pack(">III", 1, 1, 1)]),
            _box(b"stsz", _V0, pack(f">II{len(sizes)}I", 0, len(sizes), *sizes)),
            _table(b"stco", [pack(">I", at) for at in accumulate(sizes[:-1], initial=titles_at)]),
        )
        graphics = _box(b"gmin", _V0, pack(">4H4x", 0x40, 0x8000, 0x8000, 0x8000))
        general = _box(b"gmhd", graphics, _box(b"text", _IDENTITY))
        information = _box(b"minf", general, _in_this_file(), _box(b"stbl", *tables))
        media = _box(b"mdia", _media_header(b"text", _MILLISECONDS, self._duration_ms), information)
        return _box(b"trak", _track_header(_CHAPTERS_ID, self._duration_ms), media)

    def _nero_chapters(self) -> bytes:
        """Left out if it cannot hold them all, since some players would then show only those."""
        if len(self.titles) > _MAX_NERO_CHAPTERS:
            return b""
        entries = []
        for (title, _), start_ms in zip(self._track.chapters, self._edges_ms, strict=False):
            short = title.encode()[:_MAX_NERO_TITLE_BYTES].decode(errors="ignore").encode()
            entries.append(pack(">QB", start_ms * 10_000, len(short)) + short)
        return _box(b"chpl", pack(">I4xB", 1 << 24, len(entries)), *entries)


def _box(name: bytes, *parts: bytes) -> bytes:
    return pack(">I4s", 8 + sum(map(len, parts)), name) + b"".join(parts)


def _table(name: bytes, entries: Sequence[bytes]) -> bytes:
    return _box(name, _V0, pack(">I", len(entries)), *entries)


def _times(timescale: int, duration: int) -> bytes:
    """Version 1 has 64 bits. At 24 kHz, a signed 32 bits run out after 24.8 hours."""
    if duration < 1 << 31:
        return pack(">12xII", timescale, duration)
    return pack(">I16xIQ", 1 << 24, timescale, duration)


def _track_header(id: int, duration_ms: int) -> bytes:
    # The chapter track is not enabled, or players would show it as subtitles.
    flags, volume = (3, 1 << 8) if id == _AUDIO_ID else (2, 0)
    fields = pack(">I16xI4xQ12xH2x", 1 << 24 | flags, id, duration_ms, volume)
    return _box(b"tkhd", fields, _IDENTITY, bytes(8))


def _media_header(handler: bytes, timescale: int, duration: int) -> bytes:
    header = _box(b"mdhd", _times(timescale, duration), pack(">H2x", _UNDETERMINED_LANGUAGE))
    return header + _box(b"hdlr", pack(">8x4s13x", handler))


def _in_this_file() -> bytes:
    return _box(b"dinf", _table(b"dref", [_box(b"url ", pack(">I", 1))]))


def _audio_description(encoding: Encoding) -> bytes:
    def descriptor(tag: int, *parts: bytes) -> bytes:
        return bytes([tag, sum(map(len, parts))]) + b"".join(parts)

    aac = pack(">BB3xII", 0x40, 0x15, encoding.bit_rate, encoding.bit_rate)
    decoder = descriptor(4, aac, descriptor(5, encoding.open().extradata or b""))
    stream = descriptor(3, pack(">HB", _AUDIO_ID, 0), decoder, descriptor(6, b"\x02"))
    fields = pack(">6xH8xHH4xI", 1, 1, 16, encoding.sample_rate << 16)
    return _box(b"mp4a", fields, _box(b"esds", _V0, stream))


def _title_sample(title: str) -> bytes:
    is_utf8 = _box(b"encd", pack(">I", 0x100))
    return pack(">H", len(title.encode())) + title.encode() + is_utf8


def _tags(track: Track) -> bytes:
    def tag(name: bytes, kind: str, value: bytes) -> bytes:
        return _box(name, _box(b"data", pack(">I4x", _DATA_TYPES[kind]), value))

    texts = {b"\xa9nam": track.title, b"\xa9alb": track.album, b"\xa9gen": "Audiobook"}
    texts |= {b"\xa9ART": track.author, b"aART": track.author}
    tags = [tag(name, "text", text.encode()) for name, text in texts.items() if text]
    tags.append(tag(b"stik", "integer", _AUDIOBOOK))
    if track.number:
        tags.append(tag(b"trkn", "binary", pack(">2xHH2x", *track.number)))
    if track.cover:
        tags.append(tag(b"covr", str(image_codec(track.cover)), track.cover))
    handler = _box(b"hdlr", pack(">8x4s4s9x", b"mdir", b"appl"))
    return _box(b"meta", _V0, handler, _box(b"ilst", *tags))
