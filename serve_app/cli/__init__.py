"""The `onset` command. Each subcommand imports its work late, so that `--help` is quick."""

import os
import sys
from importlib.metadata import version
from typing import Annotated, Any

import typer

from serve_app.cli.batch import batch
from serve_app.cli.bench import bench, gate
from serve_app.cli.book import book
from serve_app.cli.common import ExitNow
from serve_app.cli.examples import epilog
from serve_app.cli.mcp import mcp
from serve_app.cli.preview import preview
from serve_app.cli.say import say
from serve_app.cli.serve import build, node, serve
from serve_app.cli.voices import voices


class _App(typer.Typer):
    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return super().__call__(*arguments, **keywords)
        except ExitNow as ending:
            sys.stderr.flush()
            os._exit(ending.args[0])


app = _App(
    help="Streaming text-to-speech for voice agents.",
    epilog=epilog("onset"),
    # Rich's tables give every switch the type <bool>, and wrap the examples.
    rich_markup_mode=None,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (serve, say, batch, book, preview, voices, mcp, build, bench, gate, node):
    # Without a short help, the list of commands cuts each summary to one line.
    summary, _, details = (command.__doc__ or "").partition("\n")
    examples = None if "Example" in details else epilog(command.__name__)
    app.command(short_help=summary, epilog=examples)(command)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"onset {version('onset-tts')}")
        raise typer.Exit


_VERSION = typer.Option(
    "--version", callback=_show_version, is_eager=True, help="Show the version."
)


@app.callback()
def _options(_: Annotated[bool, _VERSION] = False) -> None:
    pass
