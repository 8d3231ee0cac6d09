"""Real Redis, real Prometheus, and a receiver of real OTLP, all on loopback."""

import os
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
import httpx
import pytest
import redis
import yaml
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as otlp
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as otlp_grpc
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support.server import free_port, wait_until


def lack(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def require(program):
    if not shutil.which(program):
        lack(f"needs the program `{program}`")


def _start(program, *arguments):
    require(program)
    return subprocess.Popen(
        [program, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def certificate_in(folder):
    """A file with a certificate for 127.0.0.1 and its key."""
    require("openssl")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout - -subj /CN=test -addext"
    made = subprocess.run(
        [*request.split(), "subjectAltName=IP:127.0.0.1"], capture_output=True, check=True
    )
    (folder / "tls.pem").write_bytes(made.stdout)
    return str(folder / "tls.pem")


class Redis:
    def __init__(self, folder, *lines, password=None, certificate=None):
        """`lines` go into its configuration. `certificate` is a file that also holds the key."""
        self._folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._lines = ["bind 127.0.0.1", f"dir {folder}", f"port {self.port}", *lines]
        if password:
            self._lines.append(f"requirepass {password}")
        if certificate:
            self._lines += ["port 0", f"tls-port {self.port}", "tls-auth-clients no"]
            self._lines += [f"tls-{kind}-file {certificate}" for kind in ("cert", "key", "ca-cert")]
            self._lines.append("tls-replication yes")
        tls = {"ssl": bool(certificate), "ssl_ca_certs": certificate}
        # A sentinel closes every connection to a server whose role it changes.
        retry = Retry(NoBackoff(), 1)
        self.client = redis.Redis("127.0.0.1", self.port, password=password, retry=retry, **tls)

    def start(self):
        config = self._folder / f"redis-{self.port}.conf"
        config.write_text("\n".join(self._lines))
        is_sentinel = any(line.startswith("sentinel") for line in self._lines)
        mode = ["--sentinel"] if is_sentinel else ["--save", "", "--dbfilename", f"{self.port}.rdb"]
        self._process = _start("redis-server", config, *mode)

        def answers():
            with suppress(redis.ConnectionError):
                return self.client.ping()

        wait_until(answers)
        return self

    def stop(self, *_):
        self._process.kill()
        self._process.wait()

    __enter__, __exit__ = start, stop

    @contextmanager
    def down(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)


@contextmanager
def prometheus(folder, target_url):
    """Gives a function from a query to its value, which waits until there is one."""
    job = {"job_name": "onset", "static_configs": [{"targets": [target_url.split("/")[2]]}]}
    job["static_configs"][0]["labels"] = {"namespace": "voice", "pod": "onset-0"}
    config = folder / "prometheus.yaml"
    config.write_text(
        yaml.safe_dump({"global": {"scrape_interval": "1s"}, "scrape_configs": [job]})
    )
    address = f"127.0.0.1:{free_port()}"
    process = _start(
        "prometheus",
        f"--config.file={config}",
        f"--storage.tsdb.path={folder / 'data'}",
        f"--web.listen-address={address}",
    )

    def results(query):
        with suppress(httpx.HTTPError):
            url = f"http://{address}/api/v1/query"
            response = httpx.get(url, params={"query": query}, trust_env=False)
            return response.raise_for_status().json()["data"]["result"]

    def value(query):
        wait_until(lambda: results(query))
        return float(results(query)[0]["value"][1])

    try:
        yield value
    finally:
        process.kill()
        process.wait()


class Collector(otlp_grpc.TraceServiceServicer):
    def __init__(self):
        self._spans = []

    def Export(self, request, context=None):
        for group in request.resource_spans:
            resource = _plain(group.resource.attributes)
            self._spans += [
                {
                    "name": span.name,
                    "trace": span.trace_id.hex(),
                    "id": span.span_id.hex(),
                    "parent": span.parent_span_id.hex(),
                    **resource,
                    **_plain(span.attributes),
                }
                for scope in group.scope_spans
                for span in scope.spans
            ]
        return otlp.ExportTraceServiceResponse()

    def spans(self, trace, count):
        def found():
            return [span for span in self._spans if span["trace"] == trace]

        wait_until(lambda: len(found()) >= count)
        return found()

    @contextmanager
    def listening(self, protocol):
        """Gives the variables that point a server at it."""
        with self._grpc() if protocol == "grpc" else self._http() as port:
            yield {
                "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}",
                "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
                "OTEL_BSP_SCHEDULE_DELAY": "200",
            }

    @contextmanager
    def _grpc(self):
        server = grpc.server(ThreadPoolExecutor(2))
        otlp_grpc.add_TraceServiceServicer_to_server(self, server)
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            yield port
        finally:
            server.stop(0).wait()

    @contextmanager
    def _http(self):
        export = self.Export

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                assert self.path == "/v1/traces"
                body = self.rfile.read(int(self.headers["Content-Length"]))
                export(otlp.ExportTraceServiceRequest.FromString(body))
                self.send_response_only(200)
                self.end_headers()

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield server.server_port
            finally:
                server.shutdown()


def _plain(attributes):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in attributes}
