"""`onset say`."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from serve_app.audio.formats import MAX_SPEED, MIN_SPEED, SAMPLE_RATES, AudioFormat, format_name
from serve_app.cli.common import (
    ApiKey,
    CommandError,
    Config,
    Language,
    Off,
    Text,
    TextFile,
    Url,
    Voice,
    configure,
    key_to_send,
    reported,
    text_options,
)


def say(
    text: Text = None,
    file: TextFile = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default, standard output.")
    ] = None,
    voice: Voice = None,
    language: Language = None,
    speed: Annotated[float, typer.Option(help=f"From {MIN_SPEED} to {MAX_SPEED:g}.")] = 1.0,
    format: Annotated[
        str | None, typer.Option(help="By default the output's extension, or wav.")
    ] = None,
    sample_rate: Annotated[int | None, typer.Option(show_default="24000")] = None,
    url: Url = None,
    api_key: ApiKey = None,
    config: Config = None,
    subtitles: Annotated[Path | None, typer.Option(help="Also write this .srt or .vtt.")] = None,
    off: Off = None,
) -> None:
    """Speak to a file, or to standard output."""
    from serve_app.cli import files, local, remote
    from serve_app.cli.subtitles import WRITERS, without_markup
    from serve_app.speech.request import SpeechRequest, default_sample_rate

    with reported():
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
        words = files.text_given(text, file, settings.limits.text_chars)
        request = SpeechRequest(words, voice, language, speed, chosen, rate)
        request = replace(request, timings=bool(subtitles), text_options=text_options(off))

        with ExitStack() as outputs:
            write: Callable[[bytes], object] = _write_now
            captions = subtitles and outputs.enter_context(files.replacing(subtitles))
            if output:
                rate = chosen.coded_rate(rate)
                write = outputs.enter_context(files.audio_file(output, chosen, rate))
                request = replace(request, format=AudioFormat.PCM, sample_rate=rate)
            if url:
                timed = remote.speak(url, key_to_send(api_key, settings), request, write)
            else:
                timed = local.speak(settings, catalogue, request, write)
            if subtitles and captions:
                shown = without_markup(words, timed, request.text_options)
                captions.write(WRITERS[subtitles.suffix.lower()](*shown).encode())


def _format(written: str) -> AudioFormat:
    try:
        return AudioFormat(format_name(written))
    except ValueError:
        message = f"{written!r} is not a format. Choose from {', '.join(AudioFormat)}."
        raise CommandError(message) from None


def _write_now(chunk: bytes) -> None:
    sys.stdout.buffer.write(chunk)
    sys.stdout.buffer.flush()
