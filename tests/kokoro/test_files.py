import hashlib
import os
import shutil
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from engines.contract import EngineError
from engines.download import Pin
from engines.kokoro import files
from engines.kokoro.files import VOICE_IDS, locate

MODEL = {
    "onnx/model.onnx": b"graph" * 100,
    "tokenizer.json": b"{}",
    "voices/af_one.bin": b"one",
    "voices/af_two.bin": b"two",
    "voices/zf_six.bin": b"six",
}


def write_model(folder):
    for name, content in MODEL.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def read_model(folder):
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@dataclass(frozen=True)
class Hub:
    folder: Path
    requests: list[str]


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """A miniature model on a loopback hub, on a machine with no npm."""
    pins = {name: Pin(hashlib.sha256(data).hexdigest(), len(data)) for name, data in MODEL.items()}
    monkeypatch.setattr(files, "_PINS", pins)
    root = tmp_path / "hub"
    hub = Hub(write_model(root / files._REPOSITORY / "resolve" / files._REVISION), [])

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            hub.requests.append(Path(self.path).name)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield hub
        server.shutdown()


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


def install_npm(tmp_path, script):
    npm = tmp_path / "bin" / "npm"
    npm.parent.mkdir()
    npm.write_text(f"#!{sys.executable}\nimport shutil, sys\n{script}\n")
    npm.chmod(0o755)


def install_npm_with_package(tmp_path, second_voice=b"two"):
    package = write_model(tmp_path / "package")
    (package / "voices/af_two.bin").write_bytes(second_voice)
    (package / "voices/unexpected.bin").write_bytes(b"extra")
    with tarfile.open(tmp_path / "package.tgz", "w:gz") as tarball:
        tarball.add(package, "package")
    install_npm(tmp_path, f"shutil.copy({str(tmp_path / 'package.tgz')!r}, '.')")


def test_all_published_voices_are_listed():
    assert len(set(VOICE_IDS)) == 54
    assert {"af_heart", "bm_george", "zf_xiaoxiao"} <= set(VOICE_IDS)


def test_the_first_start_fetches_everything(cache):
    found = locate(cache, None)
    assert read_model(cache / "kokoro") == MODEL
    assert found.fingerprint == hashlib.sha256(found.graph.read_bytes()).hexdigest()
    assert found.tokenizer.read_bytes() == b"{}"
    assert (found.voices / "af_one.bin").read_bytes() == b"one"


def test_replicas_starting_together_fetch_each_file_once(cache, hub):
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(locate, [cache] * 3, [None] * 3))) == 1
    assert len(hub.requests) == len(MODEL)


def test_a_warm_start_uses_no_network_and_does_not_hash_the_graph(cache, hub, monkeypatch):
    found = locate(cache, None)
    hub.requests.clear()
    checked = []
    monkeypatch.setattr(Pin, "flaw", lambda _, path: checked.append(path))
    assert locate(cache, None) == found
    assert hub.requests == []
    assert found.graph not in checked


@pytest.mark.parametrize("name", ["onnx/model.onnx", "voices/af_two.bin"])
def test_a_damaged_cached_file_is_fetched_again(cache, hub, name):
    locate(cache, None)
    hub.requests.clear()
    (cache / "kokoro" / name).write_bytes(MODEL[name][::-1])
    os.utime(cache / "kokoro" / name, (1, 1))
    locate(cache, None)
    assert read_model(cache / "kokoro") == MODEL
    assert hub.requests == [Path(name).name]


def test_offline_neither_the_hub_nor_npm_is_asked(cache, hub, tmp_path, monkeypatch):
    install_npm_with_package(tmp_path)
    write_model(cache / "kokoro")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (locate(cache, None).voices / "af_two.bin").unlink()
    with pytest.raises(EngineError, match=r"af_two\.bin is missing.*Unset HF_HUB_OFFLINE"):
        locate(cache, None)
    assert hub.requests == []


def test_a_copy_of_the_cache_works_offline_and_is_left_untouched(cache, hub, tmp_path):
    locate(cache, None)
    hub.requests.clear()
    copy = shutil.copytree(cache / "kokoro", tmp_path / "copy")
    before = set(copy.rglob("*"))
    unwritable_cache = copy / "tokenizer.json" / "cache"
    assert locate(unwritable_cache, copy).graph == copy / "onnx/model.onnx"
    assert hub.requests == []
    assert set(copy.rglob("*")) == before


@pytest.mark.parametrize("name", ["onnx/model.onnx", "tokenizer.json", "voices/zf_six.bin"])
@pytest.mark.parametrize("flaw", ["is missing", "bytes instead of", "SHA-256"])
def test_a_bad_file_in_the_model_folder_is_named_with_the_fix(cache, hub, tmp_path, name, flaw):
    folder = write_model(tmp_path / "model")
    locate(cache, folder)
    (folder / name).unlink()
    if flaw != "is missing":
        (folder / name).write_bytes(bytes(len(MODEL[name]) if flaw == "SHA-256" else 1))
        os.utime(folder / name, (1, 1))
    with pytest.raises(EngineError, match=f"{name}.*{flaw}.*ONSET_MODEL_DIR"):
        locate(cache, folder)
    assert hub.requests == []


def test_a_hub_without_voices_is_asked_once_before_the_package(cache, hub, tmp_path):
    shutil.rmtree(hub.folder / "voices")
    install_npm_with_package(tmp_path)
    locate(cache, None)
    assert read_model(cache / "kokoro") == MODEL
    assert hub.requests == ["model.onnx", "tokenizer.json", "af_one.bin"]


def test_a_voice_that_differs_on_the_hub_comes_from_the_package(cache, hub, tmp_path):
    (hub.folder / "voices/af_two.bin").write_bytes(b"TWO")
    install_npm_with_package(tmp_path)
    locate(cache, None)
    assert read_model(cache / "kokoro") == MODEL


def test_a_voice_that_differs_in_the_package_is_refused(cache, hub, tmp_path):
    shutil.rmtree(hub.folder / "voices")
    install_npm_with_package(tmp_path, second_voice=b"TWO")
    with pytest.raises(EngineError, match=r"af_two\.bin.*checksum"):
        locate(cache, None)
    assert not (cache / "kokoro/voices/af_two.bin").exists()


def test_without_npm_the_error_says_what_to_do(cache, hub):
    shutil.rmtree(hub.folder / "voices")
    with pytest.raises(EngineError, match=r"Install npm.*ONSET_MODEL_DIR"):
        locate(cache, None)


def test_npms_own_complaint_is_passed_on(cache, hub, tmp_path):
    shutil.rmtree(hub.folder / "voices")
    install_npm(tmp_path, "sys.exit('login required')")
    with pytest.raises(EngineError, match="login required"):
        locate(cache, None)


def test_a_hub_without_the_model_suggests_a_mirror(cache, hub):
    (hub.folder / "onnx/model.onnx").unlink()
    with pytest.raises(EngineError, match=r"model\.onnx.*404.*HF_ENDPOINT"):
        locate(cache, None)
