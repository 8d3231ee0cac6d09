"""A Serve application that delays KubeRay's switch to a new cluster until its pods are ready.

KubeRay moves the Service as soon as every Serve application is running. Kubernetes finds the new
ingress pods ready only some seconds after that, and would refuse connections meanwhile.
"""

import logging
import socket
import time
from collections.abc import Mapping
from typing import Any

import ray
from ray import serve

from serve_app.logs import configure_logging

logger = logging.getLogger(__name__)

_POLL_S = 1
_ON_THE_HEAD = {"node:__internal_head__": 0.001}
"""A replica on a worker would keep the autoscaler from removing that worker."""


def application(arguments: Mapping[str, Any]) -> Any:
    """`service` is a headless Service of ingress pods, and `pods` is how many must be ready."""
    deployment = serve.deployment(ray_actor_options={"num_cpus": 0, "resources": _ON_THE_HEAD})
    return deployment(UpgradeGate).bind(arguments["service"], arguments["pods"])


class UpgradeGate:
    def __init__(self, service: str, pods: int) -> None:
        """Serve reports the application as running once this has returned."""
        configure_logging("info")
        logger.info("Waiting for the Service %s to list %d pods of this cluster", service, pods)
        while len(_ready_addresses(service) & _cluster_addresses()) < pods:
            time.sleep(_POLL_S)


def _ready_addresses(service: str) -> set[str]:
    """A headless Service's name resolves to its ready pods, which include the old cluster's."""
    try:
        return {str(address[0]) for *_, address in socket.getaddrinfo(service, None)}
    except socket.gaierror:
        return set()


def _cluster_addresses() -> set[str]:
    return {node["NodeManagerAddress"] for node in ray.nodes() if node["Alive"]}
