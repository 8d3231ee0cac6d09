import re
import subprocess
import sys

import pytest

from tests.support.server import HUM, KEY, ROOT, environment, running

ANY_SPEED = ("--max-first-sound-ms", "60000")


def locust(server, text, *options):
    """The exit code, and the titles of the figures that were over their thresholds."""
    (corpus := server.folder / "corpus.txt").write_text(text)
    command = [sys.executable, "-m", "locust", "-f", ROOT / "loadtest/locustfile.py", "--headless"]
    command += ["-H", server.url, "-u", "20", "-r", "20", "-t", "2s", "--stop-timeout", "30"]
    command += ["--corpora", corpus, *options]
    result = subprocess.run(
        command, env=environment(LOCUST_API_KEY=KEY), capture_output=True, text=True, timeout=120
    )
    assert int(re.search(r"Requests: (\d+)", result.stdout)[1]) > 0, result.stderr
    return result.returncode, set(re.findall(r"(?m)^(.*): .*OVER", result.stdout))


@pytest.fixture(scope="module")
def humming(tmp_path_factory):
    settings = {**HUM, "aliases": {"af_heart": ["hum"]}}
    with running(tmp_path_factory.mktemp("locust"), settings, SYNTHETIC_STEP_S="0.001") as server:
        server.wait_for("/health/ready")
        yield server


def test_a_sound_server_passes(humming):
    assert locust(humming, "Go.", *ANY_SPEED, "--max-stalls", "99") == (0, set())


def test_truncation_and_a_late_first_sound_fail(humming):
    code, over = locust(humming, "Go. Then crash.", "--max-first-sound-ms", "-1")
    assert code == 1 and over >= {"Truncated", "First sound at p95, ms"}


@pytest.mark.slow
def test_stalls_and_refusals_fail(tmp_path):
    settings = {**HUM, "aliases": {"af_heart": ["hum"]}, "admission": {"wait_s": 0}}
    with running(tmp_path, settings, SYNTHETIC_STEP_S="0.2") as server:
        server.wait_for("/health/ready")
        code, over = locust(server, "Go.", *ANY_SPEED, "--tags", "sentence")
    assert code == 1 and over == {"Streams that stalled", "Share refused"}
