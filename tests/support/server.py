"""Running `onset serve` as a user would."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import yaml

KEY = "test-key"
ONSET = (sys.executable, "-m", "serve_app")
ROOT = Path(__file__).parents[2]


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    folder: Path
    http: httpx.Client

    @property
    def output(self):
        return (self.folder / "output").read_text()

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

    def speak(self, text, **fields):
        body = {"input": text, "response_format": "pcm", **fields}
        return self.http.post("/v1/audio/speech", json=body)

    def stream(self, text, **fields):
        body = {"input": text, "response_format": "pcm", **fields}
        return self.http.stream("POST", "/v1/audio/speech", json=body)

    def wait_for(self, path):
        def answers():
            assert self.process.poll() is None, self.output
            with suppress(httpx.TransportError):
                return self.http.get(path).status_code == 200

        wait_until(answers, 400)


def wait_until(condition, limit_s=30):
    deadline = time.monotonic() + limit_s
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)


def environment(**variables):
    return {**os.environ, "PYTHONPATH": str(ROOT), **variables}


@contextmanager
def running(folder, settings, *flags, **variables):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config = folder / "onset.yaml"
    config.write_text(yaml.safe_dump(settings, sort_keys=False))
    (folder / "steps").touch()
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(
            [*ONSET, "serve", "--port", str(port), "--config", config, *flags],
            env=environment(ONSET_API_KEYS=KEY, SYNTHETIC_LOG=str(folder / "steps"), **variables),
            stdout=output,
            stderr=output,
        )
    url = f"http://127.0.0.1:{port}"
    headers = {"Authorization": f"Bearer {KEY}"}
    try:
        with httpx.Client(base_url=url, headers=headers, timeout=200, trust_env=False) as http:
            yield Server(process, url, folder, http)
    finally:
        process.terminate()
        try:
            process.wait(60)
        finally:
            process.kill()
