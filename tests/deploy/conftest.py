import base64
import subprocess

import pytest

from deploy.generate.manifests import objects_in
from deploy.generate.paths import CHART
from serve_app.settings import load_settings
from tests.deploy.objects import mounted_secrets, variables_of
from tests.support.programs import require


@pytest.fixture
def template():
    """Renders the chart with these values, given as YAML, or raises with Helm's message."""
    require("helm")

    def render(values="", *files):
        command = ["helm", "template", "onset", CHART, "--namespace=voice"]
        command += [f"--values={file}" for file in (*files, "-")]
        result = subprocess.run(command, input=values, capture_output=True, encoding="utf-8")
        if result.returncode:
            raise ValueError(result.stderr)
        return objects_in(result.stdout)

    return render


@pytest.fixture
def settings_of(tmp_path, monkeypatch):
    """What the product makes of the rendered settings file, variables and Secret."""

    def load(objects):
        text = objects["ConfigMap", "onset"]["data"]["onset.yaml"]
        (file := tmp_path / "onset.yaml").write_text(text, encoding="utf-8")
        if deployment := objects.get(("Deployment", "onset")):
            pod = deployment["spec"]["template"]
            for variable in pod["spec"]["containers"][0]["env"]:
                if source := variable.get("valueFrom"):
                    monkeypatch.setenv(variable["name"], source["secretKeyRef"]["key"])
            if secret := mounted_secrets(pod).get(variables_of(pod).get("ONSET_KEYS_DIR")):
                (folder := tmp_path / "keys").mkdir(exist_ok=True)
                for name, value in objects["Secret", secret]["data"].items():
                    (folder / name).write_bytes(base64.b64decode(value))
                monkeypatch.setenv("ONSET_KEYS_DIR", str(folder))
        return load_settings(file)

    return load
