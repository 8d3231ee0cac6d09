"""The paths of the generator's inputs and outputs."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy/helm/onset"
KUSTOMIZE = ROOT / "deploy/k8s"
PANELS = ROOT / "ops/grafana/panels.yaml"
