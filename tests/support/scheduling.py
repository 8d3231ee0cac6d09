"""A pytest plugin that starts each server or model once, and frees it after its last test.

Tests that share a server or a model form a group, and any other test is grouped with its folder.
A group runs without a break in one process. All fixtures end with their group, even those of
session scope, so memory does not add up over a run.
"""

import ctypes
import gc

import psutil
import pytest

_SHARED_FIXTURES = {
    "recogniser": "large",
    "model": "large",
    "fleet": "large",
    "ray_server": "large",
    "embedded_server": "server",
}
"""The xdist group of each, in the order in which they run.

The large ones take turns in one process, so that only one is in memory at a time. Ray comes last,
when the other processes have little left to do, since its tests need the cores most.
"""
_EARLY_FOLDERS = ("reliability", "text")
"""The first mostly waits, and would leave the cores idle at the end. The second is the longest."""
_COLLECT_ABOVE_BYTES = 700 << 20


def _group(item):
    if marker := item.get_closest_marker("uses"):
        return marker.args[0]
    # `server` and `service` choose their fixture by a parameter.
    params = item.callspec.params if hasattr(item, "callspec") else {}
    used = {*item.fixturenames, f"{params.get('server')}_server", str(params.get("service"))}
    return next((name for name in _SHARED_FIXTURES if name in used), item.path.parent.name)


def pytest_configure(config):
    config.addinivalue_line("markers", "uses(fixture): runs in the group of this shared fixture")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    first = [*_SHARED_FIXTURES, *_EARLY_FOLDERS]
    items.sort(key=lambda item: first.index(g) if (g := _group(item)) in first else len(first))
    for item in items:
        group = _group(item)
        item.add_marker(pytest.mark.xdist_group(_SHARED_FIXTURES.get(group, group)))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item, nextitem):
    if nextitem is None or _group(item) == _group(nextitem):
        return None
    # Pytest ends every fixture after a test that has no successor.
    item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
    _release_memory()
    return True


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Frees the models that the previous test loaded for itself or for its module."""
    if _group(item) == "model":
        _release_memory()


def _release_memory():
    if psutil.Process().memory_info().rss > _COLLECT_ABOVE_BYTES:
        gc.collect()
        # glibc keeps freed memory for reuse unless it is asked to give it back.
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
