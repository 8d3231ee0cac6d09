"""`onset voices`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from serve_app.cli.common import Config, Languages, Url, configure, reported


def voices(
    config: Config = None,
    languages: Languages = None,
    url: Url = None,
    as_json: Annotated[bool, typer.Option("--json", help="As /v1/audio/voices gives it.")] = False,
) -> None:
    """List the voices. The first of each language is its default."""
    from rich.console import Console
    from rich.table import Table

    from serve_app.cli.remote import fetch_voices

    with reported():
        if url:
            rows = fetch_voices(url)
        else:
            rows = [asdict(voice) for voice in configure(config, languages=languages)[1].voices]
    if as_json:
        typer.echo(json.dumps({"voices": rows}))
        return
    columns = ("id", "name", "language", "gender")
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(row.get(column, "") for column in columns))
    Console(markup=False).print(table)
