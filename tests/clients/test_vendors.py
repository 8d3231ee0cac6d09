"""The vendors' SDKs and the frameworks' plugins, unmodified. Run by `make test-clients`."""

import base64
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soxr

from loadtest.player import to_samples
from tests.support.programs import certificate_in, lack, require
from tests.support.proxies import nginx
from tests.support.server import KEY, environment, wait_until

SCRIPTS = Path(__file__).with_name("vendors")
PYTHON = Path(sys.prefix, "clients/bin/python")
SENTENCES = ("Thank you for calling.", "Your total is $4.75 today.")
RATE = 24_000


@pytest.fixture(scope="module")
def sentences(embedded_server):
    """Each sentence's samples and the starts of its words, from Onset's own route."""
    body = {"response_format": "pcm", "stream": False, "final_pause_ms": 0}
    answers = [
        embedded_server.http.post("/dev/captioned_speech", json={"input": text, **body}).json()
        for text in SENTENCES
    ]
    return [
        (to_samples(base64.b64decode(one["audio"])), [w["start_time"] for w in one["timestamps"]])
        for one in answers
    ]


def place_of(part, whole):
    size = len(whole) + len(part)
    match = np.fft.irfft(np.fft.rfft(whole, size) * np.fft.rfft(part, size).conj(), size)
    return int(match[: len(whole)].argmax())


def check_turn(turn, sentences):
    """It holds both sentences and nothing else, and its words start where they are heard."""
    heard = soxr.resample(to_samples(base64.b64decode(turn["pcm"])), turn["rate"], RATE)
    end, starts_s = 0, []
    for said, word_starts_s in sentences:
        start = place_of(said, heard)
        assert 0 <= start - end < 0.6 * RATE, turn["name"]
        assert np.corrcoef(heard[start : (end := start + len(said))], said)[0, 1] > 0.9, turn[
            "name"
        ]
        starts_s += [start / RATE + at_s for at_s in word_starts_s]
    assert len(heard) - end < 0.5 * RATE, turn["name"]
    if turn["words"] is not None:
        words, times_s = zip(*turn["words"], strict=True)
        assert " ".join(words) == " ".join(SENTENCES), turn["name"]
        np.testing.assert_allclose(times_s, starts_s, atol=0.1, err_msg=turn["name"])


def turns(server, sentences, program, script, *more, **variables):
    """Checks a script's turns. Returns their count, the timed ones', and the interrupted routes."""
    logged = len(server.log)
    command = [program, SCRIPTS / script, server.url, KEY, *more]
    # The path has the stand-in for Pipecat's resampler.
    variables = environment(PYTHONPATH=str(SCRIPTS.parent), **variables)
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, env=variables)
    assert result.returncode == 0, result.stderr[-5000:]
    heard = list(map(json.loads, result.stdout.splitlines()))
    for turn in heard:
        check_turn(turn, sentences)
    wait_until(lambda: server.metric("live_streams") == 0)
    assert not [line for line in server.log[logged:] if line["status"] >= 500]
    stopped = {line["route"] for line in server.log[logged:] if line["outcome"] == "hung_up"}
    return len(heard), sum(turn["words"] is not None for turn in heard), stopped


def test_the_python_sdks(embedded_server, sentences, tmp_path):
    certificate = certificate_in(tmp_path)
    with nginx(tmp_path, embedded_server, certificate=certificate) as url:
        script = PYTHON, "with_sdks.py", url
        result = turns(embedded_server, sentences, *script, SSL_CERT_FILE=certificate)
    assert result == (11, 4, {"/tts/websocket", "/v1/speak", "/v2/speak"})


def test_elevenlabs_javascript_sdk(embedded_server, sentences):
    require("node")
    if not Path(__file__).with_name("node_modules").exists():
        lack("needs the Node packages: run `make test-clients`")
    result = turns(embedded_server, sentences, "node", "with_elevenlabs.js")
    assert result == (2, 1, {"/v1/text-to-speech/{voice_id}/stream"})


def test_pipecats_services(embedded_server, sentences):
    heard, timed, stopped = turns(embedded_server, sentences, PYTHON, "with_pipecat.py")
    assert (heard, timed) == (7, 3)
    assert stopped >= {
        *("/tts/websocket", "/v1/speak", "/v2/speak"),
        "/v1/text-to-speech/{voice_id}/multi-stream-input",
    }


def test_livekits_plugins(embedded_server, sentences):
    heard, timed, stopped = turns(embedded_server, sentences, PYTHON, "with_livekit.py")
    assert (heard, timed) == (8, 2)
    assert stopped >= {"/tts/websocket", "/v1/speak", "/v2/speak"}
