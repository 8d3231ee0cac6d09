"""`onset batch`."""

from pathlib import Path
from typing import Annotated

import typer

from serve_app.audio.formats import MAX_SPEED, MAX_VOLUME, MIN_SPEED, SAMPLE_RATES, AudioFormat
from serve_app.cli.common import (
    ApiKey,
    Config,
    Language,
    Url,
    Voice,
    configure,
    key_to_send,
    reported,
)

_RATES = ", ".join(map(str, SAMPLE_RATES))


def batch(
    file: Annotated[
        Path, typer.Argument(help="CSV, TSV, JSON, JSON Lines, YAML, or a text on each line.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="The folder for the audio.")
    ],
    voice: Voice = None,
    language: Language = None,
    speed: Annotated[float, typer.Option(help=f"From {MIN_SPEED} to {MAX_SPEED:g}.")] = 1.0,
    format: Annotated[str, typer.Option(help=f"One of {', '.join(AudioFormat)}.")] = "wav",
    sample_rate: Annotated[
        int | None,
        typer.Option(help=f"One of {_RATES}. By default 24000, or 8000 for mulaw and alaw."),
    ] = None,
    whole: Annotated[bool, typer.Option("--whole", help="The file is one text.")] = False,
    jobs: Annotated[
        int, typer.Option(min=1, max=32, help="Items at once. Raise it for a GPU or a cluster.")
    ] = 1,
    url: Url = None,
    api_key: ApiKey = None,
    config: Config = None,
    loudness: Annotated[
        float | None, typer.Option(metavar="LUFS", help="From -40 to -12. Podcasts use -16.")
    ] = None,
    volume: Annotated[float, typer.Option(help=f"A gain, from 0 to {MAX_VOLUME}.")] = 1.0,
) -> None:
    """Speak many texts into a folder. Run it again to resume, and to retry what failed.

    A table has a header with the column text, and any of name, voice, language, speed, format,
    sample_rate, loudness, volume and instructions. A cell overrides the option of its name.
    """
    from onset_tts.local import LocalPipeline
    from serve_app.cli.batch.items import read_items
    from serve_app.cli.batch.job import run
    from serve_app.cli.batch.manifest import manifest_in
    from serve_app.cli.remote import Remote
    from serve_app.settings.tables import validate_row
    from serve_app.speech.rows import Sound

    with reported():
        settings, catalogue = configure(config)
        given = {"voice": voice, "language": language, "speed": speed, "sample_rate": sample_rate}
        given |= {"format": format, "loudness": loudness, "volume": volume}
        defaults = validate_row(Sound, given, "The options")
        items = read_items(file, defaults, whole=whole)
        with manifest_in(output, items) as manifest:
            left = [item for item in items if not manifest.has_finished(item)]
            # No fallback voice, because a resumed run would skip its file as done.
            service = (
                Remote(url, key_to_send(api_key, settings), may_fall_back=False)
                if url
                else LocalPipeline(
                    settings, catalogue, [i.request for i in left], may_fall_back=False
                )
            )
            failed = run(service, left, manifest, jobs)
    counts = f"{len(left) - failed} made, {len(items) - len(left)} already there, {failed} failed"
    typer.echo(f"{counts}. See {manifest.path}")
    raise typer.Exit(int(failed > 0))
