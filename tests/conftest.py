import importlib.util

import pytest

from engines.kokoro.files import locate
from engines.kokoro.tokens import Tokenizer
from serve_app.settings import load_settings
from tests.support import scheduling, synthetic
from tests.support.programs import lack
from tests.support.resources import ResourceMonitor
from tests.support.server import free_port, running


def pytest_configure(config):
    config.pluginmanager.register(scheduling)
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(ResourceMonitor())


@pytest.fixture(scope="session")
def user_settings():
    """The model is kept where `onset serve` keeps it, so that it is fetched only once."""
    return load_settings()


@pytest.fixture(scope="session")
def model_files(user_settings):
    return locate(user_settings.cache_dir, user_settings.model_dir)


@pytest.fixture(scope="session")
def vocabulary(model_files):
    return Tokenizer(model_files.tokenizer).vocabulary


@pytest.fixture(scope="session")
def need():
    """Skips for want of an extra, except in CI, which must have them all."""

    def check(module, extra):
        if importlib.util.find_spec(module) is None:
            lack(f"needs the `{extra}` extra: run `make extras`")

    return check


@pytest.fixture(scope="session")
def recogniser(need):
    need("transformers", "quality")
    from loadtest.recogniser import Recogniser

    return Recogniser()


def _serve(tmp_path_factory, *flags):
    settings = {
        "shards": {
            "en": {"languages": ["en"]},
            "zh": {"languages": ["zh"]},
            "hum": {"engine": synthetic.ENGINE, "languages": ["de"], "replicas": 2},
        },
        # Several tests send more at once than two cores can carry, and want it all spoken.
        "admission": {"wait_s": 100},
        "wyoming_port": free_port(),
    }
    with running(tmp_path_factory.mktemp("server"), settings, *flags) as server:
        server.wait_for("/health/ready")
        yield server


@pytest.fixture(scope="session")
def embedded_server(tmp_path_factory, model_files):
    yield from _serve(tmp_path_factory)


@pytest.fixture(scope="session")
def ray_server(tmp_path_factory, model_files):
    yield from _serve(tmp_path_factory, "--ray")


@pytest.fixture(params=["embedded", pytest.param("ray", marks=pytest.mark.slow)])
def server(request):
    """Real Kokoro in English and Chinese, and the synthetic engine as the voice `hum`."""
    return request.getfixturevalue(f"{request.param}_server")
