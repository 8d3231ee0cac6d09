"""The one error that the commands report without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer


class LoadtestError(Exception):
    """A run cannot start or go on. The message says what to change."""


@contextmanager
def reported() -> Iterator[None]:
    try:
        yield
    except LoadtestError as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from error
