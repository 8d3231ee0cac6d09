"""`onset serve --ray`: a one-node Ray that lives as long as the command."""

import io
import logging
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import partial

from engines.contract import EngineError
from engines.registry import create_engine
from serve_app.servers.address import listen, url
from serve_app.servers.node_folder import drain_when_asked
from serve_app.servers.ray_environment import private_ray_environment
from serve_app.settings import Settings, SettingsError
from serve_app.speech.cache.prerender import listed_prompts
from serve_app.speech.catalogue import Catalogue

logger = logging.getLogger(__name__)

# Audio travels by gRPC. Ray would otherwise set aside a third of the machine's memory.
_OBJECT_STORE_BYTES = 100 << 20


class _RequestLogOnly(io.StringIO):
    """Ray prints the replicas' standard output here, mixed with its own notices."""

    def __init__(self) -> None:
        super().__init__()
        self._log = self._sink = sys.stdout

    def write(self, text: str) -> int:
        # `print` writes the end of a line separately.
        if text != "\n":
            self._sink = self._log if text.startswith("{") else sys.stderr
        print(text, end="", file=self._sink, flush=True)
        return len(text)


def serve(settings: Settings, catalogue: Catalogue) -> None:
    listen(settings).close()
    listed_prompts(settings, catalogue)
    # Downloads happen here and not in the replicas, so that the operator sees their progress.
    for plan in catalogue.plans:
        create_engine(plan.engine, plan.options).fetch()
    with private_ray_environment() as folder, redirect_stdout(_RequestLogOnly()):
        drain = partial(folder.drain, settings.drain)
        drain_when_asked(settings.drain.file, drain)
        _run(settings, catalogue, drain)


def _run(settings: Settings, catalogue: Catalogue, drain: Callable[[], None]) -> None:
    import ray
    import ray.serve

    from serve_app.servers.ray_app import APPLICATION, bind_application

    logger.info("Starting Ray")
    try:
        ray.init(
            address="local",
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE_BYTES,
            logging_level=logging.WARNING,
        )
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        needed = sum(plan.gpus * plan.replicas.min for plan in catalogue.plans)
        if needed > (found := ray.cluster_resources().get("GPU", 0)):
            raise SettingsError(f"gpus: the shards need {needed:g}, and Ray found {found:g}.")

        quiet = {"enable_access_log": False, "log_level": "WARNING"}
        address = {"host": settings.host, "port": settings.port}
        ray.serve.start(http_options=address, logging_config=quiet)
        try:
            application = bind_application(settings, catalogue)
            ray.serve.run(application, name=APPLICATION, logging_config=quiet)
        except RuntimeError as error:
            raise EngineError(f"A shard did not start. {error}") from None
        logger.info("Ready on %s, speaking %s", url(settings), ", ".join(catalogue.languages))
        with suppress(KeyboardInterrupt):
            threading.Event().wait()
        # Some supervisors send SIGTERM again. A second Ctrl-C does not wait for anyone.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        # Shards must outlive the responses that they feed. Serve would stop everything at once.
        drain()
        ray.serve.shutdown()
    except KeyboardInterrupt:
        logger.info("Stopping Ray")
        if ray.is_initialized():
            ray.serve.shutdown()
    finally:
        ray.shutdown()
