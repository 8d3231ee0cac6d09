"""Does for one RayService what KubeRay 1.7's operator does, since that cannot be installed here.

It leaves out the autoscaler's sidecar, the upgrade to a second cluster and the clean-up of Redis.
"""

import copy
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import yaml
from kubernetes.client.exceptions import NotFoundException

from tests.cluster.release import PATIENCE_S, is_ready
from tests.support.server import wait_until

CLUSTER = {"ray.io/cluster": "onset"}
HEAD = CLUSTER | {"ray.io/node-type": "head"}


def switch_service(release, wanted, cluster):
    """Makes the Service if it is missing, and replaces its spec only for a new cluster."""
    wanted, name = copy.deepcopy(wanted), wanted["metadata"]["name"]
    wanted["spec"]["selector"] = {"ray.io/cluster": cluster, "ray.io/serve": "true"}
    try:
        service = release.core.read_namespaced_service(name, release.namespace)
    except NotFoundException:
        wanted["metadata"]["labels"]["ray.io/originated-from-crd"] = "RayService"
        release.core.create_namespaced_service(release.namespace, wanted)
        return
    if (service.spec.selector or {}).get("ray.io/cluster") != cluster:
        body = release.core.api_client.sanitize_for_serialization(service)
        body["spec"] = wanted["spec"] | {"clusterIP": service.spec.cluster_ip}
        release.core.replace_namespaced_service(name, release.namespace, body)


class Operator:
    def __init__(self, release, ray_service):
        self._release, self._spec = release, ray_service["spec"]
        self._cluster = self._spec["rayClusterConfig"]
        self._head = f"onset-head-svc.{release.namespace}.svc.cluster.local"
        self._numbers = itertools.count()

    @contextmanager
    def running(self):
        release, stop = self._release, threading.Event()
        head = {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": HEAD}
        service = {"metadata": {"name": "onset-head-svc"}, "spec": head}
        release.core.create_namespaced_service(release.namespace, service)

        def keep():
            while not stop.wait(1):
                self._reconcile()

        with ThreadPoolExecutor() as pool:
            self._reconcile()
            keeping = pool.submit(keep)
            try:
                self._dashboard = release.expose("dashboard", HEAD, 8265)
                self._call("PUT", json=yaml.safe_load(self._spec["serveConfigV2"]))
                self.wait_until_healthy()
                self.ready_at_switch = sum(map(is_ready, release.pods("ingress")))
                switch_service(release, self._spec["serveService"], "onset")
                yield self
            finally:
                stop.set()
                keeping.result()

    def wait_until_healthy(self):
        def healthy():
            with suppress(httpx.HTTPError, KeyError):
                applications = self._call("GET").json()["applications"]
                states = {application["status"] for application in applications.values()}
                assert "DEPLOY_FAILED" not in states, applications
                return states == {"RUNNING"}

        wait_until(healthy, PATIENCE_S)

    def _call(self, method, **options):
        url = f"{self._dashboard}/api/serve/applications/"
        headers = {"Authorization": f"Bearer {self._release.secret('auth_token')}"}
        response = httpx.request(method, url, headers=headers, timeout=120, **options)
        return response.raise_for_status()

    def _reconcile(self):
        release = self._release
        head = {"groupName": "head", "replicas": 1, **self._cluster["headGroupSpec"]}
        for group in (head, *self._cluster["workerGroupSpecs"]):
            pods = release.pods(group["groupName"])
            for ended in (pod for pod in pods if pod.status.phase in ("Failed", "Succeeded")):
                if not ended.metadata.deletion_timestamp:
                    release.delete(ended.metadata.name)
            # Ray's autoscaler would ask for a worker in place of one that is leaving.
            staying = [pod for pod in pods if group is head or not pod.metadata.deletion_timestamp]
            for _ in range(group["replicas"] - len(staying)):
                release.core.create_namespaced_pod(
                    release.namespace, self._pod(group, group is head)
                )

    def _pod(self, group, is_head):
        pod = copy.deepcopy(group["template"])
        name = pod["metadata"]["name"] = f"onset-{group['groupName']}-{next(self._numbers)}"
        pod["metadata"]["labels"] |= CLUSTER | {"ray.io/serve": str(not is_head).lower()}
        pod["metadata"]["labels"] |= {"ray.io/node-type": "head" if is_head else "worker"}
        pod["spec"]["restartPolicy"] = "Never"
        container = pod["spec"]["containers"][0]
        address = f"{'127.0.0.1' if is_head else self._head}:6379"
        flags = {"metrics-export-port": 8080, "dashboard-agent-listen-port": 52365, "num-cpus": 1}
        flags |= {"memory": 3 << 30, **group["rayStartParams"]}
        variables = {
            "RAY_ADDRESS": address,
            "RAY_AUTH_MODE": self._cluster["authOptions"]["mode"],
            "RAY_CLOUD_INSTANCE_ID": name,
            "RAY_NODE_TYPE_NAME": group["groupName"],
            "RAY_timeout_ms_task_wait_for_death_info": "0",
            "RAY_gcs_server_request_timeout_seconds": "5",
            "RAY_SERVE_KV_TIMEOUT_S": "5",
        }
        token = {"name": self._cluster["authOptions"]["secretName"], "key": "auth_token"}
        container["env"].append({"name": "RAY_AUTH_TOKEN", "valueFrom": {"secretKeyRef": token}})
        if is_head:
            redis = self._cluster["gcsFaultToleranceOptions"]
            flags |= {"dashboard-host": "0.0.0.0", "redis-password": "$REDIS_PASSWORD"}
            container["env"].append({"name": "REDIS_PASSWORD", **redis["redisPassword"]})
            variables["RAY_REDIS_ADDRESS"] = redis["redisAddress"]
            variables["RAY_external_storage_namespace"] = "onset"
            variables["RAY_enable_autoscaler_v2"] = "true"
        else:
            flags["address"] = address
            variables["RAY_gcs_rpc_server_reconnect_timeout_s"] = "600"
        written = " ".join(f"--{flag}={value}" for flag, value in sorted(flags.items()))
        role = "--head --no-monitor" if is_head else ""
        variables["KUBERAY_GEN_RAY_START_CMD"] = f"ray start {role} --block {written}"
        container["env"] += [{"name": key, "value": value} for key, value in variables.items()]
        if not is_head:
            wait = f"until ray health-check --address {address} >/dev/null 2>&1; do sleep 5; done"
            kept = ("image", "imagePullPolicy", "env", "volumeMounts", "securityContext")
            init = {"name": "wait-gcs-ready", "command": ["/bin/bash", "-c", "--", wait]}
            pod["spec"]["initContainers"] = [init | {key: container[key] for key in kept}]
        return pod
