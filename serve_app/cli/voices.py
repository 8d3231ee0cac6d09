"""`onset voices`."""

import json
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
        rows = fetch_voices(url) if url else configure(config, languages=languages)[1].listing()
    if as_json:
        typer.echo(json.dumps({"voices": rows}))
        return
    columns = ("id", "name", "language", "gender")
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        row["language"] = " ".join(row.get("languages") or [row.get("language", "")])
        table.add_row(*(row.get(column, "") for column in columns))
    Console(markup=False).print(table)
