import json
import subprocess
import sys
import wave
from importlib.metadata import version

import pytest

from engines.kokoro.layout import installed_languages
from tests.support.command import onset
from tests.support.server import KEY, ONSET, environment
from tests.support.sound import decode, is_speech
from tests.support.voices import npy, table


@pytest.mark.slow
def test_say_speaks_to_standard_output_with_no_server_and_no_torch(model_files):
    script = "import sys; sys.modules['torch'] = None; from serve_app.cli import app; app()"
    command = [sys.executable, "-c", script, "say", "你好。"]
    assert is_speech(*decode(subprocess.run(command, capture_output=True, check=True).stdout))


def test_say_asks_a_server_and_writes_a_complete_file(embedded_server, tmp_path):
    remote = ("--url", embedded_server.url, "--api-key", KEY)
    assert onset("say", "Hello.", "-o", tmp_path / "a.wav", *remote).exit_code == 0
    with wave.open(str(tmp_path / "a.wav")) as file:
        assert file.getnframes() == ((tmp_path / "a.wav").stat().st_size - 44) / 2
    assert onset("say", "Hello.", "-o", tmp_path / "a.MP3", *remote).exit_code == 0
    assert is_speech(*decode((tmp_path / "a.MP3").read_bytes(), format="mp3"))


def test_a_failure_part_way_leaves_the_old_file_alone(embedded_server, tmp_path):
    (tmp_path / "a.wav").write_text("precious")
    remote = ("--url", embedded_server.url, "--api-key", KEY, "--voice", "hum")
    result = onset("say", "Fine. Then crash.", "-o", tmp_path / "a.wav", *remote)
    assert result.exit_code == 1 and "No complete answer" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_a_file_as_windows_saves_it_sounds_the_same(tmp_path, hum):
    (tmp_path / "a.txt").write_bytes("Eins.\r\n\r\nZwei.\r\n".encode("utf-8-sig"))
    from_file = onset("say", "--file", tmp_path / "a.txt", *hum).stdout_bytes
    assert from_file == onset("say", "Eins.\n\nZwei.", *hum).stdout_bytes != b""


def test_say_reads_standard_input(hum):
    command = [*ONSET, "say", "--file", "-", *hum]
    piped = subprocess.run(command, input=b"Eins.", capture_output=True, env=environment())
    assert piped.stdout == onset("say", "Eins.", *hum).stdout_bytes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["say"], "either the text or --file"),
        (["say", "--file", "missing.txt"], "Cannot read missing.txt"),
        (["say", "--file", "utf16.txt"], "Save it as UTF-8"),
        (["say", " "], "nothing to say"),
        (["say", "Hi", "--voice", "hart"], "af_heart"),
        (["say", "Hi", "--speed", "nan"], "--speed"),
        (["say", "Hi", "--file", "-"], "either the text or --file"),
        (["say", "Hi", "--volume", "11"], "--volume is from 0 to 10"),
        (["say", "Hi", "--loudness", "16"], "--loudness is from -40 to -12"),
        (["say", "Hi", "--bit-rate", "64"], "--bit-rate is from 4k"),
        (["say", "Hi", "--lexicon", "missing.csv"], "Cannot read missing.csv"),
        (["say", "Hi", "--url", "nowhere", "--api-key", "clé"], "Keys are ASCII"),
        (["say", "Hi", "--sample-rate", "0"], "--sample-rate"),
        (["say", "Hi", "-o", "a.txt"], "not a format"),
        (["say", "Hi", "-o", "missing/a.wav"], "Cannot write"),
        (["say", "Hi", "--url", "nowhere"], "No complete answer"),
        (["serve", "--replicas", "2"], "needs --ray"),
        (["serve", "--languages", "ko"], "It has en, zh"),
        (["serve", "--config", "missing.yaml"], "Cannot read missing.yaml"),
    ],
)
def test_mistakes_get_one_clear_line(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "utf16.txt").write_text("Hello", "utf-16")
    result = onset(*arguments)
    assert result.exit_code == 1 and message in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_voices_are_listed_without_the_model(tmp_path, monkeypatch, embedded_server):
    monkeypatch.setenv("ONSET_CACHE_DIR", str(tmp_path))
    voices = json.loads(onset("voices", "--json").stdout)["voices"]
    assert len(voices) == (54 if "ja" in installed_languages() else 49)
    shown = onset("voices", "--languages", "zh").stdout.splitlines()
    assert shown[1].split() == ["zf_xiaoxiao", "Xiaoxiao", "zh-CN", "female"]
    assert "hum" in onset("voices", "--url", embedded_server.url).stdout
    chinese = onset("voices", "--url", embedded_server.url, "--language", "zh-CN").stdout
    assert chinese.splitlines() == shown
    assert not list(tmp_path.iterdir())


def test_an_own_voice_and_a_named_blend_are_marked(tmp_path):
    (tmp_path / "voices").mkdir()
    (tmp_path / "voices" / "bf_anna.npy").write_bytes(npy(table()))
    settings = {
        "voices_dir": str(tmp_path / "voices"),
        "aliases": {"host": "af_bella(2)+af_sky", "both": "af_sky, zf_xiaoni"},
    }
    (config := tmp_path / "onset.yaml").write_text(json.dumps(settings))
    shown = onset("voices", "--language", "en", "--config", config).stdout
    rows = {words[0]: " ".join(words[2:]) for words in map(str.split, shown.splitlines())}
    assert rows["af_heart"] == "en-US female" and rows["bf_anna"] == "en-GB female own voice"
    assert rows["host"] == "en-US female blend of af_bella(2)+af_sky"


def test_build_warms_up_every_shard(hum, tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTHETIC_LOG", str(tmp_path / "steps"))
    assert "Built for de" in onset("build", *hum).stdout
    assert "bereit" in (tmp_path / "steps").read_text()


@pytest.mark.slow
def test_bench_races_the_real_peer(embedded_server, tmp_path, need):
    need("kokoro_onnx", "bench")
    (tmp_path / "corpus.txt").write_text("Well, hello.\n")
    result = onset(
        *("bench", "--url", embedded_server.url, "--api-key", KEY, "--peer", "--rounds", 1),
        *("--corpus", tmp_path / "corpus.txt", "--concurrency", 1, "--json", tmp_path / "run.json"),
    )
    assert result.exit_code == 0, result.output
    report = (tmp_path / "run.json").read_text()
    assert all(name in report for name in ("server", "peer by sentence", "peer by clause"))
    assert '"outcome": "complete"' in report and '"outcome": "error"' not in report


def test_version_names_the_release():
    assert onset("--version").stdout == f"onset {version('onset-tts')}\n"


def test_help_loads_no_model_server_or_load_test_code():
    command = [sys.executable, "-X", "importtime", "-m", "serve_app", "--help"]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    heavy = {"engines", "loadtest", "onset_tts", "serve_app.api", "serve_app.speech"}
    heavy |= {"av", "fastapi", "httpx", "numpy", "onnxruntime", "pydantic", "ray"}
    assert "serve_app.cli.say" in loaded and not loaded & heavy
