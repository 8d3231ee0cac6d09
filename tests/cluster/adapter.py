"""Stands in for Prometheus and its adapter: the custom metrics API, straight from the pods.

It runs in a pod, from Onset's image. Its arguments are a certificate and its key.
"""

import json
import re
import ssl
import sys
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import httpx

API = "custom.metrics.k8s.io/v1beta2"
ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


def values(namespace, metric, query):
    pods = httpx.get(
        f"https://kubernetes.default.svc/api/v1/namespaces/{namespace}/pods?{query}",
        headers={"Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}"},
        verify=ssl.create_default_context(cafile=ACCOUNT / "ca.crt"),
    )
    for pod in pods.json()["items"]:
        with suppress(httpx.HTTPError, KeyError):
            text = httpx.get(f"http://{pod['status']['podIP']}:8000/metrics").text
            value = float(re.search(rf"(?m)^{metric} (.*)", text)[1])
            name = {"name": pod["metadata"]["name"], "namespace": namespace}
            yield {
                "describedObject": {"kind": "Pod", "apiVersion": "/v1", **name},
                "metric": {"name": metric},
                "timestamp": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
                "value": f"{value * 1000:.0f}m",
            }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if asked := re.fullmatch(rf"/apis/{API}/namespaces/(.+)/pods/.+/(\w+)", url.path):
            items = list(values(*asked.groups(), url.query))
            body = {"kind": "MetricValueList", "apiVersion": API, "items": items}
        elif url.path == f"/apis/{API}":
            load = {"name": "pods/onset_peak_load", "namespaced": True, "verbs": ["get"]}
            body = {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": API}
            body["resources"] = [{**load, "kind": "MetricValueList"}]
        else:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*sys.argv[1:])
    server = ThreadingHTTPServer(("", 8443), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.serve_forever()
