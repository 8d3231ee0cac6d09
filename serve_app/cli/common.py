"""Options that several commands share, and how they report errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from serve_app.audio.formats import MAX_BIT_RATE, MIN_BIT_RATE
from serve_app.text.options import TextOptions

if TYPE_CHECKING:
    from serve_app.settings import Settings
    from serve_app.speech.catalogue import Catalogue
    from serve_app.text.lexicon import Entry

Config = Annotated[Path | None, typer.Option(metavar="FILE", help="A YAML settings file.")]
Languages = Annotated[
    str | None, typer.Option("--languages", "--language", help="Only these, such as en,zh.")
]
Url = Annotated[str | None, typer.Option(help="Ask this running server instead.")]
ApiKey = Annotated[
    str | None, typer.Option(help="For --url. By default the first of ONSET_API_KEYS or keys_dir.")
]
Text = Annotated[str | None, typer.Argument(help="What to say.")]
TextFile = Annotated[
    Path | None,
    typer.Option(
        "--file", "-f", metavar="FILE", help="UTF-8 text, .srt or .vtt. - is standard input."
    ),
]
Voice = Annotated[str | None, typer.Option(help="See `onset voices`.")]
Language = Annotated[
    str | None,
    typer.Option("--language", "--languages", help="Such as en-GB. By default, the voice's."),
]
LexiconFile = Annotated[
    Path | None,
    typer.Option("--lexicon", metavar="FILE", help="Pronunciations, in CSV, YAML or JSON."),
]
Off = Annotated[
    str | None,
    typer.Option(help=f"Switch off any of: {', '.join(vars(TextOptions()))}."),
]


class CommandError(Exception):
    """The message says what to change."""


class ExitNow(SystemExit):
    """Ends the process without waiting for a thread that is still loading or fetching a model."""


def errors_for_users() -> tuple[type[Exception], ...]:
    from engines.contract import EngineError
    from serve_app.settings import SettingsError
    from serve_app.speech.errors import SpeechError

    return CommandError, EngineError, SettingsError, SpeechError


@contextmanager
def reported() -> Iterator[None]:
    """Errors that a user can act on are printed without a traceback."""
    try:
        yield
    except errors_for_users() as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None


def bit_rate_of(written: str, least: int = MIN_BIT_RATE, most: int = MAX_BIT_RATE) -> int:
    digits = written.lower().replace("k", "000")
    if not (digits.isdecimal() and least <= float(digits) <= most):
        raise CommandError(f"--bit-rate is from {least // 1000}k to {most // 1000}k.")
    return int(digits)


def check_range(flag: str, value: float | None, least: float, most: float) -> None:
    if value is not None and not least <= value <= most:
        raise CommandError(f"{flag} is from {least:g} to {most:g}.")


def configure(config: Path | None, **flags: Any) -> tuple["Settings", "Catalogue"]:
    from serve_app.settings import load_settings
    from serve_app.speech.catalogue import Catalogue

    settings = load_settings(config, **flags)
    return settings, Catalogue.of(settings)


def key_to_send(given: str | None, settings: "Settings") -> str | None:
    from serve_app.settings.keys import read_keys

    if given and not (given.isascii() and given.strip().isprintable()):
        raise CommandError("--api-key has a character that no key can have. Keys are ASCII.")
    keys = [given.strip()] if given else (key.get_secret_value() for key in read_keys(settings)[0])
    return next(iter(keys), None)


def lexicon_in(path: Path | None) -> tuple["Entry", ...]:
    from serve_app.speech.lexicons import read_lexicon

    return tuple(entry for entry, _ in read_lexicon(path)) if path else ()


def text_options(switched_off: str | None) -> TextOptions:
    names, known = (switched_off or "").lower().replace(",", " ").split(), vars(TextOptions())
    if not known.keys() >= set(names):
        raise CommandError(f"--off takes any of {', '.join(known)}.")
    return TextOptions(**dict.fromkeys(names, False))
