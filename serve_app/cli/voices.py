"""`onset voices`."""

import json
from typing import Annotated, Any

import typer

from serve_app.cli.common import Config, Languages, Url, configure, reported


def voices(
    config: Config = None,
    languages: Languages = None,
    url: Url = None,
    as_json: Annotated[bool, typer.Option("--json", help="As /v1/audio/voices gives it.")] = False,
    api_key: Annotated[str | None, typer.Option(help="Not needed: the list is public.")] = None,
) -> None:
    """List the voices. The first of each language is its default."""
    from rich.console import Console
    from rich.table import Table

    from serve_app.cli.remote import fetch_voices

    with reported():
        rows = fetch_voices(url) if url else configure(config)[1].listing()
        if wanted := set(map(_primary, (languages or "").replace(",", " ").split())):
            rows = [row for row in rows if wanted & set(map(_primary, _languages_of(row)))]
            if not url and wanted - {_primary(tag) for row in rows for tag in _languages_of(row)}:
                # The option also overrides the setting, which may leave these languages out.
                rows = configure(config, languages=languages)[1].listing()
    if as_json:
        typer.echo(json.dumps({"voices": rows}))
        return
    for row in rows:
        row["language"] = " ".join(_languages_of(row))
        own = "own voice" if row.get("is_own") else ""
        row["source"] = f"blend of {row['blend']}" if row.get("blend") else own
    columns = ["id", "name", "language", "gender"]
    columns += ["source"] if any(row["source"] for row in rows) else []
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(row.get(column) or "" for column in columns))
    for column in table.columns:
        column.overflow = "fold"
    Console(markup=False, emoji=False).print(table)


def _languages_of(row: dict[str, Any]) -> list[str]:
    return list(row.get("languages") or [row.get("language", "")])


def _primary(tag: str) -> str:
    from serve_app.text.languages import parse_language, primary

    return primary(parse_language(tag) or tag)
