import json
import subprocess
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from serve_app.cli import app
from serve_app.cli.batch.items import read_items, safe
from serve_app.speech.rows import Sound
from tests.support import synthetic
from tests.support.server import KEY, ONSET, environment, wait_until
from tests.support.sound import decode, is_speech


@pytest.fixture
def batch(tmp_path):
    """Runs the command on the synthetic engine, with a file of this name and content."""
    config = tmp_path / "hum.yaml"
    config.write_text(f"shards: {{hum: {{engine: '{synthetic.ENGINE}', languages: de}}}}")

    def run(name, content, *flags):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        arguments = ["batch", tmp_path / name, "-o", tmp_path / "out", "--config", config, *flags]
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)

    return run


def manifest(tmp_path):
    return list(map(json.loads, (tmp_path / "out/manifest.jsonl").read_text().splitlines()))


def test_a_table_goes_through_a_server_and_one_bad_row_fails_alone(
    batch, embedded_server, tmp_path
):
    table = "id,text,voice,notes\n../hello.MP3,Hello there.,,x\nb,Hi.,nobody,\n,Guten Tag.,hum,\n"
    result = batch("in.csv", table, "--url", embedded_server.url, "--api-key", KEY, "--jobs", 2)
    assert result.exit_code == 1 and "2 made, 0 already there, 1 failed" in result.stdout
    assert "Ignoring 'notes'" in result.stderr and "row 3: " in result.stderr
    assert [(entry["file"], entry["status"]) for entry in manifest(tmp_path)] == [
        ("hello.mp3", "success"),
        ("b.wav", "error"),
        ("0003-guten-tag.wav", "success"),
    ]
    assert is_speech(*decode((tmp_path / "out/hello.mp3").read_bytes()))
    assert len(decode((tmp_path / "out/0003-guten-tag.wav").read_bytes())[0]) == 16_800
    refused = batch("in.csv", table, "--url", embedded_server.url, "--api-key", "wrong")
    assert "Error: The server answered 401" in refused.stderr


def test_a_rerun_makes_only_what_changed_or_is_damaged(batch, tmp_path):
    lines = [f'{{"name": "{name}", "text": "Satz {name}."}}' for name in "abcd"]
    assert "4 made" in batch("in.jsonl", "\n".join(lines)).stdout
    (tmp_path / "out/b.wav").write_bytes(b"RIFF")
    (tmp_path / "out/c.wav").unlink()
    lines[3] = lines[3].replace("Satz", "Wort")
    assert "3 made, 1 already there" in batch("in.jsonl", "\n".join(lines)).stdout
    assert "0 made, 4 already there" in batch("in.jsonl", "\n".join(lines)).stdout


def test_it_resumes_after_a_kill_and_keeps_a_second_run_out(batch, tmp_path):
    text, out = "".join(f"Satz {number}.\n" for number in range(8)), tmp_path / "out"
    (tmp_path / "in.txt").write_text(text)
    command = [*ONSET, "batch", tmp_path / "in.txt", "-o", out, "--config", tmp_path / "hum.yaml"]
    with subprocess.Popen(command, env=environment(SYNTHETIC_STEP_S="0.1")) as process:
        wait_until(lambda: list(out.glob(".0002-*.part")), 60)
        second = batch("in.txt", text)
        process.kill()
    assert "Another batch is writing" in second.stderr
    with (out / "manifest.jsonl").open("a") as file:
        file.write('{"version": 1, "fi')
    result = batch("in.txt", text)
    assert result.exit_code == 0 and " 0 already" not in result.stdout
    assert [entry["status"] for entry in manifest(tmp_path)] == ["success"] * 8
    assert {file.stat().st_size for file in out.glob("*.wav")} == {44 + 2 * 16_800}
    assert not list(out.glob(".*.part"))


