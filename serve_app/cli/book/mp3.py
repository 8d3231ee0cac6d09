"""Writes a chapter's MP3 from its pieces' packets."""

from fractions import Fraction
from typing import IO

import av
import numpy as np
from av.packet import PacketSideData

from serve_app.cli.book.cover import image_codec
from serve_app.cli.book.encoding import SIZE, Encoding
from serve_app.cli.book.track import Track
from serve_app.cli.book.work_file import WorkFile


def write_mp3(file: IO[bytes], track: Track, work: WorkFile, encoding: Encoding) -> None:
    tags = {"title": track.title, "album": track.album, "genre": "Audiobook"}
    tags |= {"artist": track.author, "album_artist": track.author}
    tags["track"] = "/".join(map(str, track.number or ()))
    # More players read ID3v2.3 than the later version.
    with av.open(file, "w", "mp3", container_options={"id3v2_version": "3"}) as container:
        container.metadata.update({name: text for name, text in tags.items() if text})
        stream = container.add_stream(encoding.codec, encoding.sample_rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate, position = encoding.bit_rate, 0
        if track.cover:
            cover = av.Packet(track.cover)
            # The muxer requires a size, but does not store it.
            picture = container.add_mux_stream(str(image_codec(track.cover)), width=1, height=1)
            picture.metadata["comment"] = "Cover (front)"
            cover.stream, cover.pts, cover.dts, cover.time_base = picture, 0, 0, Fraction(1)
            container.mux(cover)
        for key in track.keys:
            packets, start = work.packets(key), 0
            for size in np.frombuffer(work.sizes(key), SIZE).tolist():
                packet = av.Packet(packets[start : start + size])
                packet.stream, packet.time_base = stream, Fraction(1, encoding.sample_rate)
                packet.pts = packet.dts = position
                if not position:
                    packet.set_sidedata(_lead_in(encoding))
                container.mux(packet)
                start, position = start + size, position + encoding.packet_samples


def _lead_in(encoding: Encoding) -> PacketSideData:
    """The encoder notes its lead-in on its first packet, and the muxer puts that in the header."""
    silence = np.zeros((1, encoding.sample_rate), np.float32)
    frame = av.AudioFrame.from_ndarray(silence, format="fltp", layout="mono")
    frame.sample_rate = encoding.sample_rate
    return encoding.open().encode(frame)[0].get_sidedata("skip_samples")
