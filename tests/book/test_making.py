import re
import signal
import sqlite3
import subprocess
import tracemalloc
from contextlib import closing

import av
import numpy as np
import pytest
from typer.testing import CliRunner

from serve_app.audio.formats import AudioFormat
from serve_app.cli import app
from serve_app.cli.book.encoding import Encoding, PieceEncoder
from serve_app.cli.book.model import Book
from serve_app.cli.book.narrators import LocalNarrator
from serve_app.cli.book.outputs import Outputs
from serve_app.cli.book.plan import PlannedChapter, PlannedPiece
from serve_app.cli.book.work_file import work_file_at
from serve_app.cli.subtitles import Cue
from serve_app.speech.errors import OverloadedError, SpeechError
from tests.support import synthetic
from tests.support.books import PNG, simple_epub
from tests.support.server import KEY, ONSET, environment, wait_until
from tests.support.sound import RATE, decode, is_speech

BOOK = "# Eins\n\nAlpha.\n\n* * *\n\nBeta.\n\n# Zwei/Drei\n\nGamma.\n"


@pytest.fixture
def book(tmp_path, monkeypatch):
    """Runs the command on the synthetic engine, in `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SYNTHETIC_STEP_S", "0")
    (tmp_path / "hum.yaml").write_text(
        f"shards: {{hum: {{engine: '{synthetic.ENGINE}', languages: de}},"
        " twin: {engine: 'tests.support.synthetic:Twin', languages: fr}}"
    )

    def run(*flags, text=BOOK, name="a.md"):
        if text is not None:
            (tmp_path / name).write_text(text)
        arguments = ["book", name, "--config", "hum.yaml", *map(str, flags)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


def sounds_s(path):
    """When each sound starts, after at least 0.1 s of silence."""
    samples, rate = decode(path.read_bytes())
    loud = np.flatnonzero(abs(samples) > 0.1)
    return list(loud[np.diff(loud, prepend=-rate) > rate / 10] / rate)


def cues_in(path):
    found = re.findall(r"(\d+):(\d+):([\d,.]+) -->.*\n(.*)", path.read_text())
    return [(int(h) * 3600 + int(m) * 60 + float(s.replace(",", ".")), t) for h, m, s, t in found]


def marks_in(file):
    return [(float(c["start"] * c["time_base"]), c["metadata"]["title"]) for c in file.chapters()]


def tags_in(path, *names):
    with av.open(str(path)) as file:
        (cover,) = (bytes(packet) for packet in file.demux(video=0) if packet.size)
        return cover, *(file.metadata[name] for name in names)


def test_an_m4b_has_tags_and_its_marks_and_subtitles_match_the_sound(book, tmp_path):
    (tmp_path / "c.png").write_bytes(PNG)
    result = book("--subtitles", "srt", "--title", "Bücher", "--author", "安", "--cover", "c.png")
    assert "a.m4b: 2 chapters" in result.stdout
    assert tags_in(tmp_path / "a.m4b", "title", "artist") == (PNG, "Bücher", "安")
    starts, cues = sounds_s(tmp_path / "a.m4b"), cues_in(tmp_path / "a.srt")
    assert [text for _, text in cues] == ["Eins", "Alpha.", "Beta.", "Zwei/Drei", "Gamma."]
    assert [at_s for at_s, _ in cues] == pytest.approx(starts, abs=0.005)
    # Each sentence hums for 0.5 s.
    assert np.diff(starts) - 0.5 == pytest.approx([0.7, 2, 2.5, 0.7], abs=0.09)
    with av.open("a.m4b") as file:
        assert marks_in(file) == [(0, "Eins"), (pytest.approx(starts[3], abs=0.005), "Zwei/Drei")]


@pytest.mark.parametrize(("format", "rate"), [("mp3", 24_000), ("mp3", 44_100), ("m4a", 44_100)])
def test_a_folder_gets_a_numbered_file_for_each_chapter(book, tmp_path, format, rate):
    (tmp_path / "c.png").write_bytes(PNG)
    flags = ("--format", format, "--sample-rate", rate, "--subtitles", "vtt", "--cover", "c.png")
    assert book("-o", "out", *flags).exit_code == 0
    second = tmp_path / f"out/02-Zwei-Drei.{format}"
    assert tags_in(second, "title", "album", "track") == (PNG, "Zwei/Drei", "a", "2/2")
    first = tmp_path / f"out/01-Eins.{format}"
    times = [at_s for at_s, _ in cues_in(first.with_suffix(".vtt"))]
    assert times == pytest.approx(sounds_s(first), abs=0.005)
    with av.open(str(first)) as file:
        assert file.duration / 1e6 == pytest.approx(len(decode(first.read_bytes())[0]) / rate, 0.01)


def test_a_rerun_speaks_only_what_has_changed(book, tmp_path):
    text = BOOK + "\nAnna: Delta.\n"
    assert "Spoke 4 of 4" in book("--speaker", "Anna=hum", text=text).stdout
    flags = ("--speaker", "Anna=twin", "--subtitles", "srt", "--title", "New")
    assert "Spoke 1 of 4" in book(*flags, text=text).stdout
    text = text.replace("Beta", "Omega")
    assert "Spoke 1 of 4" in book(*flags, text=text).stdout
    (tmp_path / "words.csv").write_text("word,say\nGamma,Kappa\nUnused,Nie\n")
    assert "Spoke 1 of 4" in book(*flags, "--lexicon", "words.csv", text=text).stdout
    assert "Omega." in (tmp_path / "a.srt").read_text()
    with closing(sqlite3.connect("a.m4b.work")) as work:
        assert work.execute("SELECT count(*) FROM pieces").fetchone() == (4,)


def test_a_moved_book_resumes_and_another_of_the_same_name_is_refused(book, tmp_path):
    book("-o", "out")
    made = sorted(tmp_path.glob("out/*.mp3"))
    for folder in ("moved", "other"):
        (tmp_path / folder).mkdir()
    assert "Spoke 0 of" in book("-o", "out", name="moved/a.md").stdout
    assert "another book" in book("-o", "out", name="other/a.md", text="# Neu\n\nNeu.").stderr
    assert sorted(tmp_path.glob("out/*.mp3")) == made


def test_only_files_that_it_made_are_replaced_or_deleted(book, tmp_path):
    (tmp_path / "a.srt").write_text("mine")
    assert "a.srt was not made by this command" in book("--subtitles", "srt").stderr
    (tmp_path / "b.m4b.work").write_text("mine")
    assert "as the work file" in book("-o", "b.m4b").stderr
    assert (tmp_path / "a.srt").read_text() == (tmp_path / "b.m4b.work").read_text() == "mine"

    book("-o", "out")
    assert "another book" in book("-o", "out", name="b.md").stderr
    (tmp_path / "out/01-Eins.mp3").write_text("mine")
    assert "has changed since" in book("-o", "out").stderr
    assert "Spoke 1 of 4" in book("-o", "out", text="# Null\n\nNu.\n\n" + BOOK).stdout
    assert sorted(path.stem for path in tmp_path.glob("out/*.mp3")) == [
        *("01-Eins", "01-Null", "02-Eins", "03-Zwei-Drei")
    ]
    assert (tmp_path / "out/01-Eins.mp3").read_text() == "mine"
    with closing(sqlite3.connect("out/onset-book.work")) as work:
        work.execute("PRAGMA user_version = 2")
    assert "a later Onset" in book("-o", "out").stderr


def test_chapters_can_be_listed_and_chosen(book, tmp_path):
    listed = book("--list").stdout
    assert re.findall(r"(?m)^ +(\d) .*  (\S+)$", listed) == [("1", "Eins"), ("2", "Zwei/Drei")]
    assert not list(tmp_path.glob("*.m4b*"))
    assert "Spoke 1 of 1" in book("--chapters", "2-").stdout
    assert "Spoke 2 of 3" in book().stdout


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        (["--chapters", "3"], BOOK, "from 1 to 2"),
        (["-o", "a.mp3"], BOOK, "-o names an .m4b file, or a folder"),
        (["--speed", "nan"], BOOK, "--speed is from"),
        (["--cover", "a.md"], BOOK, "not a JPEG or a PNG"),
        (["--speaker", "Anna=humm"], "Anna: Ja.", "For 'anna': There is no voice 'humm'"),
        ([], BOOK + "[pause:99s]", "Chapter 2 (Zwei/Drei), near"),
        ([], "* * *", "has no text to speak"),
    ],
)
def test_a_mistake_is_reported_before_anything_is_spoken(book, tmp_path, flags, text, message):
    result = book(*flags, text=text)
    assert result.exit_code == 1 and message in result.stderr
    assert not list(tmp_path.glob("*.work"))


def test_every_piece_is_read_in_the_language_of_the_book(book, tmp_path, monkeypatch):
    spoken = []
    original = synthetic.Synthetic.open

    def noting(engine, segment):
        if "Anna" in "".join(span.spoken for span in segment.spans):
            spoken.extend(dict(segment.voice))
        return original(engine, segment)

    monkeypatch.setattr(synthetic.Synthetic, "open", noting)
    french = "<p>Bonjour, nous sommes très heureux de vous voir aujourd'hui.</p><hr/><p>Anna.</p>"
    simple_epub(tmp_path / "a.epub", french)
    assert "Spoke 2 of 2" in book(name="a.epub", text=None).stdout
    assert spoken == ["twin"]
    simple_epub(tmp_path / "b.epub", "Anna.", metadata="<dc:language>fr</dc:language>")
    book(name="b.epub", text=None)
    assert spoken == ["twin", "twin"]


@pytest.mark.parametrize(
    "stop", [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.slow)]
)
def test_it_resumes_inside_a_chapter_and_keeps_a_second_run_out(book, tmp_path, stop):
    text = "\n\n***\n\n".join(f"Satz {word}." for word in ("a", "b", "c", "d", "e", "f"))
    book("-o", "whole.m4b", text=text)
    log = tmp_path / "steps"
    command = [*ONSET, "book", "a.md", "--config", "hum.yaml"]
    variables = environment(SYNTHETIC_STEP_S="0.04", SYNTHETIC_LOG=str(log))
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: log.exists() and "Satz c" in log.read_text(), 60)
        process.send_signal(signal.SIGSTOP)
        second = book(text=None)
        process.send_signal(stop)
        process.send_signal(signal.SIGCONT)
        assert ("to resume" in process.stderr.read()) == (stop == signal.SIGINT)
    assert "Another run" in second.stderr and not (tmp_path / "a.m4b").exists()
    assert re.search("Spoke [1-4] of 6", book(text=None).stdout)
    assert (tmp_path / "a.m4b").read_bytes() == (tmp_path / "whole.m4b").read_bytes()


def test_a_busy_engine_is_asked_again_and_a_failure_keeps_the_work(book, tmp_path, monkeypatch):
    book("-o", "whole.m4b")
    original = LocalNarrator.speak
    outcomes = [OverloadedError("Full.", 0), None, SpeechError("Broken."), None, None]

    async def failing_at_the_end(narrator, request):
        async for event in original(narrator, request):
            yield event
        if error := outcomes.pop(0):
            raise error

    monkeypatch.setattr(LocalNarrator, "speak", failing_at_the_end)
    assert "Chapter 1 (Eins), near 'Beta.': Broken." in book().stderr
    assert not (tmp_path / "a.m4b").exists()
    assert "Spoke 2 of 3" in book().stdout
    assert (tmp_path / "a.m4b").read_bytes() == (tmp_path / "whole.m4b").read_bytes()


@pytest.mark.slow
def test_a_chapter_ten_times_as_long_keeps_none_of_its_audio_in_memory(book, tmp_path):
    def peak_bytes(count):
        text = "\n\n***\n\n".join(f"Lengthy {number}." for number in range(count))
        tracemalloc.start()
        assert f"Spoke {count} of" in book("-o", f"{count}.m4b", text=text).stdout
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    book()
    assert peak_bytes(30) - peak_bytes(3) < (tmp_path / "30.m4b").stat().st_size / 2


def joined(folder, chapter_count):
    """Joins chapters of 5 minutes, each a beep and silence. Returns the peak of Python's memory."""
    encoding = Encoding(AudioFormat.M4A, 48_000, 16_000)
    outputs = Outputs(folder / "a.m4b", Book([], "Long"), chapter_count, encoding, ".srt")
    beep, silence = PieceEncoder(encoding), PieceEncoder(encoding)
    beep.write((np.sin(np.arange(4801) / 10) * 16_000).astype("<i2").tobytes())
    pieces = [PlannedPiece(key, None, None) for key in ("beep", *["silence"] * 10)]
    chapters = [PlannedChapter(n, f"第{n}章", pieces) for n in range(1, chapter_count + 1)]
    with work_file_at(outputs.work_path, outputs.work_path.with_name("a"), (), ()) as work:
        work.add("beep", [Cue(0, 0.1, "Beep")], *beep.finish(0.3))
        work.add("silence", [], *silence.finish(30))
        tracemalloc.start()
        outputs.write_book(work, chapters)
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return peak_bytes


