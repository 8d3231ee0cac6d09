"""Generates Grafana's dashboard JSON from the panel definitions in ops/grafana/panels.yaml."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from deploy.generate.paths import CHART, PANELS

_SOURCE = {"type": "prometheus", "uid": "${datasource}"}
_COLUMNS, _WIDTH, _HEIGHT = 2, 12, 8


def files() -> dict[Path, str]:
    boards = yaml.safe_load(PANELS.read_text(encoding="utf-8"))
    return {
        CHART / f"files/dashboards/onset-{name}.json": json.dumps(_board(name, **board), indent=1)
        + "\n"
        for name, board in boards.items()
    }


def _board(name: str, title: str, panels: list[dict[str, Any]]) -> dict[str, Any]:
    jobs = "label_values(onset_live_streams, job)"
    variables = [
        {"name": "datasource", "type": "datasource", "query": "prometheus"},
        {"name": "job", "type": "query", "datasource": _SOURCE, "query": jobs, "refresh": 2},
    ]
    link = {"type": "dashboards", "tags": ["onset"], "includeVars": True, "keepTime": True}
    return {
        "uid": f"onset-{name}",
        "title": f"Onset: {title}",
        "tags": ["onset"],
        "schemaVersion": 39,
        "graphTooltip": 1,
        "refresh": "30s",
        "time": {"from": "now-1h", "to": "now"},
        "links": [link],
        "templating": {"list": variables},
        "panels": [_panel(place, **panel) for place, panel in enumerate(panels)],
    }


def _panel(
    index: int, title: str, help: str, unit: str, series: dict[str, str], limit: float | None = None
) -> dict[str, Any]:
    field: dict[str, Any] = {"unit": unit, "min": 0}
    if limit is not None:
        steps = [{"color": "green", "value": None}, {"color": "red", "value": limit}]
        field["thresholds"] = {"mode": "absolute", "steps": steps}
        field["custom"] = {"thresholdsStyle": {"mode": "dashed"}}
    row, column = divmod(index, _COLUMNS)
    return {
        "id": index + 1,
        "type": "timeseries",
        "title": title,
        "description": help,
        "datasource": _SOURCE,
        "gridPos": {"x": column * _WIDTH, "y": row * _HEIGHT, "w": _WIDTH, "h": _HEIGHT},
        "fieldConfig": {"defaults": field, "overrides": []},
        "targets": [
            {"refId": chr(ord("A") + number), "legendFormat": legend, "expr": _expand(query)}
            for number, (legend, query) in enumerate(series.items())
        ],
    }


def _expand(query: str) -> str:
    def filter_job(metric: re.Match[str]) -> str:
        return metric[1] + "{" + ",".join(filter(None, ('job="$job"', metric[2]))) + "}"

    filtered = re.sub(r"(onset_\w+)(?:\{(.*?)\})?", filter_job, query)
    return filtered.replace("[]", "[$__rate_interval]")
