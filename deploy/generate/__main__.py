"""Rewrites all generated files. `make generate` runs this."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from deploy.generate import dashboards, manifests, schema
from deploy.generate.paths import KUSTOMIZE


def _write(files: Mapping[Path, str]) -> None:
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")


if __name__ == "__main__":
    # The schema and dashboards are part of the chart, so write them before rendering it.
    _write(schema.files() | dashboards.files())
    rendered = manifests.files()
    shutil.rmtree(KUSTOMIZE, ignore_errors=True)
    _write(rendered)
