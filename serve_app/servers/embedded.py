"""`onset serve`: the ingress and every shard in one process."""

import asyncio
import gc
import logging
import os
import signal
from types import FrameType

import uvicorn

from serve_app.api.drain import Drain
from serve_app.servers.address import listen, url
from serve_app.servers.ingress import create_ingress
from serve_app.servers.keep_alive import close_keep_alives
from serve_app.servers.node_folder import drain_when_asked
from serve_app.servers.protocols import uvicorn_options
from serve_app.settings import Settings, SettingsError
from serve_app.shards.embedded import EmbeddedShards
from serve_app.speech.cache.prerender import listed_prompts
from serve_app.speech.catalogue import Catalogue

logger = logging.getLogger(__name__)

_LAST_BYTES_S = 5
"""The time that connections get after the drain to write their last bytes."""


class _DrainingServer(uvicorn.Server):
    """Drains on a signal. Uvicorn would close its port at once, before readiness could fail."""

    def __init__(self, config: uvicorn.Config, drain: Drain) -> None:
        super().__init__(config)
        self._drain = drain
        self._told_to_stop = False
        self._draining: asyncio.Task[None] | None = None

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # A second Ctrl-C does not wait for anyone.
        self.force_exit |= self._told_to_stop and sig == signal.SIGINT
        self._told_to_stop = True

    async def on_tick(self, counter: int) -> bool:
        if self._told_to_stop and not self._draining:
            self._draining = asyncio.create_task(self._drain.run())
        drained = self._draining is not None and self._draining.done()
        return await super().on_tick(counter) or drained or self.force_exit


def serve(settings: Settings, catalogue: Catalogue) -> None:
    """Answers health checks at once, and speech once the shards have warmed up."""
    if (settings.replicas or 1) > 1:
        raise SettingsError("replicas: more than one needs --ray.")
    embedded = EmbeddedShards(catalogue.plans, settings)
    app = create_ingress(settings, catalogue, embedded.shards, listed_prompts(settings, catalogue))
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        timeout_keep_alive=90,
        timeout_graceful_shutdown=_LAST_BYTES_S,
        **uvicorn_options(settings.limits),
    )
    drain: Drain = app.state.drain
    server = _DrainingServer(config, drain)

    async def run_shards() -> None:
        try:
            await embedded.start()
            # A full collection would walk the dictionaries, and stop every stream for 0.3 s.
            gc.freeze()
            logger.info("Ready on %s, speaking %s", url(settings), ", ".join(catalogue.languages))
            await embedded.keep_alive()
        finally:
            server.should_exit = True

    async def close_connections() -> None:
        await drain.closed.wait()
        close_keep_alives(server.server_state.connections)

    async def run() -> None:
        loop = asyncio.get_running_loop()
        drain_when_asked(
            settings.drain.file,
            lambda: asyncio.run_coroutine_threadsafe(drain.run(), loop).result(),
        )
        with listen(settings) as socket:
            shards, closing = map(asyncio.create_task, (run_shards(), close_connections()))
            await server.serve([socket])
        closing.cancel()
        if shards.done():
            shards.result()
        shards.cancel()
        await embedded.runner.idle()

    with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        try:
            runner.run(run())
        except Exception as error:
            if embedded.runner.has_hung:
                logger.error("%s", error)
                os._exit(1)
            raise
    # A normal exit would wait for the model's thread, which may never end.
    if embedded.runner.has_hung or embedded.is_loading:
        os._exit(0)
