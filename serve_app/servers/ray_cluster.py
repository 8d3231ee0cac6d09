"""The application on a Ray cluster, where each shard and the ingress have workers of their own.

A Serve config names it as `serve_app.servers.ray_cluster:application`. Every node is started by
`onset node`, and has the same settings file.

Serve stores the arguments that are bound to a deployment, and the head keeps them in Redis. So no
secret is bound, and each replica reads the secrets that its own pod was given.
"""

import random
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import ray
from ray.serve.request_router import PendingRequest, RequestRouter, RunningReplica

from serve_app.servers.ray_app import Ingress, bind_ingress
from serve_app.settings import Settings, load_settings
from serve_app.shards.plan import ShardPlan
from serve_app.shards.ray_replica import ShardReplica, bind_shard
from serve_app.speech.catalogue import Catalogue

INGRESS_POOL = "ingress"
_SECRET_SETTINGS = ("api_keys", "named_keys", "redis_url", "redis_password", "shards")


def application(arguments: Mapping[str, Any]) -> Any:
    private, no_secrets = load_settings(ray=True), Settings.model_construct()
    checked = Catalogue.of(private)
    settings = _with_secrets(private, no_secrets)
    plans = [_plan_with_secrets(plan, no_secrets) for plan in checked.plans]
    catalogue = Catalogue(plans, settings.aliases, checked.own)
    catalogue.lexicon = checked.lexicon
    shards = {
        plan.name: bind_shard(
            plan, settings.log_level, settings, _slot_in(plan.pool or plan.name), ClusterReplica
        )
        for plan in plans
    }
    router = {"request_router_class": f"{__name__}:{SameNodeRouter.__name__}"}
    slot = _slot_in(INGRESS_POOL)
    return bind_ingress(
        ClusterIngress, settings, catalogue, shards, slot, request_router_config=router
    )


def _slot_in(pool: str) -> dict[str, float]:
    """A worker has one unit of this Ray resource for each replica that it can hold."""
    return {f"pool-{pool}": 1}


def _with_secrets(settings: Settings, source: Settings) -> Settings:
    return settings.model_copy(update={name: getattr(source, name) for name in _SECRET_SETTINGS})


def _plan_with_secrets(plan: ShardPlan, source: Settings) -> ShardPlan:
    """An engine's own options count as secret, since one of them may be a token."""
    shard = source.shards.get(plan.name)
    key = shard.api_key.get_secret_value() if shard and shard.api_key else None
    own = shard.options if shard else {}
    return replace(plan, options=replace(plan.options, api_key=key, own=own))


class ClusterReplica(ShardReplica):
    async def __init__(  # type: ignore[misc]
        self, plan: ShardPlan, log_level: str, settings: Settings
    ) -> None:
        """Takes only the secrets from its pod, whose file may already describe the next cluster."""
        private = load_settings(ray=True)
        plan, settings = _plan_with_secrets(plan, private), _with_secrets(settings, private)
        await super().__init__(plan, log_level, settings)


class ClusterIngress(Ingress):
    def __init__(self, _: Settings, *parts: Any) -> None:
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
