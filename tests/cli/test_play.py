"""`--play`, against a PulseAudio of the test's own whose only device is a null sink."""

import os
import signal
import subprocess
from types import SimpleNamespace

import pytest

from serve_app.cli import player
from tests.support.command import onset
from tests.support.programs import require
from tests.support.server import wait_until
from tests.support.synthetic import RATE

SOUND = ["--format=s16le", f"--rate={RATE}", "--channels=1"]


@pytest.fixture
def pulse(tmp_path_factory, monkeypatch):
    """`heard()` gives all that the sink has played."""
    require("pulseaudio")
    require("parec")
    folder = tmp_path_factory.mktemp("pulse")
    monkeypatch.setenv("PULSE_SERVER", f"unix:{folder}/socket")
    modules = [
        f"module-null-sink format=s16le rate={RATE} channels=1 norewinds=1",
        f"module-native-protocol-unix auth-anonymous=1 socket={folder}/socket",
    ]
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={m}" for m in modules)]
    private = {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder), "PATH": os.environ["PATH"]}
    private["DBUS_SESSION_BUS_ADDRESS"] = private["DBUS_SYSTEM_BUS_ADDRESS"] = "disabled:"
    server = subprocess.Popen(command, env=private, stderr=subprocess.DEVNULL)
    recorder, recording = None, folder / "heard"
    try:
        wait_until((folder / "socket").exists)
        with recording.open("wb") as file:
            listen = ["parec", "--device=null.monitor", "--latency-msec=20", *SOUND]
            recorder = subprocess.Popen(listen, stdout=file, stderr=subprocess.DEVNULL)
        wait_until(recording.read_bytes)
        yield SimpleNamespace(server=server, heard=recording.read_bytes)
    finally:
        for process in filter(None, (recorder, server)):
            process.kill()
            process.wait()


def after_a_moment(pulse):
    """What has been heard, once the recorder has caught up."""
    so_far = len(pulse.heard())
    wait_until(lambda: len(pulse.heard()) > so_far + RATE)
    return pulse.heard()


@pytest.mark.slow
def test_every_sample_of_the_file_is_heard_with_no_gap(pulse, hum, tmp_path):
    flags = ("--play", "-o", tmp_path / "a.pcm", "--sample-rate", RATE)
    result = onset("say", *flags, *hum, input="Count eins. Count zwei.")
    assert result.exit_code == 0 and not result.stdout_bytes, result.output
    written = (tmp_path / "a.pcm").read_bytes()
    assert len(written.strip(b"\0")) > 2 * RATE and written in after_a_moment(pulse)


@pytest.mark.slow
def test_piped_text_is_heard_before_it_ends_and_ctrl_c_stops_the_sound(pulse, start, hum):
    say = start("say", "--play", *hum, env={"PULSE_SERVER": os.environ["PULSE_SERVER"]})
    say.stdin.write(b"Eins large. Zwei large.\n")
    wait_until(lambda: any(pulse.heard()), 60)
    say.send_signal(signal.SIGINT)
    assert say.wait(60) == 130 and say.stdout.read() == say.stderr.read() == b""
    heard_s = len(after_a_moment(pulse).strip(b"\0")) / 2 / RATE
    assert heard_s < 5, "Each sentence lasts for over 10 s."


@pytest.mark.slow
def test_a_device_that_goes_away_is_an_error(pulse, monkeypatch):
    monkeypatch.setattr(player, "_STALLED_S", 0.5)
    with pytest.raises(player.CommandError, match="stopped"), player.playing(RATE) as write:
        write(b"\1" * 20 * RATE)
        wait_until(lambda: any(pulse.heard()))
        pulse.server.kill()


def test_with_no_sound_device_it_says_so(hum, tmp_path, monkeypatch):
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/none")
    monkeypatch.setattr(player, "_BACKENDS", [player.miniaudio.Backend.PULSEAUDIO])
    result = onset("say", "Eins.", "--play", *hum)
    assert result.exit_code == 1 and "no sound device" in result.stderr
