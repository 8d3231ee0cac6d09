"""The same ingress and shards as a Ray Serve application."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI
from ray import serve
from ray.serve.handle import DeploymentHandle

from serve_app.api.app import create_app
from serve_app.logs import configure_logging
from serve_app.settings import Settings
from serve_app.shards.ray_shard import MAX_ONGOING_REQUESTS, RayShard, bind_shard
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.pipeline import Pipeline


class Ingress:
    def __init__(
        self, settings: Settings, catalogue: Catalogue, handles: Mapping[str, DeploymentHandle[Any]]
    ) -> None:
        configure_logging(settings.log_level)
        shards = {name: RayShard(handle) for name, handle in handles.items()}
        self._onset_app = create_app(settings, Pipeline(catalogue, shards, settings.limits))

    def __serve_build_asgi_app__(self) -> FastAPI:
        return self._onset_app


def bind_application(settings: Settings, catalogue: Catalogue) -> Any:
    shards = {plan.name: bind_shard(plan, settings.log_level) for plan in catalogue.plans}
    deployment = serve.deployment(
        name="ingress",
        ray_actor_options={"num_cpus": 0},
        max_ongoing_requests=MAX_ONGOING_REQUESTS,
    )
    return deployment(serve.ingress()(Ingress)).bind(settings, catalogue, shards)
