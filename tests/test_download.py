import hashlib
import random
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from engines.contract import EngineError
from engines.download import Pin, download

CONTENT = random.Random(0).randbytes(2_000_000)
PIN = Pin(hashlib.sha256(CONTENT).hexdigest(), len(CONTENT))


@dataclass
class Origin:
    url: str = ""
    content: bytes = CONTENT
    honours_range: bool = True
    cuts: list[int] = field(default_factory=list)
    """For the next responses, the bytes to send before hanging up."""
    statuses: list[int] = field(default_factory=list)
    """Errors to answer the next requests with."""
    ranges: list[str | None] = field(default_factory=list)
    asked: threading.Event = field(default_factory=threading.Event)
    may_answer: threading.Event = field(default_factory=threading.Event)


@pytest.fixture
def origin(monkeypatch):
    monkeypatch.setattr("engines.download._FIRST_BACKOFF_S", 0)
    origin = Origin()
    origin.may_answer.set()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            origin.ranges.append(wanted := self.headers["Range"])
            origin.asked.set()
            origin.may_answer.wait(20)
            if origin.statuses:
                self.send_error(origin.statuses.pop(0))
                return
            size = len(origin.content)
            start = int(wanted[6:-1]) if wanted and origin.honours_range else 0
            self.send_response(206 if start else 200)
            if start:
                self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
            self.send_header("Content-Length", str(size - start))
            self.end_headers()
            self.wfile.write(origin.content[start:][: origin.cuts.pop(0) if origin.cuts else None])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        origin.url = f"http://127.0.0.1:{server.server_port}/model.bin"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield origin
        origin.may_answer.set()
        server.shutdown()


@pytest.fixture
def target(tmp_path):
    return tmp_path / "model.bin"


def test_a_log_gets_a_few_plain_lines_of_progress(origin, target, capsys):
    download(origin.url, target, PIN)
    assert target.read_bytes() == CONTENT
    out, err = capsys.readouterr()
    assert out == ""
    assert "model.bin: 100%" in err
    assert len(err.splitlines()) <= 11
    assert "\x1b" not in err


def test_a_terminal_gets_a_progress_bar(origin, target, capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TTY_INTERACTIVE", "1")
    download(origin.url, target, PIN)
    assert "2.0/2.0 MB" in capsys.readouterr().err


def test_a_flaky_connection_resumes_for_as_long_as_it_gets_further(origin, target):
    origin.cuts = [500_000] * 3
    download(origin.url, target, PIN, attempts=2)
    assert target.read_bytes() == CONTENT
    assert origin.ranges == [None, "bytes=500000-", "bytes=1000000-", "bytes=1500000-"]


def test_the_next_start_resumes_a_download_that_failed(origin, target):
    origin.cuts = [700_000, 0, 0]
    with pytest.raises(EngineError, match="tried 2 times"):
        download(origin.url, target, PIN, attempts=2)
    assert not target.exists()
    download(origin.url, target, PIN)
    assert target.read_bytes() == CONTENT
    assert origin.ranges[-1] == "bytes=700000-"


def test_a_server_that_ignores_range_still_gives_the_right_file(origin, target):
    origin.honours_range, origin.cuts = False, [700_000]
    download(origin.url, target, PIN)
    assert target.read_bytes() == CONTENT


def test_a_server_that_never_gets_further_is_given_up_on(origin, target):
    origin.honours_range, origin.cuts = False, [700_000] * 20
    with pytest.raises(EngineError):
        download(origin.url, target, PIN, attempts=3)
    assert len(origin.ranges) == 4


def test_a_busy_server_is_asked_again(origin, target):
    origin.statuses = [503, 429]
    download(origin.url, target, PIN)
    assert target.read_bytes() == CONTENT


def test_a_refusal_is_reported_at_once_without_the_password(origin, target):
    origin.statuses = [404]
    with pytest.raises(EngineError, match=r"model\.bin.*404") as raised:
        download(origin.url.replace("//", "//me:hunter2@"), target, PIN)
    assert len(origin.ranges) == 1
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [(CONTENT[::-1], "SHA-256"), (b"<html>Sign in</html>", "20 bytes instead of")],
    ids=["altered", "sign-in page"],
)
def test_a_corrupt_download_is_discarded(origin, target, content, message):
    origin.content = content
    with pytest.raises(EngineError, match=message):
        download(origin.url, target, PIN)
    assert not list(target.parent.glob("model*"))


@pytest.mark.parametrize("size_bytes", [1_000, len(CONTENT), len(CONTENT) + 1])
def test_a_damaged_partial_file_does_not_spoil_the_download(origin, target, size_bytes):
    target.with_name("model.bin.partial").write_bytes(bytes(size_bytes))
    download(origin.url, target, PIN)
    assert target.read_bytes() == CONTENT


def test_an_unwritable_target_is_named(origin, target):
    target.touch()
    with pytest.raises(EngineError, match=r"Could not write .*inner"):
        download(origin.url, target / "inner", PIN)


def start_download(origin, target):
    script = (
        "import sys, pathlib; from engines.download import Pin, download;"
        f"download(sys.argv[1], pathlib.Path(sys.argv[2]), {PIN!r})"
    )
    command = [sys.executable, "-c", script, origin.url, target]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def test_two_processes_starting_at_once_download_once(origin, target):
    origin.may_answer.clear()
    with start_download(origin, target) as first:
        assert origin.asked.wait(20)
        with start_download(origin, target) as second:
            assert "Waiting for another process" in second.stderr.readline()
            origin.may_answer.set()
            assert (first.wait(20), second.wait(20)) == (0, 0)
    assert target.read_bytes() == CONTENT
    assert len(origin.ranges) == 1


def test_a_killed_download_does_not_block_the_next(origin, target):
    origin.may_answer.clear()
    with start_download(origin, target) as process:
        assert origin.asked.wait(20)
        process.kill()
    origin.may_answer.set()
    download(origin.url, target, PIN)
    assert target.read_bytes() == CONTENT
