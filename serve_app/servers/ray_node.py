"""`onset node`: the first process of a pod that KubeRay has made."""

import logging
import os
import signal
import subprocess
import threading
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from serve_app.logs import STREAMS_VARIABLE
from serve_app.servers.node_folder import drain_when_asked
from serve_app.servers.ray_environment import ray_environment
from serve_app.settings import Settings, SettingsError
from serve_app.telemetry.exposition import has_warm_replica, scrape

logger = logging.getLogger(__name__)

_COMMAND_VARIABLE = "KUBERAY_GEN_RAY_START_CMD"
_POLL_S = 0.2


def run(settings: Settings, port: int) -> int:
    """Runs Ray until it ends, and returns the exit status. SIGTERM drains the node."""
    if not (command := os.environ.get(_COMMAND_VARIABLE)):
        raise SettingsError(f"{_COMMAND_VARIABLE} is not set. Outside KubeRay, use `onset serve`.")
    told_to_stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: told_to_stop.set())
    with ray_environment() as folder, ThreadingHTTPServer((settings.host, port), _Status) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        drain_when_asked(settings.drain.file, lambda: folder.drain(settings.drain))
        # With no driver to print them, the replicas' logs would stay in Ray's files.
        os.environ[STREAMS_VARIABLE] = f"/proc/{os.getpid()}/fd"
        script = f'ulimit -n "$(ulimit -Hn)"; exec {command}'
        ray = subprocess.Popen(["bash", "-c", script], stdout=2)
        while ray.poll() is None:
            if told_to_stop.is_set():
                folder.drain(settings.drain)
                logger.info("Leaving the cluster")
                # Ray now moves this node's replicas elsewhere, and then exits with status 1.
                ray.terminate()
                ray.wait()
                return 0
            time.sleep(_POLL_S)
        return ray.returncode or 1


class _Status(BaseHTTPRequestHandler):
    """Serves metrics and readiness, since a shard's pod has no ingress to do so."""

    timeout = 10

    def do_GET(self) -> None:
        status, body = HTTPStatus.NOT_FOUND, b""
        if self.path == "/metrics":
            status, body = HTTPStatus.OK, scrape()
        elif self.path == "/health/ready":
            status = HTTPStatus.OK if has_warm_replica() else HTTPStatus.SERVICE_UNAVAILABLE
        self.send_response_only(status)
        self.send_header("Content-Type", CONTENT_TYPE_PLAIN_0_0_4)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
