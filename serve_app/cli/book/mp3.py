"""Writes a chapter's MP3 from its pieces' packets."""

import struct
from fractions import Fraction
from typing import IO

import av
import numpy as np

from serve_app.cli.book.cover import image_type
from serve_app.cli.book.encoding import SIZE, Encoding
from serve_app.cli.book.track import Track
from serve_app.cli.book.work_file import WorkFile

_FRONT_COVER = b"\x03"


def write_mp3(file: IO[bytes], track: Track, work: WorkFile, encoding: Encoding) -> None:
    file.write(_id3(track))
    with av.open(file, "w", "mp3", container_options={"id3v2_version": "0"}) as container:
        stream = container.add_stream(encoding.codec, encoding.sample_rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate, position = encoding.bit_rate, 0
        for key in track.keys:
            packets, start = work.packets(key), 0
            for size in np.frombuffer(work.sizes(key), SIZE).tolist():
                packet = av.Packet(packets[start : start + size])
                packet.stream, packet.time_base = stream, Fraction(1, encoding.sample_rate)
                packet.pts = packet.dts = position
                container.mux(packet)
                start, position = start + size, position + encoding.packet_samples


def _id3(track: Track) -> bytes:
    """An ID3v2.3 tag, which more players read than the later version."""
    texts = {b"TIT2": track.title, b"TALB": track.album, b"TCON": "Audiobook"}
    texts |= {b"TPE1": track.author, b"TPE2": track.author}
    texts[b"TRCK"] = "/".join(map(str, track.number or ()))
    frames = {name: b"\x01" + text.encode("utf-16") for name, text in texts.items() if text}
    if track.cover:
        media_type = str(image_type(track.cover)).encode()
        frames[b"APIC"] = b"\0" + media_type + b"\0" + _FRONT_COVER + b"\0" + track.cover
    body = b"".join(struct.pack(">4sI2x", name, len(data)) + data for name, data in frames.items())
    return b"ID3\x03\0\0" + bytes(len(body) >> shift & 0x7F for shift in (21, 14, 7, 0)) + body
