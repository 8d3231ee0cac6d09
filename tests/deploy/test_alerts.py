import re
import subprocess

import yaml

from tests.support.programs import require
from tests.support.server import ROOT

RULES = ROOT / "ops/prometheus/alerts.yaml"
TESTS = RULES.with_suffix(".test.yaml")


def test_promtool_passes_the_alerts():
    require("promtool")
    result = subprocess.run(["promtool", "test", "rules", TESTS], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_alert_has_a_runbook_and_is_seen_to_fire():
    (group,) = yaml.safe_load(RULES.read_text())["groups"]
    for rule in group["rules"]:
        runbook = rule["annotations"]["runbook_url"]
        assert (ROOT / runbook).read_text().startswith(f"# {rule['alert']}\n")
        assert runbook in TESTS.read_text()


def test_links_in_the_docs_and_runbooks_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("ops/**/*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                titles = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], page
