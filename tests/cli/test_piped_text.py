import asyncio
import io
import os
import pty
import select
import signal
import sys
import time
import wave
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from serve_app.cli import local
from serve_app.cli.common import configure
from serve_app.cli.event_loop import write_audio
from serve_app.cli.piped import PipedText
from serve_app.speech.request import SpeechRequest
from tests.support import synthetic
from tests.support.command import onset
from tests.support.server import wait_until
from tests.support.sound import decode, is_speech


class Trickle(io.BytesIO):
    """Gives a byte for each read, and its second half only once `may_go_on` returns."""

    def __init__(self, first, second, may_go_on):
        super().__init__(first + second)
        self._half, self._may_go_on = len(first), may_go_on

    def read(self, size=-1):
        if self.tell() == self._half:
            self._may_go_on()
        return super().read(min(size, 1))


def say_from(source, *arguments):
    """The test runner's own standard input can hold only bytes that are all there."""
    with patch("serve_app.cli.piped.sys", SimpleNamespace(stdin=SimpleNamespace(buffer=source))):
        return onset("say", *arguments)


def first_output(process):
    assert select.select([process.stdout], [], [], 60)[0]
    return process.stdout.read(1 << 16)


def test_piped_text_that_has_ended_sounds_as_an_argument_does(hum):
    piped = onset("say", *hum, input="Eins.\r\n\r\nZwei.\r\n".encode("utf-8-sig"))
    assert piped.stdout_bytes == onset("say", "Eins.\n\nZwei.", *hum).stdout_bytes != b""


def test_a_character_a_mark_or_a_line_ending_may_be_split_across_reads(monkeypatch):
    source = Trickle("Grüße\r\n你好\r😀".encode("utf-8-sig"), b"", lambda: None)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(source))
    piped = PipedText(10)
    assert piped.has_ended(30) and piped.text == "Grüße\n你好\n😀"


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (b"", "Standard input is empty"),
        (b" \n", "nothing to say"),
        (b"Eins \xe4", "not UTF-8"),
        ("Eins".encode("utf-16-le"), "not UTF-8"),
        (b"{\\rtf1 Eins}", "RTF"),
        (b"Eins " * 11, "limit of 50 characters"),
    ],
)
@pytest.mark.parametrize("is_late", [False, True])
def test_bad_piped_text_gets_one_clear_line_and_no_file(
    hum, tmp_path, monkeypatch, written, message, is_late
):
    monkeypatch.setenv("ONSET_LIMITS__TEXT_CHARS", "50")
    source = Trickle(b"", written, lambda: time.sleep(0.15 * is_late))
    result = say_from(source, "-o", tmp_path / "a.wav", *hum)
    assert result.exit_code == 1 and message in result.stderr
    assert len(result.stderr.splitlines()) == 1 and not list(tmp_path.glob("*a.wav*"))


