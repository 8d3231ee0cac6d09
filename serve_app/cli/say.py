"""`onset say`."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from serve_app.audio.formats import SAMPLE_RATES, AudioFormat, format_name
from serve_app.cli.common import CommandError, Config, Url, configure, reported
from serve_app.speech.request import MAX_SPEED, MIN_SPEED, SpeechRequest, default_sample_rate


def say(
    text: Annotated[str | None, typer.Argument(help="What to say.")] = None,
    file: Annotated[
        Path | None, typer.Option("--file", "-f", help="Say this UTF-8 file; - is standard input.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default, standard output.")
    ] = None,
    voice: Annotated[str | None, typer.Option(help="See `onset voices`.")] = None,
    language: Annotated[str | None, typer.Option(help="By default, the voice's.")] = None,
    speed: Annotated[float, typer.Option(help=f"From {MIN_SPEED} to {MAX_SPEED:g}.")] = 1.0,
    format: Annotated[
        str | None, typer.Option(help="By default the output's extension, or wav.")
    ] = None,
    sample_rate: Annotated[int | None, typer.Option(show_default="24000")] = None,
    url: Url = None,
    api_key: Annotated[
        str | None, typer.Option(help="For --url. By default the first of ONSET_API_KEYS.")
    ] = None,
    config: Config = None,
    subtitles: Annotated[Path | None, typer.Option(help="Also write this .srt or .vtt.")] = None,
) -> None:
    """Speak to a file, or to standard output."""
    from serve_app.cli import files, local, remote
    from serve_app.cli.subtitles import WRITERS

    with reported():
        if (text is None) == (file is None):
            raise CommandError("Give either the text or --file.")
        output = None if str(output) == "-" else output
        if output is None and sys.stdout.isatty():
            raise CommandError("Give -o FILE, or pipe the audio to a player.")
        chosen = _format(format or (output.suffix[1:] if output else "") or "wav")
        rate = sample_rate if sample_rate is not None else default_sample_rate(chosen)
        if rate not in SAMPLE_RATES:
            raise CommandError(f"--sample-rate is one of {', '.join(map(str, SAMPLE_RATES))}.")
        if not MIN_SPEED <= speed <= MAX_SPEED:
            raise CommandError(f"--speed is from {MIN_SPEED} to {MAX_SPEED:g}.")
        if subtitles and subtitles.suffix.lower() not in WRITERS:
            raise CommandError(f"--subtitles names a file that ends in {' or '.join(WRITERS)}.")

        settings, catalogue = configure(config)
        words = files.read_text(file, settings.limits.text_chars) if file else text or ""
        request = SpeechRequest(
            words, voice, language, speed, chosen, rate, timings=bool(subtitles)
        )
        key = api_key or next((key.get_secret_value() for key in settings.api_keys), None)

        with ExitStack() as outputs:
            write: Callable[[bytes], object] = _write_now
            captions = subtitles and outputs.enter_context(files.replacing(subtitles))
            if output:
                write = outputs.enter_context(files.audio_file(output, chosen, rate))
                request = replace(request, format=AudioFormat.PCM)
            if url:
                timed = remote.speak(url, key, request, write)
            else:
                timed = local.speak(settings, catalogue, request, write)
            if subtitles and captions:
                captions.write(WRITERS[subtitles.suffix.lower()](words, timed).encode())


def _format(written: str) -> AudioFormat:
    try:
        return AudioFormat(format_name(written))
    except ValueError:
        message = f"{written!r} is not a format. Choose from {', '.join(AudioFormat)}."
        raise CommandError(message) from None


def _write_now(chunk: bytes) -> None:
    sys.stdout.buffer.write(chunk)
    sys.stdout.buffer.flush()
