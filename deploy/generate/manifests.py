"""Generates deploy/k8s: the chart's defaults as a base, and each example as an overlay on it."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from deploy.generate.paths import CHART, KUSTOMIZE

Objects = dict[tuple[str, str], dict[str, Any]]
"""Kubernetes objects, keyed by kind and name."""

EXAMPLES = sorted((CHART / "examples").glob("*.yaml"))
_HEADER = "# Made from the chart by `make generate`. Change it in an overlay of your own.\n"


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def files() -> dict[Path, str]:
    base = rendered()
    made = _kustomization(KUSTOMIZE / "base", base)
    for example in EXAMPLES:
        wanted = rendered(example)
        patches = [
            _patch(key, wanted.get(key), had) for key, had in base.items() if wanted.get(key) != had
        ]
        added = {key: value for key, value in wanted.items() if key not in base}
        folder = KUSTOMIZE / "overlays" / example.stem
        made |= _kustomization(folder, added, "../../base", patches=patches)
    return made


def rendered(*values: Path) -> Objects:
    """Renders the chart without Helm's hooks or label, or the Secret, which the operator makes."""
    command = ["helm", "template", "onset", str(CHART), "--namespace=onset", "--no-hooks"]
    command += ["--set=auth.existingSecret=onset", *(f"--values={file}" for file in values)]
    text = subprocess.check_output(command, encoding="utf-8")
    return objects_in(text.replace("managed-by: Helm", "managed-by: kustomize"))


def objects_in(text: str) -> Objects:
    found = filter(None, yaml.safe_load_all(text))
    return dict(sorted(((one["kind"], one["metadata"]["name"]), one) for one in found))


def _kustomization(folder: Path, objects: Objects, *bases: str, **fields: Any) -> dict[Path, str]:
    contents = {f"{kind.lower()}-{name}.yaml": one for (kind, name), one in objects.items()}
    contents["kustomization.yaml"] = {
        "apiVersion": "kustomize.config.k8s.io/v1beta1",
        "kind": "Kustomization",
        "namespace": "onset",
        "resources": [*bases, *contents],
        **fields,
    }
    return {folder / name: _HEADER + _dump(content) for name, content in contents.items()}


def _patch(key: tuple[str, str], wanted: Any, had: dict[str, Any]) -> dict[str, Any]:
    kind, name = key
    removal = {"$patch": "delete", "apiVersion": had["apiVersion"], "kind": kind}
    change = list(_steps(had, wanted)) if wanted else removal | {"metadata": {"name": name}}
    return {"target": {"kind": kind, "name": name}, "patch": _dump(change)}


def _steps(had: Any, wanted: Any, path: str = "") -> Iterator[dict[str, Any]]:
    """Yields the JSON Patch operations that turn `had` into `wanted`."""
    if isinstance(had, list) and isinstance(wanted, list) and len(had) == len(wanted):
        had, wanted = dict(enumerate(had)), dict(enumerate(wanted))
    if not (isinstance(had, dict) and isinstance(wanted, dict)):
        if had != wanted:
            yield {"op": "replace", "path": path, "value": wanted}
        return
    for key in had | wanted:
        inner = f"{path}/{str(key).replace('~', '~0').replace('/', '~1')}"
        if key not in wanted:
            yield {"op": "remove", "path": inner}
        elif key not in had:
            yield {"op": "add", "path": inner, "value": wanted[key]}
        else:
            yield from _steps(had[key], wanted[key], inner)


def _dump(content: Any) -> str:
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
