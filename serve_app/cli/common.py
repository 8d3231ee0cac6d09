"""Options that several commands share, and how they all fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from serve_app.settings import Settings
    from serve_app.speech.catalogue import Catalogue

Config = Annotated[Path | None, typer.Option(metavar="FILE", help="A YAML settings file.")]
Languages = Annotated[str | None, typer.Option(help="Only these, such as en,zh.")]
Url = Annotated[str | None, typer.Option(help="Ask this running server instead.")]


class CommandError(Exception):
    """The message says what to change."""


@contextmanager
def reported() -> Iterator[None]:
    """Errors that a user can act on are printed without a traceback."""
    from engines.contract import EngineError
    from serve_app.settings import SettingsError
    from serve_app.speech.errors import SpeechError

    try:
        yield
    except (CommandError, EngineError, SettingsError, SpeechError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None


def configure(config: Path | None, **flags: Any) -> tuple["Settings", "Catalogue"]:
    from serve_app.settings import load_settings
    from serve_app.shards.plan import plan_shards
    from serve_app.speech.catalogue import Catalogue

    settings = load_settings(config, **flags)
    return settings, Catalogue(plan_shards(settings), settings.aliases)
