"""The same ingress and shards as a Ray Serve application."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI
from ray import serve
from ray.serve.handle import DeploymentHandle

from serve_app.api.drain import Drain
from serve_app.api.memory import return_large_blocks_when_freed
from serve_app.logs import configure_logging
from serve_app.servers.ingress import create_ingress
from serve_app.servers.node_folder import NodeFolder
from serve_app.servers.ray_proxy import IngressFlowControl
from serve_app.settings import Settings
from serve_app.shards.ray_replica import LOOK_BACK_S, MAX_ONGOING_REQUESTS, bind_shard
from serve_app.shards.ray_shard import RayShard
from serve_app.speech.cache.prerender import listed_prompts
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.request import SpeechRequest

logger = logging.getLogger(__name__)

APPLICATION = "onset"
_MEMBERSHIP_CHECK_S = 2


class Ingress:
    def __init__(
        self,
        settings: Settings,
        catalogue: Catalogue,
        handles: Mapping[str, DeploymentHandle[Any]],
        prompts: Sequence[SpeechRequest] = (),
    ) -> None:
        configure_logging(settings.log_level)
        shards = {name: RayShard(handle) for name, handle in handles.items()}
        return_large_blocks_when_freed()
        self._onset_app = create_ingress(settings, catalogue, shards, prompts)
        self._onset_app.add_middleware(IngressFlowControl)
        self._drain: Drain = self._onset_app.state.drain
        self._watching = [asyncio.create_task(self._drain_if_removed())]
        if folder := NodeFolder.here():
            self._watching.append(asyncio.create_task(self._drain_with_node(folder)))

    def __serve_build_asgi_app__(self) -> FastAPI:
        return self._onset_app

    async def identify(self) -> str:
        return str(serve.get_replica_context().replica_tag)

    async def _drain_with_node(self, folder: NodeFolder) -> None:
        with folder.serving():
            await folder.reaches("draining")
            await self._drain.run()

    async def _drain_if_removed(self) -> None:
        """Polls Serve to learn that this replica is being stopped, which Serve does not announce.

        Serve only stops routing to it and waits for its requests to end, which an idle socket never
        does. So a busy replica calls every member of its deployment, and drains if it is not one.
        """
        context, absences = serve.get_replica_context(), 0
        handle: Any = None
        while absences < 2:
            await asyncio.sleep(_MEMBERSHIP_CHECK_S)
            if self._drain.has_begun or not self._drain.is_busy:
                absences = 0
                continue
            try:
                handle = handle or serve.get_deployment_handle(context.deployment, context.app_name)
                present = await handle.broadcast("identify").results_async(
                    timeout_s=_MEMBERSHIP_CHECK_S, return_exceptions=True
                )
            except Exception as error:
                logger.debug("The membership check failed: %r", error)
                continue
            # A call that failed proves nothing, since it could be the one to this replica.
            is_absent = all(isinstance(tag, str) and tag != context.replica_tag for tag in present)
            absences = absences + 1 if is_absent else 0
        await self._drain.run()


def bind_application(settings: Settings, catalogue: Catalogue) -> Any:
    shards = {plan.name: bind_shard(plan, settings.log_level, settings) for plan in catalogue.plans}
    return bind_ingress(Ingress, settings, catalogue, shards)


def bind_ingress(
    kind: type[Ingress],
    settings: Settings,
    catalogue: Catalogue,
    shards: Mapping[str, Any],
    resources: Mapping[str, float] | None = None,
    **options: Any,
) -> Any:
    scaling = settings.scaling
    deployment = serve.deployment(
        name="ingress",
        ray_actor_options={"num_cpus": 0, "resources": resources or {}},
        max_ongoing_requests=MAX_ONGOING_REQUESTS,
        autoscaling_config={
            "min_replicas": scaling.ingress.min,
            "max_replicas": scaling.ingress.max,
            "target_ongoing_requests": scaling.ingress_connections,
            "upscale_delay_s": scaling.up_delay_s,
            "downscale_delay_s": scaling.down_delay_s,
            "look_back_period_s": LOOK_BACK_S,
        },
        # A dead ingress is replaced at the next check. A busy one has 30 s for each of three.
        health_check_period_s=1,
        graceful_shutdown_wait_loop_s=0.5,
        graceful_shutdown_timeout_s=settings.drain.longest_s,
        **options,
    )
    prompts = listed_prompts(settings, catalogue)
    # Serve stores what is bound, so the operator's voices are left for each ingress to read.
    bound = catalogue.changed(own=())
    return deployment(serve.ingress()(kind)).bind(settings, bound, shards, prompts)
