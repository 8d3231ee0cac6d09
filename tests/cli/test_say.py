import asyncio
import io
import json
import sys
from dataclasses import fields, replace

import av
import numpy as np
import pytest

from engines.contract import Delivery
from serve_app.api.bodies import validate
from serve_app.api.openai_speech import OpenAiSpeech
from serve_app.audio.formats import AudioFormat
from serve_app.cli.remote import Remote, _asking
from serve_app.cli.say import say
from serve_app.speech.request import SpeechRequest
from serve_app.text.lexicon import Entry
from serve_app.text.options import TextOptions
from tests.support.command import onset
from tests.support.server import KEY


def level_db(*arguments):
    result = onset("say", *arguments, "--format", "pcm")
    assert result.exit_code == 0, result.output
    return 10 * np.log10(np.mean(np.frombuffer(result.stdout_bytes, "<i2").astype(float) ** 2))


def spoken(*arguments, input=None):
    result = onset("preview", *arguments, "--json", input=input)
    assert result.exit_code == 0, result.output
    return " ".join(segment["spoken"] for segment in json.loads(result.stdout)["segments"])


@pytest.mark.parametrize("format", [format for format in AudioFormat if format.states_length])
@pytest.mark.parametrize("mode", ["w", "a"])
def test_standard_output_in_a_file_is_the_same_complete_file(
    remote, tmp_path, monkeypatch, format, mode
):
    named, redirected = tmp_path / f"named.{format}", tmp_path / "redirected"
    asking = {"voice": "hum", "url": remote[1], "api_key": KEY}
    say("Eins.", output=named, **asking)
    with redirected.open(mode) as stdout, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stdout)
        say("Eins.", format=format, **asking)
    with av.open(named) as first, av.open(redirected) as second:
        assert first.duration == second.duration == pytest.approx(700_000, abs=100_000)
    # An Ogg stream has a random serial number.
    assert format == "opus" or named.read_bytes() == redirected.read_bytes()


def test_volume_and_loudness_set_the_level(remote, hum):
    assert level_db("Eins.", *hum) - level_db("Eins.", *hum, "--volume", 0.5) == pytest.approx(
        6.02, abs=0.05
    )
    quiet = level_db("Hi.", *remote, "--loudness", -30, "--volume", 0.5)
    assert level_db("Hi.", *remote, "--loudness", -24) - quiet == pytest.approx(12, abs=0.3)


@pytest.mark.parametrize("output", ["a.mp3", "-"])
def test_the_bit_rate_is_used(hum, tmp_path, monkeypatch, output):
    monkeypatch.chdir(tmp_path)
    result = onset("say", "Eins.", "-o", output, "--format", "mp3", "--bit-rate", "32K", *hum)
    with av.open(io.BytesIO(result.stdout_bytes or (tmp_path / output).read_bytes())) as file:
        assert file.streams.audio[0].codec_context.bit_rate == pytest.approx(32_000, rel=0.05)


def test_a_lexicon_file_is_used_here_and_by_a_server(hum, remote, tmp_path):
    (words := tmp_path / "words.csv").write_text("word,say\nSQL,sequel\n")
    assert spoken("SQL.", "--lexicon", words, *hum) == "sequel."
    assert spoken("--lexicon", words, *remote, input="Use SQL.") == "Use sequel."
    counted = onset("say", "SQL.", "--lexicon", words, *hum).stdout_bytes
    words.write_text("word,say\nSQL,Count\n")
    said = onset("say", "SQL.", "--lexicon", words, *hum).stdout_bytes
    assert counted != said == onset("say", "Count.", *hum).stdout_bytes


def test_of_a_long_lexicon_a_server_gets_the_words_in_the_text(remote, tmp_path):
    others = [f"item{number}x" for number in range(300)]
    rows = ["word,say", "café au lait,coffee", *(f"{word},thing" for word in others)]
    (words := tmp_path / "words.csv").write_text("\n".join(rows))
    assert spoken("Café au lait, item7x.", "--lexicon", words, *remote) == "coffee, thing."
    result = onset("say", " ".join(others), "--lexicon", words, *remote)
    assert result.exit_code == 1 and "200 lexicon entries" in result.stderr


def test_only_the_text_of_subtitles_is_spoken_and_rtf_is_refused(hum, tmp_path):
    cues = "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>Eins.</i>\r\n\r\n"
    (tmp_path / "a.SRT").write_bytes(cues.encode("utf-8-sig"))
    assert spoken("-f", tmp_path / "a.SRT", *hum) == "Eins."
    (tmp_path / "a.rtf").write_bytes(b"{\\rtf1 Gr\xfc\xdfe}")
    result = onset("say", "-f", tmp_path / "a.rtf", *hum)
    assert result.exit_code == 1 and "RTF" in result.stderr


@pytest.mark.parametrize("command", ["say Hi", "preview Hi", "batch Hi -o audio", "bench"])
def test_a_refused_key_names_the_option_and_not_a_header(remote, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Hi").write_text("Hi")
    result = onset(*command.split(), *remote[:2])
    assert result.exit_code != 0 and "--api-key" in result.stderr
    assert "Authorization" not in result.stderr


def test_a_server_is_sent_every_field_of_a_request():
    request = SpeechRequest(
        *("Hi.", "bf_emma", "en-GB", 1.5, AudioFormat.MULAW, 16_000),
        cache=False,
        listener=False,
        text_options=TextOptions(emoji=False),
        lexicon=(Entry("SQL", "/ˈsikwəl/", "en"),),
        delivery=Delivery("Softly."),
        volume=0.5,
        final_pause_s=0.25,
        bit_rate=32_000,
        frame_ms=20,
        loudness=-20,
    )
    body = validate(OpenAiSpeech, _asking(None, request)["json"])
    assert replace(body.request(body.input), listener=body.stream) == request
    # Timings and a text that is still arriving choose the route, and are no field of it.
    default = SpeechRequest("")
    untested = {f.name for f in fields(request) if vars(request)[f.name] == vars(default)[f.name]}
    assert untested == {"timings", "estimates_timings", "text_stream"}


def test_a_whole_recording_from_a_server_can_have_timings_and_frames(embedded_server):
    async def events(request):
        return [event async for event in Remote(embedded_server.url, KEY).speak(request)]

    started, audio = asyncio.run(events(SpeechRequest("Hi there.", timings=True)))
    assert [(word.start, word.end) for word in started.words] == [(0, 2), (3, 8)]
    assert started.words[-1].end_s < len(audio.data) / 48_000
    (framed,) = asyncio.run(events(SpeechRequest("Eins.", "hum", frame_ms=300)))
    assert len(framed.data) == 3 * 14_400