def test_the_first_manifest_format_still_resumes(batch, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/0001-tag.wav").write_bytes(b"12345")
    (tmp_path / "out/manifest.jsonl").write_text(
        '{"version": 1, "file": "0001-tag.wav", "status": "success", "duration_s": 0.7, '
        '"bytes": 5, "instructions": null, "voice": null, "language": null, "speed": 1.0, '
        '"format": "wav", "sample_rate": 24000, "text": "Tag."}\n'
    )
    assert "0 made, 1 already there" in batch("in.txt", "Tag.").stdout


def test_a_change_of_volume_or_loudness_makes_a_file_again(batch, tmp_path):
    def peak(*flags, made=1):
        assert f"{made} made" in batch("in.txt", "Tag.", *flags).stdout
        return abs(decode((tmp_path / "out/0001-tag.wav").read_bytes())[0]).max()

    usual = peak()
    assert peak("--volume", 0.5) == peak("--volume", 0.5, made=0) == pytest.approx(usual / 2, 0.02)
    assert peak("--loudness", -40) < usual / 2 and manifest(tmp_path)[0]["loudness"] == -40
    assert peak() == usual


def test_a_name_can_ask_for_m4a(batch, tmp_path):
    assert batch("in.csv", "name,text,loudness\na.m4a,Tag.,-20").exit_code == 0
    data = (tmp_path / "out/a.m4a").read_bytes()
    samples, rate = decode(data)
    assert data[4:8] == b"ftyp" and len(samples) / rate == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize("name", ["0001-tag.wav", "manifest.jsonl"])
def test_a_file_that_is_not_its_own_is_never_replaced(batch, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    assert "another folder" in batch("in.txt", "Tag.").stderr
    assert (tmp_path / "out" / name).read_text() == "mine"


def test_an_item_that_failed_has_no_claim_on_its_name(batch, tmp_path):
    assert "1 failed" in batch("in.txt", "Tag.", "--voice", "nobody").stdout
    (tmp_path / "out/0001-tag.wav").write_text("mine")
    assert "not made by a batch" in batch("in.txt", "Tag.").stderr


def test_a_text_that_looks_like_a_header_is_a_text(tmp_path):
    (tmp_path / "a.csv").write_text("id;name;text\n1;a;Hello\n2;b;Call, text, or write\n")
    items = read_items(tmp_path / "a.csv", Sound())
    assert [(i.file, i.request.text) for i in items] == [
        ("a.wav", "Hello"),
        ("b.wav", "Call, text, or write"),
    ]


@pytest.mark.parametrize("format", ["wav", "flac"])
def test_a_long_text_is_not_held_in_memory(batch, tmp_path, format):
    def peak_bytes(name, sentences):
        tracemalloc.start()
        try:
            result = batch(
                f"{name}.txt", "A large one.\n" * sentences, "--whole", "--format", format
            )
            assert result.exit_code == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    batch("warm.txt", "Tag.")
    short_bytes, long_bytes = peak_bytes("page", 4), peak_bytes("book", 32)
    # Measured against the file, since a FLAC of this hum is far smaller than its samples.
    file_bytes = (tmp_path / f"out/book.{format}").stat().st_size
    assert long_bytes - short_bytes < file_bytes / 2
    assert long_bytes < len(decode((tmp_path / f"out/book.{format}").read_bytes())[0])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", '\ufeffYes, "5" it is.\r\n\r\n  Größe; 2\r\n'),
        ("a.CSV", '\ufeffTitle;\r\n;\r\nText;Speed\r\n"Yes, ""5"" it is.";1,0\r\n"Größe; 2";\r\n;'),
        ("a.csv", 'text\nYes, "5" it is.\n"Größe; 2"\n'),
        ("a.tsv", 'Voice\tINPUT\n\tYes, "5" it is.\n\tGröße; 2'),
        ("a.jsonl", '\ufeff{"Input": "Yes, \\"5\\" it is.", "voice": ""}\r\n\r\n"Größe; 2"\r\n'),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    items = read_items(tmp_path / name, Sound())
    assert [(item.file, item.request.text, item.request.speed) for item in items] == [
        ("0001-yes-5-it-is.wav", 'Yes, "5" it is.', 1),
        ("0002-größe-2.wav", "Größe; 2", 1),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "Größe".encode("cp1252"), "Save it as UTF-8"),
        ("a.txt", "\n\n", "has no texts"),
        ("a.xlsx", "PK", "Save"),
        ("a.csv", "words\nHi", "a column named text"),
        ("a.csv", 'text,voice\n"Hi,a\nHo,b\n', "Check its quotes"),
        ("a.csv", "text,speed\nHi,1\nHo,fast", "row 3: speed"),
        ("a.csv", "text,name\nHi,A/b\nHo,a:b", "row 2 and row 3 would both be a-b.wav"),
        ("a.jsonl", '{"text": "Hi"}\n{"text": ', "line 2 is not JSON"),
    ],
)
def test_a_mistake_in_the_file_is_named_before_any_work(batch, tmp_path, name, content, message):
    result = batch(name, content)
    assert result.exit_code == 1 and message in result.stderr
    assert not (tmp_path / "out").exists()


@settings(derandomize=True, deadline=None)
@given(st.text() | st.sampled_from(["..", "NUL", "com1.x", "-rf", "é" * 200, "a\\b", "C:x"]))
def test_any_name_becomes_a_plain_file_name(name):
    made = safe(name)
    assert len(made.encode()) <= 121 and not made.startswith((".", "-"))
    assert not set(made) & set('/\\:*?"<>|\0\n ') and made.lower() not in ("nul", "com1.x")
