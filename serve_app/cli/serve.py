"""`onset serve`."""

from typing import Annotated

import typer

from serve_app.cli.common import Config, Languages, configure, reported
from serve_app.logs import configure_logging


def serve(
    host: Annotated[str | None, typer.Option(show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(show_default="8000")] = None,
    config: Config = None,
    ray: Annotated[
        bool | None, typer.Option("--ray/--no-ray", help="Run the shards on Ray Serve.")
    ] = None,
    languages: Languages = None,
    replicas: Annotated[int | None, typer.Option(help="Of each shard, with --ray.")] = None,
    wyoming_port: Annotated[
        int | None, typer.Option(help="Also serve Home Assistant, with no key. Usually 10200.")
    ] = None,
) -> None:
    """Fetch the model if it is missing, and serve speech."""
    with reported():
        address = {"host": host, "port": port, "wyoming_port": wyoming_port}
        settings, catalogue = configure(
            config, **address, ray=ray, languages=languages, replicas=replicas
        )
        configure_logging(settings.log_level)
        if settings.ray:
            from serve_app.servers import local_ray

            local_ray.serve(settings, catalogue)
        else:
            from serve_app.servers import embedded

            embedded.serve(settings, catalogue)
