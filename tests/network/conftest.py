"""Servers with small limits on connections, which take 100 at most."""

import sys

import pytest

from tests.support.server import HUM, free_port, running

_LIMITS = {"headers_s": 3, "body_s": 4, "unfinished_bytes": 32 << 20}
_WITH_FEW_FILES_AND_QUICK_PINGS = """
import resource, runpy
from serve_app.servers import protocols
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 400))
protocols.PING_S = 0.2
runpy.run_module("serve_app", run_name="__main__")
"""


def _serve(folder, limits, *flags, **options):
    settings = {**HUM, "limits": limits, "wyoming_port": free_port()}
    # The limits are for each process, and these tests' connections would bring a second ingress.
    settings["scaling"] = {"ingress": {"min": 1, "max": 1}}
    with running(folder, settings, *flags, SYNTHETIC_STEP_S="0", **options) as server:
        server.wait_for("/health/ready")
        yield server


@pytest.fixture(scope="package")
def small(tmp_path_factory):
    """Its limit on connections follows from its limit on open files."""
    command = (sys.executable, "-c", _WITH_FEW_FILES_AND_QUICK_PINGS)
    yield from _serve(tmp_path_factory.mktemp("small"), _LIMITS, command=command)


@pytest.fixture(scope="package")
def small_on_ray(tmp_path_factory):
    yield from _serve(tmp_path_factory.mktemp("ray"), {**_LIMITS, "connections": 100}, "--ray")


@pytest.fixture(
    params=["small", pytest.param("small_on_ray", marks=[pytest.mark.slow, pytest.mark.longest])]
)
def limited(request):
    return request.getfixturevalue(request.param)
