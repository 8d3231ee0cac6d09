import inspect
import json
import socket
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
import typer
from typer.testing import CliRunner

from loadtest import peer
from loadtest.intelligibility import Clip, intelligibility, join
from loadtest.measure import Measurement
from loadtest.rounds import RoundResult
from loadtest.scoring import toneless_syllables
from loadtest.summary import compare, summarise
from serve_app.cli.bench import bench

SPEECH = b"\x00\x20" * 23_000 + bytes(2_000)
FAKE_PEER = """
import numpy as np
from loadtest.peer_server import serve
serve(lambda: lambda text: np.repeat(np.float32([0.3, 0]), 12_000))
"""


@dataclass
class Server:
    """Says one second of audio, unless the text names a fault."""

    url: str = ""
    rejects_extra_fields: bool = False
    together: threading.Barrier | None = None
    bodies: list[dict] = field(default_factory=list)
    keys: set[str | None] = field(default_factory=set)
    on_warm_connection: list[bool] = field(default_factory=list)


@pytest.fixture
def server():
    state = Server()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True
        used = False

        def do_GET(self):
            self.answer(404, b"")

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.bodies.append(body)
            state.keys.add(self.headers["Authorization"])
            state.on_warm_connection.append(self.used)
            if state.together and self.used:
                state.together.wait(10)
            if self.path != "/v1/audio/speech":
                self.answer(404, b"")
            elif state.rejects_extra_fields and "cache" in body:
                self.answer(400, b"unknown field")
            elif body["input"].isdecimal():
                self.answer(int(body["input"]), b"[/no]")
            elif body["input"] == "abort":
                self.answer(200, SPEECH, missing_bytes=10)
            else:
                self.answer(200, SPEECH, "audio/mpeg" if body["input"] == "mp3" else "audio/pcm")

        def answer(self, status, content, media_type="audio/pcm", missing_bytes=0):
            self.send_response(status)
            self.send_header("Content-Type", media_type)
            self.send_header("Content-Length", str(len(content) + missing_bytes))
            self.end_headers()
            self.wfile.write(content)
            self.used, self.close_connection = True, bool(missing_bytes)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        state.url = f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        yield state
        httpd.shutdown()


@pytest.fixture
def run(server, tmp_path):
    def run(*options, corpus=b"One.\nTwo.\n", command=bench):
        (tmp_path / "corpus.txt").write_bytes(corpus)
        arguments = ["--url", server.url, "--corpus", tmp_path / "corpus.txt"]
        if command is bench:
            arguments += ["--concurrency", "1", "--rounds", "1", "--json", tmp_path / "out.json"]
        app = typer.Typer()
        app.command()(command)
        return CliRunner().invoke(app, [*map(str, arguments), *options], catch_exceptions=False)

    return run


