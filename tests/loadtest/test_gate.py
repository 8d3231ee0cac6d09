"""The gate, between servers that replay real speech: as it was made, or spoilt in one way."""

import json
import re
import threading
import time
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from typer.testing import CliRunner

from loadtest.gate.checks import find_defects
from serve_app.cli import app

TEXTS = (
    "Your table is booked for seven <b>tonight</b>.",
    "The parcel left our depot this morning.",
)
SECOND = 48_000
ANY_SPEED = ("--tolerance", "100")


def louder(pcm):
    return np.clip(np.frombuffer(pcm, "<i2") * 30.0, -32768, 32767).astype("<i2").tobytes()


def halved(pcm):
    return np.frombuffer(pcm, "<i2")[::2].tobytes()


def cut_while_loud(pcm):
    """What is cut off goes in front, so that the length stays the same."""
    samples = np.frombuffer(pcm, "<i2")
    return np.roll(samples, -np.flatnonzero(abs(samples) > 5000)[-1]).tobytes()


@pytest.fixture(scope="module")
def speech(embedded_server):
    return cache(lambda text: embedded_server.speak(text).content)


@contextmanager
def replaying(respond):
    """`respond` gives pieces of audio and seconds to wait between them, or else a status."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            pieces = respond(text)
            self.send_response(pieces if isinstance(pieces, int) else 200)
            self.end_headers()
            for piece in () if isinstance(pieces, int) else pieces:
                (self.wfile.write if isinstance(piece, bytes) else time.sleep)(piece)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def gate(speech, tmp_path):
    """Gives the titles of the checks that failed."""
    (corpus := tmp_path / "corpus.txt").write_text("\n".join(TEXTS))

    def run(respond, *options):
        with replaying(lambda text: [0.02, speech(text)]) as old, replaying(respond) as new:
            arguments = ["gate", "--baseline", old, "--candidate", new, "--corpus", corpus]
            arguments += ["--rounds", "1", "--report", tmp_path / "gate.html", "--no-recogniser"]
            result = CliRunner().invoke(app, [*map(str, arguments), *options])
        failed = set(re.findall(r"(?m)^ +(\S.*?)  .* FAIL *$", result.stdout))
        assert result.exit_code == bool(failed), result.output
        return failed

    return run


def test_the_same_audio_passes_and_the_report_has_its_plots(gate, speech, tmp_path):
    assert gate(lambda text: [speech(text)], *ANY_SPEED) == set()
    page = (tmp_path / "gate.html").read_text()
    assert "The candidate passes" in page and page.count("data:image/svg+xml") == 3


@pytest.mark.parametrize(
    ("spoil", "title"),
    [
        (lambda pcm: [pcm[:SECOND], pcm[SECOND - 4800 :]], "Audio repeated"),
        (lambda pcm: [louder(pcm[:SECOND]), pcm[SECOND:]], "Audio clipped"),
        (lambda pcm: [pcm[:4800], bytes(len(pcm) - 9600), pcm[-4800:]], "Audio silent"),
        (lambda pcm: [cut_while_loud(pcm)], "Streams truncated"),
        (lambda pcm: [pcm[:4800], 0.5, pcm[4800:]], "Streams stalled"),
        (lambda pcm: [halved(pcm)], "Texts of another length"),
    ],
)
def test_each_fault_fails_its_own_check(gate, speech, tmp_path, spoil, title):
    assert gate(lambda text: spoil(speech(text)), *ANY_SPEED) == {title}
    page = (tmp_path / "gate.html").read_text()
    assert "&lt;b&gt;tonight" in page and "<b>" not in page


def test_a_slower_or_dearer_server_fails(gate, speech):
    slower = gate(lambda text: [0.5, speech(text)])
    assert slower == {"First sound at p95, ms", "RTF, median", "Cost of an audio minute"}
    dearer = gate(lambda text: [0.02, speech(text)], *ANY_SPEED, "--candidate-price", "10000")
    assert dearer == {"Cost of an audio minute"}


def test_a_server_that_refuses_everything_after_its_warm_up_fails(gate, speech):
    statuses = iter([None, None, 429, 500])
    failed = gate(lambda text: next(statuses) or [speech(text)], *ANY_SPEED)
    assert {"Requests failed or refused", "First sound at p95, ms"} <= failed


@pytest.mark.slow
def test_the_wrong_words_fail(gate, speech, recogniser, monkeypatch):
    monkeypatch.setattr("loadtest.gate.run.Recogniser", lambda: recogniser)
    wrong = {TEXTS[1]: "The parcel left our office this evening."}
    failed = gate(lambda text: [speech(wrong.get(text, text))], *ANY_SPEED, "--recogniser")
    assert failed == {"Recogniser errors, %"}


def test_no_audio_is_silent():
    assert find_defects(b"") == find_defects(bytes(100)) == ["silent"]
