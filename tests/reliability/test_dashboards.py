"""Every query that Onset ships, against a real Prometheus that scrapes a loaded server."""

import json
import math
import re
from concurrent.futures import ThreadPoolExecutor

import yaml

from serve_app.telemetry.exposition import gpu_metrics
from tests.support.programs import prometheus
from tests.support.server import ROOT, wait_until

OPS = ROOT / "ops"


def panel_queries():
    for file in OPS.glob("grafana/dashboards/*.json"):
        for panel in json.loads(file.read_text())["panels"]:
            for target in panel["targets"]:
                yield target["expr"].replace("$job", "onset").replace("$__rate_interval", "1m")


def alert_queries():
    """Without their thresholds, so that a sound server gives data too."""
    (group,) = yaml.safe_load((OPS / "prometheus/alerts.yaml").read_text())["groups"]
    return [re.split(r" (?:>|==) ", rule["expr"])[0] for rule in group["rules"]]


def runbook_queries():
    pages = "".join(page.read_text() for page in OPS.glob("runbooks/*.md"))
    blocks = re.findall(r"(?s)```promql\n(.*?) *```", pages)
    return list(map(str.strip, "".join(blocks).splitlines()))


def adapter_queries():
    (rule,) = yaml.safe_load((OPS / "prometheus/adapter.yaml").read_text())["rules"]["custom"]
    fields = {"GroupBy": "pod", "Series": "onset_peak_load", "LabelMatchers": 'namespace="voice"'}
    return rule["seriesQuery"], re.sub(r"<<\.(\w+)>>", lambda m: fields[m[1]], rule["metricsQuery"])


def test_every_query_returns_data(fleet, tmp_path):
    queries = [*panel_queries(), *alert_queries(), *runbook_queries(), *adapter_queries()]
    of_gpus = [query for query in queries if "onset_gpu" in query]
    assert set(re.findall(r"onset_\w+", str(of_gpus))) == {one.name for one in gpu_metrics()}
    assert len(queries) > 40

    def load():
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(fleet.speak, ["Please hold.", "One. Two.", "Three.", "crash"]))
        fleet.speak("Vier.", voice="twin")

    with prometheus(tmp_path, fleet.url) as value:
        load()
        before = value("sum(onset_requests_total)")
        load()
        wait_until(lambda: value("sum(onset_requests_total)") >= before + 5)
        numbers = {q: value(f"({q}) >= 0") for q in queries if q not in of_gpus}
    assert all(map(math.isfinite, numbers.values())), numbers
