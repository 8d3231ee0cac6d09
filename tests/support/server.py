"""Running `onset serve` as a user would."""

import base64
import itertools
import json
import os
import random
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil
import yaml
from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect

from loadtest.drills.server import processes_under
from tests.support.synthetic import ENGINE

KEY = "test-key"
ONSET = (sys.executable, "-m", "serve_app")
ROOT = Path(__file__).parents[2]
HUM = {"shards": {"hum": {"engine": ENGINE, "languages": "de"}}}

# A server binds its port seconds after it was chosen. So that nobody takes it meanwhile, each xdist
# worker has ports of its own, below those that the system hands out.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_PORTS = itertools.cycle(random.sample(ports := range(20_000 + _WORKER, 32_000, 16), len(ports)))


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    folder: Path
    http: httpx.Client
    settings: dict

    @property
    def output(self):
        return (self.folder / "output").read_text()

    @property
    def log(self):
        """All of standard output, which must be JSON lines."""
        return list(map(json.loads, (self.folder / "log").read_text().split("\n")[:-1]))

    def lines_for(self, request_id, count=1):
        def lines():
            return [line for line in self.log if line["request_id"] == request_id]

        wait_until(lambda: len(lines()) >= count)
        return lines()

    def metric(self, name, **labels):
        return metric_in(self.http.get("/metrics").text, name, **labels)

    def socket(self, key=KEY, headers=None, path="/v1/tts/stream", **options):
        headers = {"Authorization": f"Bearer {key}" if key else "none", **(headers or {})}
        url = self.url.replace("http", "ws") + path
        return connect(url, additional_headers=headers, proxy=None, **options)

    def processes(self, title):
        return processes_under(psutil.Process(self.process.pid), title)

    def steps(self, word):
        """The process of each step that the synthetic engine took on text with this word."""
        lines = (self.folder / "steps").read_text().splitlines()
        return [line.split()[0] for line in lines if word in line]

    def wait_until_idle(self, word):
        def idle():
            before = self.steps(word)
            time.sleep(0.5)
            return self.steps(word) == before

        wait_until(idle, 20)

    def speak(self, text, headers=None, **fields):
        body = {"input": text, "response_format": "pcm", **fields}
        return self.http.post("/v1/audio/speech", json=body, headers=headers)

    def stream(self, text, headers=None, **fields):
        body = {"input": text, "response_format": "pcm", **fields}
        return self.http.stream("POST", "/v1/audio/speech", json=body, headers=headers)

    def wait_for(self, path):
        def answers():
            assert self.process.poll() is None, self.output
            with suppress(httpx.TransportError):
                return self.http.get(path).status_code == 200

        wait_until(answers, 400)


def metric_in(scrape, name, **labels):
    """The sum of the series that have these labels."""
    values = [
        sample.value
        for family in text_string_to_metric_families(scrape)
        for sample in family.samples
        if sample.name == f"onset_{name}" and labels.items() <= sample.labels.items()
    ]
    assert values, name
    return sum(values)


def answer(socket, first=None):
    """The audio frames of one utterance, and the message that ended it."""
    frames, message = [], json.loads(first or socket.recv(120))
    while message["type"] == "audio":
        frames.append(base64.b64decode(message["data"]))
        message = json.loads(socket.recv(120))
    return frames, message


def free_port():
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(_PORTS))):
            return port


def wait_until(condition, limit_s=30):
    deadline = time.monotonic() + limit_s
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)


def environment(**variables):
    # Ray starts an idle worker for each core, which would make the suite's memory depend on them.
    two_cores = {"RAY_OVERRIDE_RESOURCES": '{"CPU": 2}'}
    return {**os.environ, "PYTHONPATH": str(ROOT), **two_cores, **variables}


@contextmanager
def running(folder, settings, *flags, command=ONSET, **variables):
    port = free_port()
    config = folder / "onset.yaml"
    config.write_text(yaml.safe_dump(settings, sort_keys=False))
    (folder / "steps").touch()
    with (folder / "output").open("w") as output, (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [*command, "serve", "--port", str(port), "--config", config, *flags],
            env=environment(ONSET_API_KEYS=KEY, SYNTHETIC_LOG=str(folder / "steps"), **variables),
            stdout=log,
            stderr=output,
        )
    url = f"http://127.0.0.1:{port}"
    headers = {"Authorization": f"Bearer {KEY}"}
    try:
        with httpx.Client(base_url=url, headers=headers, timeout=200, trust_env=False) as http:
            yield Server(process, url, folder, http, settings)
    finally:
        _stop(process)


def _stop(process):
    """A server that does not stop in time fails the test, and is killed with all its children."""
    process.terminate()
    try:
        process.wait(60)
    finally:
        if process.poll() is None:
            parent = psutil.Process(process.pid)
            for each in (parent, *parent.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            process.wait()
