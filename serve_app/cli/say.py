"""`onset say`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from serve_app.audio.formats import (
    MAX_SPEED,
    MAX_VOLUME,
    MIN_SPEED,
    SAMPLE_RATES,
    AudioFormat,
    format_name,
)
from serve_app.cli.common import (
    ApiKey,
    CommandError,
    Config,
    ExitNow,
    Language,
    LexiconFile,
    Off,
    Text,
    TextFile,
    Url,
    Voice,
    bit_rate_of,
    check_range,
    configure,
    key_to_send,
    lexicon_in,
    reported,
    text_options,
)

_WHOLE_WITHIN_S = 0.1
"""Piped text that ends this soon is spoken as a whole text, as an argument is."""
_UNHEARD_PAUSE_S = 60
"""With no listener, a sentence is cut short only by a pause this long in the piped text."""
_FORMATS = ", ".join(AudioFormat)
_RATES = ", ".join(map(str, SAMPLE_RATES))


def say(
    text: Text = None,
    file: TextFile = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="By default, standard output."),
    ] = None,
    voice: Voice = None,
    language: Language = None,
    speed: Annotated[float, typer.Option(help=f"From {MIN_SPEED} to {MAX_SPEED:g}.")] = 1.0,
    format: Annotated[
        str | None,
        typer.Option(help=f"One of {_FORMATS}. By default the output's extension, or wav."),
    ] = None,
    sample_rate: Annotated[
        int | None,
        typer.Option(help=f"One of {_RATES}. By default 24000, or 8000 for mulaw and alaw."),
    ] = None,
    url: Url = None,
    api_key: ApiKey = None,
    config: Config = None,
    subtitles: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write this .srt or .vtt.")
    ] = None,
    off: Off = None,
    play: Annotated[
        bool, typer.Option("--play", help="Play it on the default sound device.")
    ] = False,
    lexicon: LexiconFile = None,
    loudness: Annotated[
        float | None, typer.Option(metavar="LUFS", help="From -40 to -12. Podcasts use -16.")
    ] = None,
    volume: Annotated[float, typer.Option(help=f"A gain, from 0 to {MAX_VOLUME}.")] = 1.0,
    bit_rate: Annotated[
        str | None,
        typer.Option(metavar="BITS", help="Such as 64k, for mp3, opus, aac and m4a."),
    ] = None,
) -> None:
    """Speak a text to a file, to standard output or aloud.

    With no text and no --file, it speaks standard input as that arrives.
    """
    with _exiting_at_once(), reported(), ExitStack() as outputs:
        from serve_app.cli import files, local, remote
        from serve_app.cli.event_loop import write_audio
        from serve_app.cli.piped import PipedText
        from serve_app.cli.subtitles import WRITERS, without_markup
        from serve_app.settings.model import MAX_LOUDNESS, MIN_LOUDNESS
        from serve_app.speech.request import SpeechRequest, default_sample_rate
        from serve_app.speech.text_stream import PAUSE_S

        is_piped = files.is_standard_input(text, file)
        to_stdout = str(output) == "-" or not (output or play)
        output = None if to_stdout else output
        if to_stdout and sys.stdout.isatty():
            raise CommandError("Give -o FILE or --play, or pipe the audio to a program.")
        chosen = _format(format or (output.suffix[1:] if output else "") or "wav")
        rate = sample_rate if sample_rate is not None else default_sample_rate(chosen)
        if rate not in SAMPLE_RATES:
            raise CommandError(f"--sample-rate is one of {_RATES}.")
        check_range("--speed", speed, MIN_SPEED, MAX_SPEED)
        check_range("--volume", volume, 0, MAX_VOLUME)
        check_range("--loudness", loudness, MIN_LOUDNESS, MAX_LOUDNESS)
        bits = None if bit_rate is None else bit_rate_of(bit_rate)
        if subtitles and subtitles.suffix.lower() not in WRITERS:
            raise CommandError(f"--subtitles names a file that ends in {' or '.join(WRITERS)}.")

        settings, catalogue = configure(config)
        key = key_to_send(api_key, settings) if url else None
        # The audio comes as PCM, and each output encodes its own.
        request = SpeechRequest("", voice, language, speed, sample_rate=chosen.coded_rate(rate))
        request = replace(request, timings=bool(subtitles), volume=volume, loudness=loudness)
        request = replace(request, text_options=text_options(off), lexicon=lexicon_in(lexicon))
        piped = PipedText(settings.limits.text_chars) if is_piped else None
        if piped is None:
            request = replace(
                request, text=files.text_given(text, file, settings.limits.text_chars)
            )
        elif piped.has_ended(_WHOLE_WITHIN_S):
            request, piped = replace(request, text=piped.text), None

        # The files are entered last, so they are complete while the player is still finishing.
        writers = []
        if play:
            from serve_app.cli.player import playing

            writers.append(outputs.enter_context(playing(request.sample_rate)))
        captions = subtitles and outputs.enter_context(files.replacing(subtitles))
        sound = chosen, request.sample_rate, bits
        if output:
            writers.append(outputs.enter_context(files.audio_file(output, *sound)))
        elif to_stdout:
            writers.append(outputs.enter_context(files.audio_to_stdout(*sound)))

        def write(pcm: bytes) -> None:
            for writer in writers:
                writer(pcm)

        if piped:
            is_heard = play or (to_stdout and not files.stdout_is_file())
            pace: dict[str, Any] = {
                "by_clause": is_heard,
                "pause_s": PAUSE_S if is_heard else _UNHEARD_PAUSE_S,
            }
            events = (
                remote.speak_pieces(url, key, request, piped.pieces(), **pace)
                if url
                else local.speak_pieces(settings, catalogue, request, piped.pieces(), **pace)
            )
            timed = write_audio(events, write)
            request = replace(request, text=piped.text)
        elif url:
            timed = remote.speak(url, key, request, write)
        else:
            timed = local.speak(settings, catalogue, request, write)
        if subtitles and captions:
            shown = without_markup(request.text, timed, request.text_options)
            captions.write(WRITERS[subtitles.suffix.lower()](*shown).encode())


@contextmanager
def _exiting_at_once() -> Iterator[None]:
    """SIGTERM counts as Ctrl+C, so that it too leaves no partial file."""
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        raise ExitNow(130) from None
    except typer.Exit as failure:
        raise ExitNow(failure.exit_code) from None
    finally:
        signal.signal(signal.SIGTERM, usual)


def _format(written: str) -> AudioFormat:
    try:
        return AudioFormat(format_name(written))
    except ValueError:
        raise CommandError(f"{written!r} is not a format. Choose from {_FORMATS}.") from None
