"""What the wheels and the image contain. Nothing here needs the network after `make setup`."""

import hashlib
import json
import os
import runpy
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

import grimp
import pytest
import websockets
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

from engines.contract import EngineError
from engines.download import Pin, download_wheel

ROOT = Path(__file__).parents[1]
SERVER = tomllib.loads((ROOT / "pyproject.toml").read_text())
CLIENT = tomllib.loads((ROOT / "onset_client/pyproject.toml").read_text())


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *arguments, "--no-index", "--no-deps"], check=True)


def build(project, folder):
    pip("wheel", "--no-build-isolation", "--wheel-dir", folder, project)
    (wheel,) = folder.glob("*.whl")
    return wheel


def files_in(wheel):
    with ZipFile(wheel) as archive:
        return set(archive.namelist())


@pytest.fixture(scope="module")
def client_wheel(tmp_path_factory):
    return build(ROOT / "onset_client", tmp_path_factory.mktemp("client"))


@pytest.fixture(scope="module")
def server_wheel(tmp_path_factory):
    return build(ROOT, tmp_path_factory.mktemp("server"))


def test_the_client_works_with_only_websockets_beside_it(client_wheel, tmp_path):
    assert [Requirement(line).name for line in CLIENT["project"]["dependencies"]] == ["websockets"]
    venv.create(tmp_path, symlinks=True)
    python = tmp_path / "bin/python"
    pip("--python", python, "install", client_wheel)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": tmp_path}))
    (packages / "websockets").symlink_to(Path(websockets.__file__).parent)
    program = """if True:
        from importlib.resources import files
        from onset_client import Audio, Client
        assert (files("onset_client") / "py.typed").is_file()
    """
    subprocess.run([python, "-I", "-c", program], check=True)


def test_uninstalling_one_distribution_leaves_the_other_its_client(client_wheel, server_wheel):
    assert "onset_client/client.py" in files_in(server_wheel)
    assert not files_in(client_wheel) & files_in(server_wheel)


def test_the_client_has_the_version_of_the_server():
    assert CLIENT["project"]["version"] == SERVER["project"]["version"]


def test_the_wheel_has_the_javascript_client_at_the_servers_version(server_wheel):
    folder = ROOT / "serve_app/client"
    files = {path.relative_to(ROOT).as_posix() for path in folder.rglob("*") if path.is_file()}
    assert "serve_app/client/index.js" in files
    assert files <= files_in(server_wheel)
    assert not [name for name in files_in(server_wheel) if "node_modules" in name]
    package = json.loads((folder / "package.json").read_text())
    assert package["version"] == SERVER["project"]["version"]
    assert "dependencies" not in package


def test_every_python_gets_the_same_misaki(server_wheel):
    bundled = runpy.run_path(ROOT / "hatch_build.py")["MISAKI_WHEEL"]
    (required,) = (line for line in SERVER["project"]["dependencies"] if line.startswith("misaki"))
    assert required.startswith(f"misaki=={version('misaki')};")
    assert bundled.startswith(f"misaki-{version('misaki')}-")
    if Requirement(required).marker.evaluate():
        *_, tags = parse_wheel_filename(server_wheel.name)
        assert {tag.interpreter for tag in tags} == {"cp311", "cp312"}
    else:
        assert {bundled, "onset_misaki.pth"} <= files_in(server_wheel)


def test_the_build_requires_all_that_the_download_code_imports():
    graph = grimp.build_graph("engines", include_external_packages=True, cache_dir=None)
    imported = {name.split(".")[0] for name in graph.find_upstream_modules("engines.download")}
    required = {Requirement(line).name for line in SERVER["build-system"]["requires"]}
    assert imported - sys.stdlib_module_names - {"engines"} <= required


def test_the_image_is_built_from_all_that_the_wheel_needs():
    copied = (ROOT / "Dockerfile").read_text().split("AS wheel")[1].split()
    allowed = (ROOT / ".dockerignore").read_text().split()
    packages = SERVER["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    for name in ("hatch_build.py", *packages):
        assert name in copied
        assert f"!{name}" in allowed


@pytest.fixture
def offered(tmp_path, monkeypatch):
    """A wheel that refuses this Python, in the only folder where pip is configured to look."""
    wheel = tmp_path / "sample-1.0-py3-none-any.whl"
    with ZipFile(wheel, "w") as archive:
        metadata = "Metadata-Version: 2.1\nName: sample\nVersion: 1.0\nRequires-Python: <3\n"
        archive.writestr("sample-1.0.dist-info/METADATA", metadata)
        archive.writestr("sample-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    return wheel


def test_a_wheel_comes_from_the_users_index_and_replaces_a_damaged_copy(offered, tmp_path):
    content = offered.read_bytes()
    target = tmp_path / "build" / offered.name
    target.parent.mkdir()
    target.write_bytes(content[:-1])
    download_wheel(target, Pin(hashlib.sha256(content).hexdigest(), len(content)))
    assert target.read_bytes() == content


def test_a_wheel_with_another_checksum_is_refused(offered, tmp_path):
    with pytest.raises(EngineError, match=r"sample==1\.0.*has SHA-256"):
        download_wheel(tmp_path / "build" / offered.name, Pin("0" * 64, offered.stat().st_size))
