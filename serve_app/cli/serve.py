"""`onset serve`, `onset build` and `onset node`: the commands that run a server or prepare one."""

import asyncio
from dataclasses import replace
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
    from serve_app.servers.proxy_limits import export_limits
    from serve_app.settings.keys import read_keys

    with reported():
        address = {"host": host, "port": port, "wyoming_port": wyoming_port}
        settings, catalogue = configure(
            config, **address, ray=ray, languages=languages, replicas=replicas
        )
        configure_logging(settings.log_level)
        if settings.ray:
            from serve_app.servers import local_ray

            # A mistake is reported now, and not by an ingress once Ray has started.
            read_keys(settings)
            export_limits(settings.limits)
            local_ray.serve(settings, catalogue)
        else:
            from serve_app.servers import embedded

            embedded.serve(settings, catalogue)


def build(config: Config = None, languages: Languages = None) -> None:
    """Fetch and compile ahead of time, so that the server starts quickly and offline."""
    from serve_app.shards.embedded import EmbeddedShards

    with reported():
        settings, catalogue = configure(config, languages=languages)
        configure_logging(settings.log_level)
        # A shared model uses its first shard's options, so shards with a GPU go first.
        plans = sorted(
            (p for p in catalogue.plans if not p.options.urls), key=lambda plan: -plan.gpus
        )
        plans = [replace(plan, options=replace(plan.options, building=True)) for plan in plans]
        asyncio.run(EmbeddedShards(plans, settings).start())
    typer.echo(f"Built for {', '.join(catalogue.languages)} in {settings.cache_dir}")


def node(
    port: Annotated[int, typer.Option(min=1, max=65535, help="For metrics and readiness.")] = 8001,
) -> None:
    """Run one node of a KubeRay cluster. The chart starts its pods with this."""
    from serve_app.servers import ray_node
    from serve_app.servers.proxy_limits import export_limits
    from serve_app.settings import load_settings

    with reported():
        # The lexicon and aliases are not checked, so that a bad edit stops no node from starting.
        settings = load_settings()
        configure_logging(settings.log_level)
        export_limits(settings.limits)
        raise typer.Exit(ray_node.run(settings, port))
