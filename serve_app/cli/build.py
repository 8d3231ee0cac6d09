"""`onset build`."""

import asyncio
from dataclasses import replace

import typer

from serve_app.cli.common import Config, Languages, configure, reported
from serve_app.logs import configure_logging


def build(config: Config = None, languages: Languages = None) -> None:
    """Fetch and compile ahead of time, so that the server starts quickly and offline."""
    from serve_app.shards.embedded import EmbeddedShards

    with reported():
        settings, catalogue = configure(config, languages=languages)
        configure_logging(settings.log_level)
        # Shards of one engine share a model here. It takes the first's options, so GPUs go first.
        plans = sorted(
            (p for p in catalogue.plans if not p.options.urls), key=lambda plan: -plan.gpus
        )
        plans = [replace(plan, options=replace(plan.options, building=True)) for plan in plans]
        asyncio.run(EmbeddedShards(plans, settings).start())
    typer.echo(f"Built for {', '.join(catalogue.languages)} in {settings.cache_dir}")
