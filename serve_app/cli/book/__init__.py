"""`onset book`."""

from pathlib import Path
from typing import Annotated

import typer

from serve_app.cli.common import ApiKey, Config, Language, Off, Url, Voice


def book(
    file: Annotated[Path, typer.Argument(help="A text, Markdown or EPUB file.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="An .m4b file, or a folder for a file per chapter."),
    ] = None,
    voice: Voice = None,
    language: Language = None,
    url: Url = None,
    api_key: ApiKey = None,
    config: Config = None,
    off: Off = None,
) -> None:
    """Make an audiobook. Run it again to resume.

    Example: onset book novel.epub -o novel.m4b --voice bf_emma
    """
    raise NotImplementedError
