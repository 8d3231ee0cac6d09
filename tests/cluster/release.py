"""A Helm release in a namespace of its own, as the tests see and disturb it."""

import base64
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
from kubernetes import client
from kubernetes.client.exceptions import ApiException

from deploy.generate.paths import CHART
from tests.support.server import metric_in, wait_until

PATIENCE_S = 400
COMPONENT = "app.kubernetes.io/component"


def is_ready(pod):
    conditions = pod.status.conditions or ()
    is_up = any(one.type == "Ready" and one.status == "True" for one in conditions)
    return is_up and not pod.metadata.deletion_timestamp


class Release:
    def __init__(self, namespace):
        self.namespace, self.core = namespace, client.CoreV1Api()
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.core.create_namespace({"metadata": {"name": namespace, "labels": labels}})

    def helm(self, *arguments):
        command = ["helm", "--namespace", self.namespace, *map(str, arguments)]
        return subprocess.check_output(command, text=True)

    def apply(self, *settings, wait=True):
        values = ["--values", Path(__file__).with_name("values.yaml")]
        values += [f"--set={setting}" for setting in settings]
        values += ["--wait", f"--timeout={PATIENCE_S}s"] if wait else []
        return self.helm("upgrade", "--install", "onset", CHART, *values)

    def remove(self):
        self.core.delete_namespace(self.namespace)
        # With no grace at all, a pod that has just become ready can crash the kubelet of 1.34.
        self.core.delete_collection_namespaced_pod(self.namespace, grace_period_seconds=1)
        wait_until(lambda: not self.pods(), PATIENCE_S)

    def secret(self, key):
        return base64.b64decode(
            self.core.read_namespaced_secret("onset", self.namespace).data[key]
        ).decode()

    def service(self):
        return self.core.read_namespaced_service("onset", self.namespace)

    def ray_service(self):
        return client.CustomObjectsApi().get_namespaced_custom_object(
            "ray.io", "v1", self.namespace, "rayservices", "onset"
        )

    def url(self, service="onset"):
        port = self.core.read_namespaced_service(service, self.namespace).spec.ports[0].node_port
        addresses = self.core.list_node().items[0].status.addresses
        return f"http://{next(a.address for a in addresses if a.type == 'InternalIP')}:{port}"

    def expose(self, name, selector, port):
        """The URL of a further Service, once it answers."""
        spec = {"type": "NodePort", "selector": selector, "ports": [{"port": port}]}
        body = {"metadata": {"name": name}, "spec": spec}
        self.core.create_namespaced_service(self.namespace, body)
        return self.reachable(name)

    def expose_pod(self, pod):
        """The URL of a Service for this pod alone."""
        name = f"pod-{time.time_ns()}"
        self.core.patch_namespaced_pod(pod, self.namespace, {"metadata": {"labels": {"pod": pod}}})
        return self.expose(name, {"pod": pod}, 8000)

    def reachable(self, service="onset"):
        url = self.url(service)

        def answers():
            with suppress(httpx.TransportError):
                return httpx.get(url, trust_env=False) is not None

        wait_until(answers, PATIENCE_S)
        return url

    def pods(self, component=None):
        selector = f"{COMPONENT}={component}" if component else ""
        return self.core.list_namespaced_pod(self.namespace, label_selector=selector).items

    def settle(self, component, count, without=()):
        """Waits until there are just this many pods, all ready, and gives their names."""

        def settled():
            pods[:] = self.pods(component)
            fit = [pod for pod in pods if is_ready(pod) and pod.metadata.name not in without]
            return len(fit) == len(pods) == count

        pods = []
        wait_until(settled, PATIENCE_S)
        return [pod.metadata.name for pod in pods]

    def delete(self, pod, *, force=False):
        grace = {"grace_period_seconds": 0} if force else {}
        self.core.delete_namespaced_pod(pod, self.namespace, **grace)

    def log(self, pod, **options):
        reply = self.core.read_namespaced_pod_log(
            pod, self.namespace, _preload_content=False, **options
        )
        return reply.data.decode()

    def metric(self, pod, name, port=8000, **labels):
        reply = self.core.connect_get_namespaced_pod_proxy_with_path(
            f"{pod}:{port}", self.namespace, "metrics", _preload_content=False
        )
        return metric_in(reply.data.decode(), name, **labels)

    def describe(self):
        """For a test that failed."""
        events = self.core.list_namespaced_event(self.namespace).items
        lines = [f"{e.involved_object.name}: {e.message}" for e in events if e.type == "Warning"]
        for pod in self.pods():
            with suppress(ApiException):
                lines += [f"--- {pod.metadata.name}", self.log(pod.metadata.name, tail_lines=30)]
        return "\n".join(lines)