@pytest.mark.slow
def test_a_book_of_300_chapters_and_over_32_bits_of_samples_is_joined_in_little_memory(tmp_path):
    peak_bytes = joined(tmp_path, 300)
    with av.open(str(tmp_path / "a.m4b")) as file:
        audio, marks = file.streams.audio[0], marks_in(file)
        assert audio.duration > 1 << 32 and peak_bytes < audio.frames / 2
        assert len(marks) == 300 and marks[-1][1] == "第300章"
        file.seek(int((marks[-1][0] - 1) * 48_000), stream=audio)
        frame = next(f for f in file.decode(audio) if abs(f.to_ndarray()).max() > 0.1)
        heard_s = frame.time + np.argmax(abs(frame.to_ndarray()[0]) > 0.1) / 48_000
    assert marks[-1][0] == pytest.approx(heard_s, abs=0.005)
    assert cues_in(tmp_path / "a.srt")[-1][0] == pytest.approx(heard_s, abs=0.005)


@pytest.mark.parametrize("is_remote", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_the_real_model_reads_a_short_book(embedded_server, tmp_path, is_remote):
    (tmp_path / "a.txt").write_text("Chapter 1\n\nAnn: Hello.\n\nChapter 2\n\nGoodbye.")
    flags = ["-o", tmp_path / "a.m4b", "--speaker", "Ann=bf_emma", "--subtitles", "srt"]
    flags += ["--url", embedded_server.url, "--api-key", KEY, "--jobs", 2] * is_remote
    result = CliRunner().invoke(app, list(map(str, ["book", tmp_path / "a.txt", *flags])))
    assert "2 chapters" in result.stdout, result.output
    samples, cues = decode((tmp_path / "a.m4b").read_bytes())[0], cues_in(tmp_path / "a.srt")
    assert [text for _, text in cues] == ["Chapter 1", "Hello.", "Chapter 2", "Goodbye."]
    for at_s, _ in cues[1:]:
        start = round(at_s * RATE)
        assert is_speech(samples[start : start + RATE // 2])
        assert abs(samples[start - RATE // 2 : start - RATE // 4]).max() < 0.01
