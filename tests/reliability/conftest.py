"""The synthetic engine behind everything real: once in one process, and once as a fleet on Ray."""

from contextlib import contextmanager

import pytest

from tests.support.programs import Collector, Redis
from tests.support.server import running
from tests.support.synthetic import ENGINE

KEYS = {
    "pair": {"key": "pair-key", "streams": 2},
    "metered": {"key": "metered-key", "chars_per_minute": 60},
}


@pytest.fixture(scope="package")
def collector():
    return Collector()


@pytest.fixture(scope="package")
def redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as redis:
        yield redis


@contextmanager
def _serve(folder, collector, protocol, settings, *flags):
    (folder / "prompts.txt").write_text("Please hold.\n")
    settings = {
        "named_keys": KEYS,
        "origins": "https://app.example",
        "admission": {"wait_s": 1, "queue": 8},
        "cache": {"prompts": str(folder / "prompts.txt"), "entry_bytes": 200_000},
        **settings,
    }
    with (
        collector.listening(protocol) as variables,
        running(folder, settings, *flags, SYNTHETIC_STEP_S="0.02", **variables) as server,
    ):
        server.wait_for("/health/ready")
        yield server


@pytest.fixture(scope="package")
def single(tmp_path_factory, collector):
    settings = {"shards": {"hum": {"engine": ENGINE, "languages": "de"}}}
    with _serve(tmp_path_factory.mktemp("single"), collector, "grpc", settings) as server:
        yield server


@pytest.fixture(scope="package")
def fleet(tmp_path_factory, collector, redis):
    """Two ingress replicas that share Redis, two replicas of `hum`, and one or two of `twin`."""
    twin = "tests.support.synthetic:Twin"
    settings = {
        "shards": {
            "hum": {"engine": ENGINE, "languages": "de", "replicas": 2},
            "twin": {"engine": twin, "languages": "fr", "replicas": {"min": 1, "max": 2}},
        },
        "scaling": {"ingress": 2, "target_load": 0.3, "up_delay_s": 1, "down_delay_s": 1},
        "liveness": {"hang_s": 6},
        "redis_url": redis.url,
    }
    folder = tmp_path_factory.mktemp("fleet")
    with _serve(folder, collector, "http/protobuf", settings, "--ray") as server:
        yield server


@pytest.fixture(params=["single", "fleet"])
def service(request):
    return request.getfixturevalue(request.param)
