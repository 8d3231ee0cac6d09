import hashlib
import random
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from engines.contract import EngineError
from engines.download import Pin, download, download_from_hub

CONTENT = random.Random(0).randbytes(2_000_000)
PIN = Pin(hashlib.sha256(CONTENT).hexdigest(), len(CONTENT))
NOW = 1_800_000_000


@dataclass
class Origin:
    url: str = ""
    content: bytes = CONTENT
    honours_range: bool = True
    cuts: list[int] = field(default_factory=list)
    """For the next responses, the bytes to send before hanging up."""
    statuses: list[int] = field(default_factory=list)
    """Errors to answer the next requests with."""
    headers: dict[str, str] = field(default_factory=dict)
    """Sent with each of `statuses`."""
    ranges: list[str | None] = field(default_factory=list)
    credentials: list[str | None] = field(default_factory=list)
    asked: threading.Event = field(default_factory=threading.Event)
    may_answer: threading.Event = field(default_factory=threading.Event)


@contextmanager
def serving():
    origin = Origin()
    origin.may_answer.set()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            origin.ranges.append(wanted := self.headers["Range"])
            origin.credentials.append(self.headers["Authorization"])
            origin.asked.set()
            origin.may_answer.wait(20)
            if origin.statuses:
                self.send_response(origin.statuses.pop(0))
                for name, value in origin.headers.items():
                    self.send_header(name, value)
                self.end_headers()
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
def origin(monkeypatch):
    monkeypatch.setattr("engines.download._FIRST_BACKOFF_S", 0)
    with serving() as origin:
        yield origin


@pytest.fixture
def hub(origin, target, monkeypatch):
    """Gives a function that downloads from the origin as the hub, with these variables set."""

    def fetch(**variables):
        for name, value in {"HF_ENDPOINT": origin.url, **variables}.items():
            monkeypatch.setenv(name, value)
        download_from_hub("maker/model", "main", target.name, target, PIN)
        assert target.read_bytes() == CONTENT

    return fetch


@pytest.fixture
def waits_s(monkeypatch):
    waits_s = []
    clock = SimpleNamespace(sleep=waits_s.append, time=lambda: NOW)
    monkeypatch.setattr("engines.download.time", clock)
    return waits_s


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


@pytest.mark.parametrize(
    ("status", "headers", "wait_s"),
    [
        (429, {"RateLimit": '"resolvers";r=0;t=55'}, 55),
        (429, {"Retry-After": "300"}, 300),
        (503, {"Retry-After": formatdate(NOW + 20, usegmt=True)}, 20),
        (503, {"RateLimit": '"resolvers";r=2999;t=55'}, 0),
        (429, {"Retry-After": formatdate(NOW - 20, usegmt=True)}, 0),
        (429, {"Retry-After": "soon", "RateLimit": "?"}, 0),
    ],
)
def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(
    origin, hub, waits_s, status, headers, wait_s
):
    origin.statuses, origin.headers = [status], headers
    hub()
    assert sum(waits_s) == wait_s


def test_a_wait_of_over_five_minutes_is_reported_instead(origin, hub, waits_s):
    origin.statuses, origin.headers = [429], {"Retry-After": "3600"}
    with pytest.raises(EngineError, match=r"429.*again in 3,600 s"):
        hub()
    assert (waits_s, len(origin.ranges)) == ([], 1)


def test_the_token_goes_to_the_hub_and_not_to_where_it_redirects(origin, hub):
    with serving() as storage:
        origin.statuses, origin.headers, storage.cuts = [302] * 2, {"Location": storage.url}, [9]
        hub(HF_TOKEN="hf_secret\n")
    assert (origin.credentials, storage.credentials) == (["Bearer hf_secret"] * 2, [None] * 2)


def test_the_token_can_be_withheld(origin, hub):
    hub(HF_TOKEN="hf_secret", HF_HUB_DISABLE_IMPLICIT_TOKEN="1")
    assert origin.credentials == [None]


def test_an_expired_token_does_not_stop_a_public_download(origin, hub):
    origin.statuses = [401]
    hub(HF_TOKEN="hf_expired")
    assert origin.credentials == ["Bearer hf_expired", None]


def test_a_malformed_token_is_named_and_not_shown(hub):
    with pytest.raises(EngineError, match="HF_TOKEN must be") as raised:
        hub(HF_TOKEN="hf_secret\nmore")
    assert "secret" not in str(raised.value)


def test_offline_only_a_file_that_is_already_there_is_used(origin, target, hub):
    with pytest.raises(EngineError, match=r"model\.bin is missing, and HF_HUB_OFFLINE"):
        hub(HF_HUB_OFFLINE="true")
    target.write_bytes(CONTENT)
    hub(HF_HUB_OFFLINE="1")
    assert origin.ranges == []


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
