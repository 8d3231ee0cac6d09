"""`onset serve`: the ingress and every shard in one process."""

import asyncio
import logging

import uvicorn

from serve_app.api.app import create_app
from serve_app.servers.address import listen, url
from serve_app.settings import Settings, SettingsError
from serve_app.shards.replica import EmbeddedShards
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.pipeline import Pipeline

logger = logging.getLogger(__name__)

_SHUTDOWN_S = 30


def serve(settings: Settings, catalogue: Catalogue) -> None:
    """Answers health checks at once, and speech once the shards have warmed up."""
    if (settings.replicas or 1) > 1:
        raise SettingsError("replicas: more than one needs --ray.")
    embedded = EmbeddedShards(catalogue.plans)
    config = uvicorn.Config(
        create_app(settings, Pipeline(catalogue, embedded.shards, settings.limits)),
        log_config=None,
        access_log=False,
        # Above the limit, so that a message just over it gets an error and not a closed socket.
        ws_max_size=2 * settings.limits.body_bytes,
        ws_per_message_deflate=False,
        timeout_keep_alive=90,
        timeout_graceful_shutdown=_SHUTDOWN_S,
    )
    server = uvicorn.Server(config)

    async def start_shards() -> None:
        try:
            await embedded.start()
        except Exception:
            server.should_exit = True
            raise
        logger.info("Ready on %s, speaking %s", url(settings), ", ".join(catalogue.languages))

    async def run() -> None:
        with listen(settings) as socket:
            starting = asyncio.create_task(start_shards())
            await server.serve([socket])
        if starting.done():
            starting.result()

    with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        runner.run(run())
