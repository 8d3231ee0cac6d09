"""`onset batch`."""

from pathlib import Path
from typing import Annotated

import typer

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


def batch(
    file: Annotated[Path, typer.Argument(help="A .csv, .tsv or .jsonl, or a text on each line.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the audio.")],
    voice: Voice = None,
    language: Language = None,
    speed: float = 1.0,
    format: str = "wav",
    sample_rate: Annotated[int | None, typer.Option(show_default="24000")] = None,
    whole: Annotated[bool, typer.Option("--whole", help="The file is one text.")] = False,
    jobs: Annotated[
        int, typer.Option(min=1, max=32, help="Items at once. Raise it for a GPU or a cluster.")
    ] = 1,
    url: Url = None,
    api_key: ApiKey = None,
    config: Config = None,
) -> None:
    """Speak many texts into a folder. Run it again to resume, and to retry what failed."""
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
        defaults = validate_row(Sound, given | {"format": format}, "The options")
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
