"""Markup, lexicons and the preview, through a server with the real model."""

import json
import subprocess

import pytest

from tests.support.duplex import audio, duplex, of, sentences
from tests.support.server import KEY, ONSET, environment
from tests.support.sound import decode, from_pcm, is_speech, silences_s


def preview(server, text, **fields):
    return server.http.post("/v1/text/preview", json={"input": text, **fields})


def test_a_preview_says_what_would_be_said(server):
    text = "**Pay** $5 for SQL. [pause:1s] <lang xml:lang='zh'>2个</lang>"
    first, second = preview(server, text, lexicon={"sql": "/sˈikwᵊl/"}).json()["segments"]
    assert first == {
        **{"text": "**Pay** $5 for SQL.", "spoken": "Pay five dollars for SQL."},
        **{"language": "en-US", "phonemes": "pˈA fˈIv dˈɑləɹz fɔɹ sˈikwᵊl."},
        **{"voice": "af_heart", "speed": 1, "text_start": 0, "text_end": 19},
        **{"pause_before_s": 0, "pause_after_s": 1},
    }
    assert (second["spoken"], second["language"]) == ("两个", "zh-CN") and "↓" in second["phonemes"]
    assert preview(server, "Hi.", voice="hum").json()["segments"][0]["phonemes"] is None


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"input": "a " * 5001}, 413, "10,000"),
        ({"input": "Hi [pause:2h]"}, 422, "1.5s"),
        ({"text_options": {"markdwn": False}}, 422, "text_options.markdwn"),
        ({"lexicon": [{"word": "a"}]}, 422, "either say or ipa"),
        ({"lexicon": dict.fromkeys(map(str, range(201)), "a")}, 422, "200"),
        ({"lexicon": {"tsk": "/ʘ/"}}, 422, "no sound"),
    ],
)
def test_a_mistake_is_named(embedded_server, fields, status, cause):
    response = preview(embedded_server, "Hi.", **fields)
    assert (response.status_code, cause in response.json()["detail"]) == (status, True)


def test_a_pause_is_as_long_as_asked_at_any_speed(embedded_server):
    samples = from_pcm(embedded_server.speak("Ready. [pause:1.5s] Go.", speed=2).content)
    assert silences_s(samples) == pytest.approx([1.5, 0.1], abs=0.01)


def test_voices_of_two_engines_share_one_stream(server):
    text = 'Yes. <voice name="hum">a</voice>'
    samples, rate = decode(server.speak(text, response_format="flac").content)
    parts = server.speak("Yes.").content + server.speak("a", voice="hum").content
    assert is_speech(samples) and len(samples) / rate == pytest.approx(
        len(parts) / 48_000 + 0.2, abs=0.01
    )


def test_streamed_markup_keeps_word_timings_on_the_written_text(embedded_server):
    text = "[pause:1s]**Try** [SQL](/sˈikwᵊl/) 🚀 [now](https://example.org)"
    with duplex(embedded_server, word_timestamps=True, flush_after_ms=9000) as wire:
        messages = wire.say(*text)
    words = of(messages, "audio.chunk", "timestamps")[0]
    assert [text[word["text_start"] : word["text_end"]] for word in words] == ["Try", "SQL", "now"]
    assert 1000 <= words[0]["start_ms"] < 1150
    assert sentences(messages) == [text.removeprefix("[pause:1s]")] and not audio(messages)


def test_the_cache_tells_readings_apart(embedded_server):
    def outcome(**fields):
        return embedded_server.speak("A *b*", voice="hum", cache=True, **fields).headers["x-cache"]

    readings = ({}, {"lexicon": {"b": "c"}}, {"text_options": {"markdown": False}})
    assert [outcome(**fields) for fields in readings * 2] == ["miss"] * 3 + ["hit"] * 3


def test_the_command_previews(embedded_server):
    command = [*ONSET, "preview", "Pay $5 🚀", "--url", embedded_server.url, "--api-key", KEY]
    shown = subprocess.check_output(command, env=environment(), text=True)
    assert "spoken    Pay five dollars\n" in shown
    kept = subprocess.check_output([*command, "--json", "--off", "normalize"], env=environment())
    assert json.loads(kept)["segments"][0]["spoken"] == "Pay $5"
