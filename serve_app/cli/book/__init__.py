"""`onset book`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from serve_app.audio.formats import MAX_SPEED, MIN_SPEED, SAMPLE_RATES, AudioFormat
from serve_app.cli.common import (
    ApiKey,
    CommandError,
    Config,
    Language,
    LexiconFile,
    Off,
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

if TYPE_CHECKING:
    from serve_app.cli.book.encoding import Encoding

_MIN_BIT_RATE, _MAX_BIT_RATE = 16_000, 192_000
_OTHER_AUDIO = {".ogg", ".mp4", *(f".{format}" for format in AudioFormat)}


class ChapterFormat(StrEnum):
    MP3 = "mp3"
    M4A = "m4a"


class SubtitleFormat(StrEnum):
    SRT = "srt"
    VTT = "vtt"


def book(
    file: Annotated[Path, typer.Argument(help="A text, Markdown or EPUB file.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="An .m4b file, or a folder to get a file for each chapter.",
            show_default="the book's name, with .m4b",
        ),
    ] = None,
    list_only: Annotated[
        bool, typer.Option("--list", help="Show the chapters, and speak nothing.")
    ] = False,
    chapters: Annotated[str | None, typer.Option(help="Only these, such as 1,3-5.")] = None,
    depth: Annotated[
        int | None, typer.Option(min=1, help="How many levels of headings start a chapter.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--everything", help="Also speak what --list shows as left out.")
    ] = False,
    voice: Voice = None,
    speaker: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VOICE", help="The voice of lines that begin with `NAME:`."),
    ] = None,
    speakers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Speakers' voices, in YAML or CSV.")
    ] = None,
    language: Language = None,
    lexicon: LexiconFile = None,
    speed: Annotated[float, typer.Option(help=f"From {MIN_SPEED} to {MAX_SPEED:g}.")] = 1.0,
    scene_pause: Annotated[float, typer.Option(help="Seconds of silence at a scene break.")] = 2.0,
    loudness: Annotated[float | None, typer.Option(help="In LUFS, such as -19.")] = None,
    subtitles: Annotated[
        SubtitleFormat | None,
        typer.Option(case_sensitive=False, help="Also write these beside the audio."),
    ] = None,
    title: Annotated[str | None, typer.Option(help="By default, the book's own.")] = None,
    author: Annotated[str | None, typer.Option(help="By default, the book's own.")] = None,
    cover: Annotated[Path | None, typer.Option(metavar="FILE", help="A JPEG or PNG.")] = None,
    format: Annotated[
        ChapterFormat | None,
        typer.Option(case_sensitive=False, help="For a folder.", show_default="mp3"),
    ] = None,
    sample_rate: int = 24_000,
    bit_rate: Annotated[str, typer.Option(metavar="BITS", help="Bits a second.")] = "64k",
    jobs: Annotated[
        int, typer.Option(min=1, max=32, help="Pieces at once. Raise it for a GPU or a cluster.")
    ] = 1,
    url: Url = None,
    api_key: ApiKey = None,
    config: Config = None,
    off: Off = None,
) -> None:
    """Make an audiobook. Run it again to resume, or to remake only what has changed.

    Example: onset book novel.epub -o novel.m4b --voice bf_emma --subtitles srt
    """
    from serve_app.cli.book.contents import listing, selected
    from serve_app.cli.book.making import make_book
    from serve_app.cli.book.model import chapters_of
    from serve_app.cli.book.narrators import LocalNarrator, RemoteNarrator
    from serve_app.cli.book.outputs import Outputs
    from serve_app.cli.book.pieces import Divider
    from serve_app.cli.book.reading import read_book, with_tags
    from serve_app.cli.book.speakers import read_speakers
    from serve_app.settings.model import MAX_LOUDNESS, MIN_LOUDNESS
    from serve_app.speech.request import SpeechRequest

    with reported():
        check_range("--speed", speed, MIN_SPEED, MAX_SPEED)
        check_range("--scene-pause", scene_pause, 0, 60)
        check_range("--loudness", loudness, MIN_LOUDNESS, MAX_LOUDNESS)
        output = output or Path(file.stem + ("" if format else ".m4b"))
        bits = bit_rate_of(bit_rate, _MIN_BIT_RATE, _MAX_BIT_RATE)
        encoding = _encoding(output, format, sample_rate, bits)
        voices = read_speakers(speakers, speaker or ())
        written, options = read_book(file, depth, text_options(off))
        written = with_tags(written, title or written.title or file.stem, author, cover)
        found = chapters_of(written, with_extras=everything)
        if not (spoken := [chapter for chapter in found if not chapter.is_extra]):
            raise CommandError(f"{file} has no text to speak.")
        if list_only:
            typer.echo(", by ".join(filter(None, (written.title, written.author))))
            typer.echo("\n".join(listing(found, speed)))
            return
        numbers = selected(chapters, len(spoken))
        if extras := dict.fromkeys(chapter.title for chapter in found if chapter.is_extra):
            typer.echo(f"Left out, without --everything: {'; '.join(extras)}.", err=True)

        settings, catalogue = configure(config)
        fields = SpeechRequest(
            *("", voice, language, speed, AudioFormat.PCM, sample_rate),
            listener=False,
            text_options=options,
            lexicon=lexicon_in(lexicon),
            loudness=loudness,
        )
        divider = Divider(voices, settings.limits.text_chars, scene_pause, speed, options.controls)
        key = key_to_send(api_key, settings)
        narrator = (
            RemoteNarrator(settings, url, key, needs_timings=bool(subtitles))
            if url
            else LocalNarrator(settings, catalogue)
        )
        outputs = Outputs(output, written, len(spoken), encoding, subtitles and f".{subtitles}")
        try:
            summary = make_book(file, spoken, numbers, divider, fields, narrator, outputs, jobs)
        except KeyboardInterrupt:
            typer.echo("Stopped. Run the same command again to resume.", err=True)
            raise
    typer.echo(summary)


def _encoding(output: Path, format: str | None, sample_rate: int, bit_rate: int) -> "Encoding":
    from serve_app.cli.book.encoding import Encoding
    from serve_app.cli.book.outputs import ONE_FILE

    if sample_rate not in SAMPLE_RATES:
        raise CommandError(f"--sample-rate is one of {', '.join(map(str, SAMPLE_RATES))}.")
    is_one_file = output.suffix.lower() in ONE_FILE
    if is_one_file and format in (None, AudioFormat.M4A):
        return Encoding(AudioFormat.M4A, sample_rate, bit_rate)
    if is_one_file or output.suffix.lower() in _OTHER_AUDIO or output.is_file():
        raise CommandError(
            "-o names an .m4b file, or a folder for chapters in --format mp3 or m4a."
        )
    return Encoding(AudioFormat(format or AudioFormat.MP3), sample_rate, bit_rate)
