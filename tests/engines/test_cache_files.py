"""Files in the cache: damaged ones are replaced, and those of other releases are deleted."""

import hashlib
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from filelock import FileLock

from engines.contract import EngineOptions
from engines.derived import UNUSED_DAYS, derived_file
from engines.download import Pin
from engines.kokoro.engine import Kokoro
from engines.kokoro.files import ModelFiles
from engines.kokoro.model import Model
from engines.kokoro.phonemes.segmenter import Segmenter
from engines.kokoro.prepared import PreparedGraphs, graph_digest
from engines.piper import voices

CONTENT = b"weights" * 100
FILES = ModelFiles(Path(), Path(), Path(), "fingerprint")


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


def flip_a_bit(path):
    """Keeps the size and the date, as a failing disk does."""
    before, content = path.stat(), bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


class Builder:
    builds = 0

    def __call__(self, folder):
        self.builds += 1
        (folder / "one").write_bytes(CONTENT)


@pytest.mark.parametrize("damage", [truncate, flip_a_bit, Path.unlink])
@pytest.mark.parametrize("name", ["one", "checksums.json"])
def test_a_damaged_file_is_rebuilt_once_by_all_who_need_it(tmp_path, damage, name):
    path = derived_file(tmp_path / "made" / "one", build := Builder())
    damage(path.with_name(name))
    with ThreadPoolExecutor() as pool:
        assert set(pool.map(lambda _: derived_file(path, build).read_bytes(), "abc")) == {CONTENT}
    assert build.builds == 2


def test_an_interrupted_build_is_begun_again(tmp_path):
    def interrupted(folder):
        (folder / "one").write_bytes(CONTENT[:9])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        derived_file(tmp_path / "made" / "one", interrupted)
    assert derived_file(tmp_path / "made" / "one", Builder()).read_bytes() == CONTENT


@pytest.mark.slow
@pytest.mark.longest
@pytest.mark.uses("model")
@pytest.mark.parametrize(("runtime", "precision"), [("auto", "auto"), ("openvino", "int8")])
def test_kokoro_starts_on_the_same_runtime_after_any_of_its_files_was_cut(
    model_files, tmp_path, caplog, runtime, precision
):
    if runtime == "openvino":
        pytest.importorskip(runtime)
    options = EngineOptions(("en",), tmp_path, model_files.voices.parent, runtime, precision)
    kind = type(Model(options).vocoder)
    for file in (cut := list(tmp_path.glob("graphs/*/*/*.[no]*"))):
        truncate(file)
    assert cut and type(Model(options).vocoder) is kind
    assert "is being rebuilt" in caplog.text and "cannot use" not in caplog.text
    shutil.rmtree(tmp_path)


@pytest.mark.slow
@pytest.mark.longest
def test_damaged_chinese_word_tables_are_rebuilt(tmp_path):
    Segmenter(tmp_path)
    (tables,) = tmp_path.glob("jieba*/*.marshal")
    flip_a_bit(tables)
    damaged = tables.read_bytes()
    assert Segmenter(tmp_path).cut("我们来到北京") == ["我们", "来到", "北京"]
    assert tables.read_bytes() != damaged


@pytest.mark.parametrize("name", ["voices.json", "en_US-a-low.onnx", "en_US-a-low.onnx.json"])
def test_a_damaged_file_of_piper_is_fetched_again(tmp_path, monkeypatch, name):
    listed = {"size_bytes": len(CONTENT), "md5_digest": hashlib.md5(CONTENT).hexdigest()}
    hub = dict.fromkeys(["en_US-a-low.onnx", "en_US-a-low.onnx.json"], CONTENT)
    index = json.dumps({"en_US-a-low": {"files": dict.fromkeys(hub, listed)}}).encode()
    hub["voices.json"], fetched = index, []

    def fetch(_repository, _revision, name, target, _pin):
        fetched.append(name)
        target.parent.mkdir(exist_ok=True)
        target.write_bytes(hub[name])

    monkeypatch.setattr(voices, "_INDEX_PIN", Pin(hashlib.sha256(index).hexdigest(), len(index)))
    monkeypatch.setattr(voices, "download_from_hub", fetch)
    for _ in range(2):
        voices.locate("en_US-a-low", EngineOptions(("en",), tmp_path))
    truncate(tmp_path / "piper" / name)
    voices.locate("en_US-a-low", EngineOptions(("en",), tmp_path))
    assert fetched[len(hub) :] == [name]


def graphs_last_used(cache, release, days_ago):
    path = derived_file(cache / "graphs" / release / "front" / "one", Builder())
    for each in (folder := path.parents[1], *folder.rglob("*")):
        os.utime(each, (time.time() - days_ago * 86_400,) * 2)
    return path


def test_only_the_graphs_that_no_release_uses_are_deleted(tmp_path):
    long_ago, current = UNUSED_DAYS + 1, graph_digest(FILES)
    graphs_last_used(tmp_path, "forgotten", long_ago)
    graphs_last_used(tmp_path, "half.deleted", long_ago)
    graphs_last_used(tmp_path, current, long_ago)
    graphs_last_used(tmp_path, "recent", UNUSED_DAYS - 1)
    derived_file(graphs_last_used(tmp_path, "restarted", long_ago), Builder())
    # Release 0.1.0 leaves no trace of its use but the time of access.
    read = graphs_last_used(tmp_path, "read", long_ago)
    os.utime(read, (time.time(), read.stat().st_mtime))
    with FileLock(graphs_last_used(tmp_path, "building", long_ago).parent.with_suffix(".lock")):
        PreparedGraphs(FILES, tmp_path)
    kept = {folder.name for folder in (tmp_path / "graphs").iterdir()}
    assert kept == {current, "recent", "restarted", "read", "building"}


def test_kokoro_reads_its_package_once_and_still_notices_a_changed_voice(tmp_path, monkeypatch):
    (voice := tmp_path / "voices" / "af_mine.bin").parent.mkdir()
    voice.write_bytes(bytes(510 * 256 * 4))
    first = Kokoro(options := EngineOptions(("en",), tmp_path, tmp_path))
    read = []
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path) or b"two")
    assert Kokoro(options).capabilities.version != first.capabilities.version
    assert read == [voice]