def test_a_server_speaks_piped_text_before_it_ends_and_times_its_subtitles(remote, tmp_path):
    def until_audio_is_written():
        wait_until(lambda: any(p.stat().st_size > 9000 for p in tmp_path.glob(".a.wav.*")), 60)

    source = Trickle("Café **time**. Now ".encode(), b"we go.\r\n", until_audio_is_written)
    outputs = ("-o", tmp_path / "a.wav", "--subtitles", tmp_path / "a.srt")
    result = say_from(source, *outputs, *remote)
    assert result.exit_code == 0, result.output
    assert is_speech(*decode((tmp_path / "a.wav").read_bytes()))
    cues = [cue.splitlines() for cue in (tmp_path / "a.srt").read_text().strip().split("\n\n")]
    assert [cue[2] for cue in cues] == ["Café time.", "Now we go."]
    times = [float(at[-6:].replace(",", ".")) for cue in cues for at in cue[1].split(" --> ")]
    with wave.open(str(tmp_path / "a.wav")) as file:
        duration_s = file.getnframes() / file.getframerate()
    assert times == sorted(times) and duration_s - 0.8 < times[-1] <= duration_s


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        (["--api-key", "wrong"], b"Eins.", "--api-key"),
        (["--voice", "hart"], b"Eins.", "af_heart"),
        (["--url", "nowhere"], b"Eins.", "No complete answer"),
        (["--voice", "hum"], b" ", "nothing to say"),
        (["--voice", "hum"], b"Eins. \xff", "not UTF-8"),
        (["--voice", "hum"], b"Eins. Dann crash.", "The server answered 500"),
    ],
)
def test_a_failure_on_the_socket_gets_one_clear_line(remote, flags, text, message):
    source = Trickle(b"", text, lambda: time.sleep(0.15))
    result = say_from(source, *remote, *flags)
    assert result.exit_code == 1 and message in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_the_model_loads_before_any_text_and_another_language_when_it_comes(tmp_path, monkeypatch):
    (steps := tmp_path / "steps").touch()
    monkeypatch.setenv("SYNTHETIC_LOG", str(steps))
    twin = synthetic.ENGINE.replace(":Synthetic", ":Twin")
    (config := tmp_path / "two.yaml").write_text(
        f"shards: {{hum: {{engine: '{synthetic.ENGINE}', languages: de}},"
        f" twin: {{engine: '{twin}', languages: fr}}}}"
    )
    audio = bytearray()

    async def pieces():
        await asyncio.to_thread(wait_until, lambda: "bereit" in steps.read_text())
        yield "Eins. "
        await asyncio.to_thread(wait_until, lambda: audio)
        yield '<voice name="twin">Deux.</voice> Drei.'

    fields = SpeechRequest("", "hum")
    events = local.speak_pieces(*configure(config), fields, pieces(), by_clause=True, pause_s=0.1)
    write_audio(events, audio.extend)
    said = dict.fromkeys(
        line.split(maxsplit=1)[1].strip() for line in steps.read_text().splitlines()
    )
    _, first, _french_warm_up, *rest = said
    assert [first, *rest] == ["Eins.", "Deux.", "Drei."]


@pytest.mark.slow
def test_audio_leaves_before_the_input_ends_and_a_closed_pipe_ends_it_quietly(start, hum):
    say = start("say", *hum)
    say.stdin.write(b"Eins.\n")
    assert first_output(say).startswith(b"RIFF")
    say.stdout.close()
    say.stdin.write(b"Zwei.\n")
    assert say.wait(60) == 1 and say.stderr.read() == b""


@pytest.mark.slow
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, None])
def test_ctrl_c_or_bad_text_does_not_wait_for_the_model_and_keeps_the_old_file(
    start, hum, tmp_path, interruption
):
    (tmp_path / "a.wav").write_text("precious")
    never_loads = {"SYNTHETIC_GATE": str(tmp_path / "never")}
    say = start("say", "-o", tmp_path / "a.wav", *hum, env=never_loads)
    wait_until(lambda: list(tmp_path.glob(".a.wav.*")), 60)
    if interruption:
        say.send_signal(interruption)
        assert say.wait(30) == 130 and say.stderr.read() == b""
    else:
        say.stdin.write(b"\xff\xff\xff")
        assert say.wait(30) == 1 and len(say.stderr.readlines()) == 1
    assert [path.read_text() for path in tmp_path.glob("*a.wav*")] == ["precious"]


@pytest.mark.slow
def test_a_terminal_is_read_only_when_it_is_asked_for(start, hum):
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "wb", 0) as keys, os.fdopen(terminal):
        refused = start("say", *hum, stdin=terminal)
        assert refused.wait(60) == 1 and b"pipe the text in" in refused.stderr.read()
        say = start("say", "-f", "-", *hum, stdin=terminal)
        keys.write(b"Eins.\n")
        assert first_output(say).startswith(b"RIFF")
        keys.write(b"\x04")
        assert say.communicate(timeout=60)[1] == b"" and say.returncode == 0


@pytest.mark.slow
@pytest.mark.longest
def test_the_real_model_speaks_piped_english_and_then_chinese(start, model_files, tmp_path):
    say = start("say", "--subtitles", tmp_path / "a.vtt")
    say.stdin.write(b"Hello there.\n")
    opening = first_output(say)
    rest, errors = say.communicate("你好，今天天气很好。".encode(), timeout=120)
    assert say.returncode == 0 and not errors and is_speech(*decode(opening + rest))
    assert "今天天气很好" in (tmp_path / "a.vtt").read_text()
