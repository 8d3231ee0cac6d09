"""The chart's examples of upstreams run the same software at every start."""

import re

import pytest
import yaml

from tests.support.server import ROOT


@pytest.mark.parametrize("name", ["qwen", "magpie", "vibevoice"])
def test_an_upstream_has_a_fixed_image_and_installs_nothing_when_it_starts(name):
    values = yaml.safe_load((ROOT / f"deploy/helm/onset/examples/{name}.yaml").read_text())
    upstream = values["upstreams"][name]
    assert re.search(r":(?!latest)[\w.-]+$", upstream["image"])
    assert not re.search(r"\b(pip|git|apt|curl)\b", " ".join(upstream.get("command", ())))


def test_the_vibevoice_image_pins_every_package():
    folder = ROOT / "deploy/vibevoice"
    _, *lines = (folder / "requirements.txt").read_text().splitlines()
    assert lines and all(re.fullmatch(r"[\w-]+==[\w.]+", line) for line in lines)
    (install,) = re.findall("pip install .*", (folder / "Dockerfile").read_text())
    assert install.endswith("--no-deps --requirement /tmp/requirements.txt")
