from dataclasses import fields, replace

import pytest

from serve_app.audio.formats import AudioFormat
from serve_app.settings import Settings
from serve_app.shards.plan import plan_shards
from serve_app.speech.cache import entries
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.events import AudioChunk, Finished, SegmentDone, SegmentStarted
from serve_app.speech.request import SpeechRequest
from serve_app.text.lexicon import Entry
from serve_app.text.options import TextOptions

REQUEST = SpeechRequest("Please hold.", "af_heart")
CHANGES = {
    "volume": 2,
    "loudness": -20,
    "final_pause_s": 0,
    "bit_rate": 32_000,
    "frame_ms": 20,
    "estimates_timings": True,
    "text": "Please hold!",
    "voice": "af_heart(9)+af_sky(1)",
    "speed": 1.01,
    "format": AudioFormat.WAV,
    "sample_rate": 16_000,
    "timings": True,
    "text_options": TextOptions(markdown=False),
    "lexicon": (Entry("hold", "wait"),),
}
EVENTS = [SegmentStarted(0, 12), AudioChunk(b"\x00\x01"), SegmentDone(), Finished(0.5)]
VERSION_1 = bytes.fromhex(
    "6f6e73657401eb7638f49492a77365676d656e7482a5737461727400a3656e640c92a5617564696f81a46461"
    "7461c402000192ac7365676d656e745f646f6e658092a866696e697368656481aa6475726174696f6e5f73cb"
    "3fe0000000000000"
)


def speaker_for(request, **settings):
    catalogue = Catalogue(plan_shards(Settings.model_construct(**settings)), {})
    return catalogue.choose(request.voice, request.language, request.text)


def key(request=REQUEST, **settings):
    return entries.key_for(request, speaker_for(request, **settings))


def test_everything_that_changes_the_audio_changes_the_key(monkeypatch):
    speaker = speaker_for(REQUEST)
    newer = replace(speaker.shard.capabilities, version="newer")
    keys = [key(), key(precision="bf16"), key(runtime="onnxruntime")]
    keys += [key(replace(REQUEST, **{name: value})) for name, value in CHANGES.items()]
    keys += [
        entries.key_for(REQUEST, replace(speaker, **change))
        for change in ({"language": "en-GB"}, {"shard": replace(speaker.shard, capabilities=newer)})
    ]
    monkeypatch.setattr(entries, "rules_version", lambda: "newer")
    keys.append(key())
    assert len(set(keys)) == len(keys)
    untried = {field.name for field in fields(SpeechRequest)} - {*CHANGES, "language"}
    # The contract tests try `delivery`, which counts only for an engine that follows it.
    assert untried == {"cache", "listener", "text_stream", "delivery"}


@pytest.mark.parametrize(
    "change", [{"voice": None}, {"language": "English"}, {"speed": 1}, {"cache": True}]
)
def test_another_way_to_ask_for_the_same_audio_has_the_same_key(change):
    assert key(replace(REQUEST, **change)) == key()


def test_an_entry_of_version_1_opens_whole():
    assert entries.unpack("key", VERSION_1) == EVENTS
    assert entries.unpack("key", entries.pack("key", EVENTS)) == EVENTS


def test_any_changed_or_missing_byte_is_found():
    for i, byte in enumerate(VERSION_1):
        for harmed in (VERSION_1[:i], VERSION_1[:i] + bytes([byte ^ 1]) + VERSION_1[i + 1 :]):
            with pytest.raises(entries.CorruptEntryError):
                entries.unpack("key", harmed)


@pytest.mark.parametrize("library", ["av", "soxr"])
def test_an_upgrade_of_an_encoder_or_the_resampler_changes_the_key(monkeypatch, library):
    before, installed = entries.rules_version(), entries.version
    monkeypatch.setattr(entries, "version", lambda name: installed(name) + "+" * (name == library))
    assert entries.rules_version.__wrapped__() != before
