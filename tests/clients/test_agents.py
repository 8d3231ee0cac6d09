"""The voice-agent frameworks, unmodified and with their defaults. Run by `make test-clients`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from loadtest.player import to_samples
from tests.support.server import KEY

SENTENCES = ("Thank you for calling.", "How can I help?")


def played(script, *arguments):
    python = Path(sys.prefix, "clients/bin/python")
    return subprocess.check_output(
        [python, Path(__file__).with_name(script), *arguments], timeout=120
    )


def expected(server, voice, sentences=SENTENCES):
    return b"".join(server.speak(text, voice=voice).content for text in sentences)


def assert_same_sound(pcm, other):
    np.testing.assert_allclose(to_samples(pcm), to_samples(other), atol=0.01)


@pytest.mark.parametrize(("kind", "voice"), [("http", "alloy"), ("realtime", "marin")])
def test_pipecat_plays_each_sentence_whole_and_in_order(embedded_server, kind, voice):
    pcm = played("with_pipecat.py", kind, embedded_server.url, KEY, *SENTENCES)
    assert_same_sound(pcm, expected(embedded_server, voice))


def test_pipecat_barges_in_on_the_realtime_socket(embedded_server):
    sentences = ["This is a sentence that nobody will hear to its end."] * 8
    pcm = played("with_pipecat.py", "realtime", embedded_server.url, KEY, *sentences, "-", "Yes?")
    assert_same_sound(pcm, expected(embedded_server, "marin", ["Yes?"]))
    assert "hung_up" in {line["outcome"] for line in embedded_server.log}


def test_livekit_decodes_mp3_inside_server_sent_events(embedded_server):
    heard = to_samples(played("with_livekit.py", embedded_server.url, KEY, SENTENCES[0]))
    said = to_samples(expected(embedded_server, "ash", SENTENCES[:1]))
    delay = np.correlate(heard[:14_000], said[:12_000]).argmax()
    assert np.corrcoef(heard[delay : delay + len(said)], said)[0, 1] > 0.98
