import subprocess
from contextlib import ExitStack

import pytest
import yaml

from tests.support.server import HUM, KEY, ONSET, environment


@pytest.fixture
def hum(tmp_path):
    (config := tmp_path / "hum.yaml").write_text(yaml.safe_dump(HUM))
    return "--config", config


@pytest.fixture
def remote(embedded_server):
    return "--url", embedded_server.url, "--api-key", KEY


@pytest.fixture
def start():
    """Starts `onset` with pipes for its streams, and ends it after the test."""
    with ExitStack() as processes:

        def start(*arguments, env=None, **streams):
            streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
            command, env = [*ONSET, *map(str, arguments)], environment() | (env or {})
            process = subprocess.Popen(command, bufsize=0, env=env, **streams)
            processes.enter_context(process)
            processes.callback(process.kill)
            return process

        yield start
