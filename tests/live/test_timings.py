import base64
import json
import subprocess
from itertools import pairwise

import numpy as np
import pytest

from loadtest.player import to_samples
from serve_app.cli import subtitles
from serve_app.speech.events import TimedWord
from tests.support.duplex import duplex, of
from tests.support.server import ONSET, environment


def captioned(server, text, **fields):
    body = {"input": text, "response_format": "pcm", **fields}
    response = server.http.post("/dev/captioned_speech", json=body).raise_for_status()
    return list(map(json.loads, response.text.splitlines()))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Dr. Lee paid $4.75 (yes!) for an MP3.", "Dr|Lee|paid|$4.75|yes|for|an|MP3"),
        ("It’s well—no, 🙂 ill-timed.", "It’s|well|no|ill-timed"),
        ("我们用iPhone付了15元，谢谢。", "我们|用|iPhone|付|了|15元|谢谢"),
    ],
)
def test_words_are_the_callers_own_in_order_and_each_has_sound(embedded_server, text, words):
    (whole,) = captioned(embedded_server, text, stream=False)
    stamps, samples = whole["timestamps"], to_samples(base64.b64decode(whole["audio"]))
    assert [stamp["word"].rstrip(".") for stamp in stamps] == words.split("|")
    assert all(one["end_time"] <= next["start_time"] for one, next in pairwise(stamps))
    for stamp in stamps:
        assert text[stamp["text_start"] : stamp["text_end"]] == stamp["word"]
        sound = samples[round(stamp["start_time"] * 24_000) : round(stamp["end_time"] * 24_000)]
        assert np.abs(sound).max() > 0.02, stamp


def test_timings_come_no_later_than_their_audio_and_are_kept_in_the_cache(server):
    lines = captioned(server, "Go on. Stop now.", cache=True)
    sent_s, words = 0, []
    for line in lines:
        assert all(stamp["start_time"] >= sent_s - 0.001 for stamp in line["timestamps"])
        words += (stamp["word"] for stamp in line["timestamps"])
        sent_s += len(base64.b64decode(line["audio"])) / 48_000
    assert words == ["Go", "on", "Stop", "now"]
    assert captioned(server, "Go on. Stop now.", cache=True) == lines


def test_on_the_duplex_socket_each_sentence_opens_with_its_timings(embedded_server):
    with duplex(embedded_server, word_timestamps=True) as wire:
        messages = wire.say("Go on. ", "Stop now.")
    second = [message for message in messages if message.get("sentence_index") == 1]
    stop, now = second[1]["timestamps"]
    assert (stop["word"], stop["text_start"], now["word"]) == ("Stop", 7, "now")
    assert stop["start_ms"] < 150 < now["start_ms"] < now["end_ms"] < second[-2]["chunk_end_ms"]
    data = b"".join(map(base64.b64decode, of(second, "audio.chunk", "audio_b64")))
    assert (
        len(data)
        == second[-1]["total_bytes"]
        == pytest.approx(second[-2]["chunk_end_ms"] * 48, abs=48)
    )


def test_say_writes_subtitles(embedded_server, tmp_path):
    command = [*ONSET, "say", "Go on. Stop now!", "-o", "a.wav", "--subtitles", "a.SRT"]
    command += ["--url", embedded_server.url, "--api-key", "test-key"]
    subprocess.run(command, cwd=tmp_path, env=environment(), check=True)
    lines = (tmp_path / "a.SRT").read_text().splitlines()
    assert (lines[::4], lines[2::4]) == (["1", "2"], ["Go on.", "Stop now!"])
    assert lines[1].startswith("00:00:00,") and (tmp_path / "a.wav").stat().st_size > 48_000


def test_a_long_sentence_makes_even_cues_and_markup_stays_text():
    text = "<b>word " + "word " * 10 + "\n\n" + "word " * 10 + '"word" ' + "word " * 9 + "word."
    starts = [index for index in range(len(text)) if text.startswith("word", index)]
    words = [TimedWord(start, start + 4, 3599 + i, 3599.5 + i) for i, start in enumerate(starts)]
    header, *cues = subtitles.vtt(text, words).strip().split("\n\n")
    assert header == "WEBVTT" and [cue.count("word") for cue in cues] == [11, 11, 10]
    assert cues[0].startswith("00:59:59.000 --> 01:00:09.500\n&lt;b&gt;word word")
    assert "<b>" not in subtitles.srt(text, words)
