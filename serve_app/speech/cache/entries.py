"""What the cache stores, and under which key. docs/cache.md describes the format."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from dataclasses import fields
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgpack

from engines import arpabet, pinyin
from engines.digest import digest_of
from serve_app import audio, text
from serve_app.speech.catalogue import Speaker
from serve_app.speech.events import (
    AudioChunk,
    Finished,
    SegmentDone,
    SegmentStarted,
    Skipped,
    SpeechEvent,
    TimedWord,
)
from serve_app.speech.request import INAUDIBLE, SpeechRequest

FORMAT_VERSION = 1
_MAGIC = b"onset" + bytes([FORMAT_VERSION])
_HEADER_BYTES = len(_MAGIC) + 4
_LIBRARIES = (
    *("anyascii", "babel", "cn2an", "espeakng-loader", "num2words", "py3langid", "regex"),
    *("av", "soxr"),
)
_EVENTS: dict[str, type[SpeechEvent]] = {
    "segment": SegmentStarted,
    "audio": AudioChunk,
    "segment_done": SegmentDone,
    "finished": Finished,
}
_NAMES = {kind: name for name, kind in _EVENTS.items()}


class CorruptEntryError(Exception):
    pass


def key_for(request: SpeechRequest, *speakers: Speaker, lexicon: str = "") -> str:
    """The key is a digest, so that it never contains a caller's text."""
    audible = {f.name: getattr(request, f.name) for f in fields(request) if f.metadata != INAUDIBLE}
    # The resolved voices count, since an alias can be remapped and two can mean the same voice.
    voices = list(map(_sound_of, speakers))
    audible |= {"voice": voices, "language": None, "speed": float(request.speed)}
    audible["delivery"] = [request.delivery.taken_by(one.shard.capabilities) for one in speakers]
    described = json.dumps([audible, lexicon, rules_version()], default=ascii)
    return f"onset:prompt:{FORMAT_VERSION}:{hashlib.sha256(described.encode()).hexdigest()}"


def _sound_of(speaker: Speaker) -> tuple[object, ...]:
    plan = speaker.shard
    model = (plan.engine, plan.capabilities.version, plan.options.runtime, plan.options.precision)
    return speaker.blend, speaker.language, model, *(own.digest for own in speaker.own_voices)


@cache
def rules_version() -> str:
    """A digest of the code and libraries between the text and the bytes, but for the engine."""
    speech = Path(__file__).parents[1]
    steps = ("conversion", "pipeline", "planner", "pronunciations")
    paths = (*text.__path__, *audio.__path__, arpabet.__file__, pinyin.__file__)
    code = digest_of(*map(Path, paths), *(speech / f"{step}.py" for step in steps))
    return " ".join([code, *map(version, _LIBRARIES)])


def pack(key: str, events: Sequence[SpeechEvent]) -> bytes:
    body: bytes = msgpack.packb([(_NAMES[type(event)], _values(event)) for event in events])
    return _header(key, body) + body


def unpack(key: str, entry: bytes) -> list[SpeechEvent]:
    body = memoryview(entry)[_HEADER_BYTES:]
    if entry[:_HEADER_BYTES] != _header(key, body):
        raise CorruptEntryError
    try:
        events = [_event(name, values) for name, values in msgpack.unpackb(body)]
    except (ValueError, TypeError, KeyError) as error:
        raise CorruptEntryError from error
    if not events or not isinstance(events[-1], Finished):
        raise CorruptEntryError
    return events


def _values(event: SpeechEvent) -> dict[str, Any]:
    """`skipped` is optional in the format."""
    return {name: value for name, value in vars(event).items() if name != "skipped" or value}


def _event(name: str, values: dict[str, Any]) -> SpeechEvent:
    if "words" in values:
        values["words"] = tuple(map(TimedWord._make, values["words"]))
    if "skipped" in values:
        values["skipped"] = tuple(map(Skipped._make, values["skipped"]))
    return _EVENTS[name](**values)


def _header(key: str, body: bytes | memoryview) -> bytes:
    """The checksum covers the key, so that an entry under the wrong one is not played."""
    return _MAGIC + zlib.crc32(body, zlib.crc32(key.encode())).to_bytes(4, "big")
