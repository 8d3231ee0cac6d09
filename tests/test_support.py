"""The suite's own guards must fail when they should."""

import subprocess
import sys

import psutil
import pytest

from tests.support.growth import in_linear_time
from tests.support.server import environment

CARELESS = """
import subprocess, sys
from tests.support import resources

resources.BOUNDS["processes"], resources._EXIT_S = 1, 0

def test_starts_a_process():
    command = [sys.executable, "-c", "import time; time.sleep(60)"]
    print("pid", subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT).pid)
"""
CONFTEST = """
from tests.support.resources import ResourceMonitor

def pytest_configure(config):
    config.pluginmanager.register(ResourceMonitor())
"""


def test_quadratic_work_is_caught_however_quick_it_is():
    with pytest.raises(AssertionError, match="times as much"):
        in_linear_time(lambda size: sum(range(size * size // 100)), 2000)


def test_a_run_fails_if_it_passes_a_bound_or_leaves_a_process(tmp_path):
    (tmp_path / "test_careless.py").write_text(CARELESS)
    (tmp_path / "conftest.py").write_text(CONFTEST)
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-qs"],
        cwd=tmp_path,
        env=environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and "1 passed" in result.stdout
    assert "more than 1 processes" in result.stdout and "outlived the tests" in result.stdout
    assert not psutil.pid_exists(int(result.stdout.split()[1]))
