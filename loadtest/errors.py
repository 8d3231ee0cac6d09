"""The error that load-test commands print without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import typer


class LoadtestError(Exception):
    """A run cannot start or go on. The message says what to change."""


def require_extra(extra: str, *modules: str) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        raise LoadtestError(f"{missing[0]} is missing. Install Onset with its `{extra}` extra.")


@contextmanager
def reported() -> Iterator[None]:
    try:
        yield
    except LoadtestError as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from error
