"""`onset node`."""

from typing import Annotated

import typer

from serve_app.cli.common import configure, reported
from serve_app.logs import configure_logging


def node(
    port: Annotated[int, typer.Option(min=1, max=65535, help="For metrics and readiness.")] = 8001,
) -> None:
    """Run one node of a KubeRay cluster. The chart starts its pods with this."""
    from serve_app.servers import ray_node

    with reported():
        settings, _ = configure(None)
        configure_logging(settings.log_level)
        raise typer.Exit(ray_node.run(settings, port))