@pytest.fixture
def report(tmp_path):
    return lambda: json.loads((tmp_path / "out.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("suffix", ["", "/", "/v1", "/v1/"])
def test_a_run_reports_every_level_and_request(run, report, server, suffix):
    result = run("--url", server.url + suffix, "--concurrency", "1,2", "--rounds", "2")
    assert "First sound" in result.stdout
    summaries = report()["summaries"]
    assert [(s["concurrency"], s["requests"], s["corpus_audio_s"]) for s in summaries] == [
        (1, 4, 2),
        (2, 4, 2),
    ]
    assert set(summaries[0]["measures"]["first_sound_s"]) == {"mean", "p50", "p95", "max"}
    assert [len(row["requests"]) for row in report()["laps"]] == [2] * 4
    assert report()["machine"]["cpu"]


def test_listeners_really_overlap_on_warm_connections(run, report, server):
    server.together = threading.Barrier(4)
    run("--concurrency", "4")
    assert report()["summaries"][0]["errors"] == 0
    assert server.on_warm_connection[2:] == [True] * 4


def test_a_paced_listener_hears_each_line_out(run, report):
    run("--paced", corpus=b"Hi.")
    (summary,) = report()["summaries"]
    assert summary["corpus_audio_s"] == 1 and summary["corpus_wall_s"] > 0.99


def test_the_key_is_sent_but_not_recorded(run, report, server):
    run("--api-key", "hunter2")
    assert server.keys == {"Bearer hunter2"}
    assert "hunter2" not in str(report())


def test_the_cache_is_bypassed_unless_the_server_rejects_the_field(run, report, server):
    run()
    assert all(body["cache"] is False for body in server.bodies)
    server.rejects_extra_fields = True
    run()
    assert report()["summaries"][0]["errors"] == 0
    assert not report()["settings"]["bypass_cache"]


def test_refusals_errors_and_cuts_are_counted_apart(run, report):
    run(corpus=b"Hi\n429\n503\n500\nmp3\nabort\nAll is well.")
    (summary,) = report()["summaries"]
    assert [summary[key] for key in ("requests", "refused", "errors", "truncated")] == [7, 2, 2, 1]


def test_a_corpus_saved_on_windows_is_read_cleanly(run, report):
    run(corpus="\ufeffOne.\r\n\r\n  \r\n Two. \r\n".encode())
    assert [row["text"] for row in report()["laps"][0]["requests"]] == ["One.", "Two."]


@pytest.mark.parametrize(("corpus", "voice"), [("en", "af_heart"), ("zh", "zf_xiaoxiao")])
def test_a_bundled_corpus_gets_a_voice_of_its_language(run, server, corpus, voice):
    run("--corpus", corpus)
    assert {body["voice"] for body in server.bodies} == {voice}


@pytest.mark.parametrize(
    ("options", "corpus", "message"),
    [
        ([], b"\n \n", "is empty"),
        ([], "Café".encode("cp1252"), "not UTF-8"),
        ([], "Hello".encode("utf-16-le"), "not UTF-8"),
        ([], b"401", "--api-key"),
        (["--corpus", "no-such-file"], b"Hi", "or a text file"),
        (["--url", "127.0.0.1"], b"Hi", "is not a URL"),
        (["--concurrency", "1,0"], b"Hi", "whole numbers"),
        (["--json", "no-such-folder/out.json"], b"Hi", "Cannot write"),
    ],
)
def test_a_mistake_is_explained_before_the_run(run, options, corpus, message):
    result = run(*options, corpus=corpus)
    assert result.exit_code != 0
    assert message in result.stderr


def test_a_server_that_is_down_is_explained(run):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        result = run("--url", f"http://127.0.0.1:{not_listening.getsockname()[1]}")
    assert "Is it running?" in result.stderr


def test_the_peer_without_its_extra_says_what_to_install(run, monkeypatch):
    monkeypatch.setattr("loadtest.errors.find_spec", lambda _: None)
    assert "`bench` extra" in run("--peer").stderr


def test_a_peer_that_cannot_start_is_reported(run, monkeypatch):
    monkeypatch.setattr("loadtest.errors.find_spec", lambda _: True)
    monkeypatch.setattr(peer, "_COMMAND", (sys.executable, "-c", "pass"))
    assert "peer did not start" in run("--peer").stderr


def test_the_peer_is_measured_in_turns_and_then_ended(run, report, monkeypatch):
    children, popen = [], subprocess.Popen
    monkeypatch.setattr("loadtest.errors.find_spec", lambda _: True)
    monkeypatch.setattr(peer, "_COMMAND", (sys.executable, "-c", FAKE_PEER))
    monkeypatch.setattr("loadtest.rounds._SETTLE_S", 0)
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: children.append(popen(*a, **k)) or children[-1]
    )
    result = run("--peer", "--rounds", "2", corpus="One, two. 三，四。五。".encode())
    names = ["server", "peer by sentence", "peer by clause"]
    assert [row["target"] for row in report()["laps"]] == [*names, *names[1:], names[0]]
    # Three sentences or five clauses of a second each, and the pauses between them.
    assert [s["corpus_audio_s"] for s in report()["summaries"]] == pytest.approx([1, 3.5, 5.7])
    assert all(ratio["whole_corpus"] > 0 for ratio in report()["ratios"])
    assert "times faster" in result.stdout
    assert children[0].poll() is not None


def test_the_peer_does_not_outlive_a_benchmark_that_was_killed():
    command = [sys.executable, "-c", FAKE_PEER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        url = child.stdout.readline().decode().removeprefix(peer.LISTENING).strip()
        assert httpx.get(url, trust_env=False).status_code == 404
        child.stdin.close()
        assert child.wait(10) == 0


def test_refusing_work_does_not_count_as_speed():
    def result(name, wall_s, first_sound_s, *more):
        row = Measurement("Hi", "complete", 200, "", first_sound_s=first_sound_s)
        return RoundResult(name, 1, 1, wall_s, (row, *more))

    (ratio,) = compare(summarise([result("server", 2, 0.25), result("peer", 6, 2)]), "server")
    assert (ratio.median_first_sound, ratio.whole_corpus) == (8, 3)
    refusal = Measurement("Hi", "refused", 429, "")
    (ratio,) = compare(
        summarise([result("server", 2, 0.25, refusal), result("peer", 6, 2)]), "server"
    )
    assert ratio.whole_corpus is None


def test_registering_the_command_loads_nothing_heavy():
    script = f"""
import runpy, sys
runpy.run_path({inspect.getfile(bench)!r})
assert not {{"numpy", "httpx"}} & set(sys.modules)
import serve_app.cli
assert "loadtest" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_utterances_are_joined_into_clips_that_whisper_hears_whole():
    lengths_s = {"a": 10, "b": 10, "c": 10, "d": 40, "e": 1}
    clips = list(join(Clip(text, bytes(48_000 * s)) for text, s in lengths_s.items()))
    assert [clip.text for clip in clips] == ["a b", "c", "d", "e"]
    assert 20 < len(clips[0].pcm) / 48_000 < 21


def test_chinese_is_compared_by_sound():
    assert toneless_syllables("他有45本书。") == toneless_syllables("她有四十五本書!")
    assert toneless_syllables("发 PDF，好") == ["fa", "pdf", "hao"]


def test_intelligibility_without_its_extra_says_what_to_install(run, monkeypatch):
    monkeypatch.setattr("loadtest.errors.find_spec", lambda _: None)
    assert "`quality` extra" in run(command=intelligibility).stderr
