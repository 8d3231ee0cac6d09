"""Starts a server for one drill, and observes its metrics and processes from outside."""

import asyncio
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import httpx
import psutil
import typer
import yaml
from prometheus_client.parser import text_string_to_metric_families

from loadtest.client import Response, Target, connect, speak
from loadtest.errors import LoadtestError

Ray = Annotated[bool, typer.Option("--ray", help="Run the server on Ray Serve.")]
Count = Annotated[int, typer.Option(min=1, max=10_000)]

ENGLISH = {"languages": "en"}
_TIMEOUT_S = 600


@dataclass(frozen=True)
class Finding:
    title: str
    value: str
    met: bool | None = None
    """Whether the value is within its threshold, or None if it has no threshold."""


@dataclass(frozen=True)
class DrillServer:
    url: str
    process: psutil.Process
    http: httpx.Client

    def target(self, voice: str = "af_heart") -> Target:
        return Target("server", self.url, "tts-1", voice)

    async def speak(self, text: str, voice: str = "af_heart") -> Response:
        async with connect(target := self.target(voice)) as client:
            return await speak(client, target, text)

    def metric(self, name: str) -> float:
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        return sum(s.value for f in families for s in f.samples if s.name == f"onset_{name}")

    def processes(self, title: str = "") -> list[psutil.Process]:
        return processes_under(self.process, title)

    def memory_bytes(self) -> int:
        """Returns the memory of all the server's processes, counting shared pages once (PSS)."""
        total = 0
        for process in self.processes():
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
        return total

    async def wait_for_metric(self, metric: str, value: float, limit_s: float = _TIMEOUT_S) -> bool:
        return await self.wait_until(lambda: self.metric(metric) == value, limit_s)

    async def wait_until(self, condition: Callable[[], bool], limit_s: float = _TIMEOUT_S) -> bool:
        give_up_at = time.monotonic() + limit_s
        while time.monotonic() < give_up_at:
            if self.process.status() == psutil.STATUS_ZOMBIE:
                raise LoadtestError("The server ended. Its own message is above.")
            # Poll in a thread, since listeners on this event loop are being timed.
            with suppress(httpx.TransportError):
                if await asyncio.to_thread(condition):
                    return True
            await asyncio.sleep(0.5)
        return False


def processes_under(root: psutil.Process, title: str) -> list[psutil.Process]:
    """Returns those of `root` and its descendants that have `title` in their command line."""
    found = []
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.Error):
            if title in " ".join(process.cmdline()):
                found.append(process)
    return found


@asynccontextmanager
async def running_server(settings: Mapping[str, Any], *, ray: bool) -> AsyncIterator[DrillServer]:
    """Runs `onset serve`. To vary a drill, set `ONSET_*` variables, which override `settings`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with (
        tempfile.TemporaryDirectory() as folder,
        httpx.Client(base_url=url, trust_env=False) as http,
    ):
        config = Path(folder, "onset.yaml")
        await asyncio.to_thread(config.write_text, yaml.safe_dump(dict(settings)))
        flags = ("--host", "127.0.0.1", "--port", str(port), "--ray" if ray else "--no-ray")
        command = (sys.executable, "-m", "serve_app", "serve", "--config", str(config), *flags)
        process = psutil.Popen(command, stdout=subprocess.DEVNULL)
        try:
            server = DrillServer(url, process, http)
            if not await server.wait_until(lambda: http.get("/health/ready").is_success):
                raise LoadtestError(f"The server was not ready after {_TIMEOUT_S} s.")
            yield server
        finally:
            process.terminate()
            process.wait()
