"""The commands that the docs give an operator, typed into a shell."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cluster.callers import faults, say
from tests.cluster.release import PATIENCE_S, Release
from tests.support.programs import require
from tests.support.server import ROOT

pytestmark = pytest.mark.slow

RUNBOOKS = ROOT / "ops/runbooks"
PAGES = sorted(page.name for page in RUNBOOKS.glob("*.md") if page.name != "README.md")
OVERLAY = """
resources: [deploy/k8s/overlays/cpu]
images:
  - {name: onset, newName: localhost/onset, newTag: test}
  - {name: docker.io/library/redis, newName: localhost/redis, newTag: test}
patches:
  - target: {kind: Deployment, name: onset}
    patch: "- {op: remove, path: /spec/template/spec/containers/0/resources/requests/cpu}"
  - target: {kind: Service, name: onset}
    patch: "- {op: replace, path: /spec/type, value: NodePort}"
"""


def commands(page):
    return re.findall(r"(?ms)^ *```sh\n(.*?)^ *```", page.read_text())


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "deploy").symlink_to(ROOT / "deploy")
    require("curl")
    require("jq")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"

    def run(*lines):
        script = "\n".join(["trap 'kill $(jobs -p) 2>/dev/null || true' EXIT", *lines])
        subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            check=True,
            timeout=PATIENCE_S,
        )

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if commands(RUNBOOKS / page)])
def test_every_command_of_a_runbook_succeeds(release, shell, page):
    release.apply("settings.ray=false")
    release.settle("server", 1)
    shell(
        f"kubectl config set-context --current --namespace {release.namespace}",
        *commands(RUNBOOKS / "README.md"),
        "curl -s -o /dev/null --retry 20 --retry-delay 1 --retry-all-errors $URL/health/live",
        *commands(RUNBOOKS / page),
    )


def test_the_kustomize_overlay_speaks(shell, tmp_path):
    (steps,) = (block for block in commands(ROOT / "docs/kubernetes.md") if "apply -k" in block)
    (tmp_path / "kustomization.yaml").write_text(OVERLAY)
    release, (_, *after_the_namespace) = Release("onset"), steps.splitlines()
    try:
        shell(*(line.replace("deploy/k8s/overlays/cpu", ".") for line in after_the_namespace))
        release.settle("server", 2)
        assert faults([say(release.reachable(), release.secret("api_keys"), "Hello.")]) == []
    finally:
        release.remove()
