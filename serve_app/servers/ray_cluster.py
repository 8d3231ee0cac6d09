"""The application on a Ray cluster, where each shard and the ingress have workers of their own.

A Serve config names it as `serve_app.servers.ray_cluster:application`. Every node is started by
`onset node`, and has the same settings file.
"""

import random
from collections.abc import Mapping
from typing import Any

import ray
from ray.serve.request_router import PendingRequest, RequestRouter, RunningReplica

from serve_app.servers.ray_app import Ingress, bind_ingress
from serve_app.settings import Settings, load_settings
from serve_app.shards.ray_replica import bind_shard
from serve_app.speech.catalogue import Catalogue

INGRESS_POOL = "ingress"
_NO_SECRETS: dict[str, Any] = {
    "api_keys": (),
    "named_keys": {},
    "redis_url": None,
    "redis_password": None,
}


def application(arguments: Mapping[str, Any]) -> Any:
    settings = load_settings(ray=True)
    catalogue = Catalogue.of(settings)
    # Secrets are left out, because Serve stores bound arguments, and the head keeps them in Redis.
    settings = settings.model_copy(update=_NO_SECRETS)
    shards = {
        plan.name: bind_shard(plan, settings.log_level, settings, _slot_in(plan.pool or plan.name))
        for plan in catalogue.plans
    }
    router = {"request_router_class": f"{__name__}:{SameNodeRouter.__name__}"}
    slot = _slot_in(INGRESS_POOL)
    return bind_ingress(
        ClusterIngress, settings, catalogue, shards, slot, request_router_config=router
    )


def _slot_in(pool: str) -> dict[str, float]:
    """A worker has one unit of this Ray resource for each replica that it can hold."""
    return {f"pool-{pool}": 1}


class ClusterIngress(Ingress):
    def __init__(self, _: Settings, *parts: Any) -> None:
        """Reads the settings again, for the secrets that its own pod was given."""
        super().__init__(load_settings(ray=True), *parts)


class SameNodeRouter(RequestRouter):
    """A proxy uses the ingress beside it, so that a lost pod cuts only its own connections.

    Serve's own router prefers that one too, but turns to another whenever it is slow to answer.
    """

    async def choose_replicas(
        self,
        candidate_replicas: list[RunningReplica],
        pending_request: PendingRequest | None = None,
    ) -> list[list[RunningReplica]]:
        if pending_request:
            pending_request.routing_context.should_backoff = True
        node = ray.get_runtime_context().get_node_id()
        near = [replica for replica in candidate_replicas if replica.node_id == node]
        usable = near or candidate_replicas
        return [[random.choice(usable)]] if usable else []
