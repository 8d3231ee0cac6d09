import os

import pytest
from kubernetes import config

from tests.cluster.release import Release


@pytest.fixture(scope="session", autouse=True)
def cluster():
    if "THROWAWAY_CLUSTER" not in os.environ:
        pytest.exit("These tests delete pods. Run them with `make test-cluster`.", 2)
    config.load_kube_config()


@pytest.fixture(scope="module")
def release(request):
    """In a namespace that enforces the restricted Pod Security level."""
    release = Release(request.path.stem.replace("_", "-"))
    yield release
    release.remove()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and (release := getattr(item, "funcargs", {}).get("release")):
        report.sections.append(("The release", release.describe()))
    return report
