"""Checks that a server says what it was asked to: `python -m loadtest.intelligibility`."""

import asyncio
import re
import wave
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from loadtest.client import Target, connect, speak, warm_up
from loadtest.errors import LoadtestError, reported, require_extra
from loadtest.naturalness import opinion_scores
from loadtest.player import SAMPLE_RATE, to_samples
from loadtest.recogniser import WINDOW_S, Recogniser
from loadtest.scoring import Mismatch, kana, mismatches, plain_words, toneless_syllables
from loadtest.texts import LANGUAGES, default_voice, language_of, read_corpus

_GAP = bytes(2 * round(0.4 * SAMPLE_RATE))
# Whisper tends to drop words that run up to the very end of its window.
_MAX_CLIP_BYTES = 2 * (WINDOW_S - 2) * SAMPLE_RATE


@dataclass(frozen=True)
class Clip:
    text: str
    pcm: bytes


def intelligibility(
    url: Annotated[
        str, typer.Option(help="An OpenAI-compatible server, with or without /v1.")
    ] = "http://127.0.0.1:8000",
    api_key: Annotated[str | None, typer.Option(help="Sent as a bearer token.")] = None,
    model: Annotated[str, typer.Option(help="The model name to ask for.")] = "tts-1",
    voice: Annotated[list[str] | None, typer.Option(help="Repeat it for several voices.")] = None,
    corpus: Annotated[
        str, typer.Option(help="en, zh, or a UTF-8 file with one text on each line.")
    ] = "en",
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep each utterance here as a WAV file.")
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="That of a corpus file, if its script does not show it.")
    ] = None,
    dnsmos: Annotated[bool, typer.Option("--dnsmos", help="Also rate the sound.")] = False,
) -> None:
    """Transcribe a server's speech with Whisper-small, and count the errors."""
    with reported():
        texts = read_corpus(corpus)
        language = language or language_of(texts)
        if language not in LANGUAGES:
            raise LoadtestError(f"Cannot score {language}. Give one of {', '.join(LANGUAGES)}.")
        require_recogniser()
        if language == "ja":
            require_extra("ja", "fugashi", "unidic_lite")
        if dnsmos:
            require_extra("mos", "speechmos", "librosa")
        # Fetching comes first, so that a mistyped voice is not found after minutes of Whisper.
        spoken = {
            name: asyncio.run(_fetch(Target("server", url, model, name, api_key), texts))
            for name in voice or [default_voice(texts, language)]
        }
        if save:
            for name, utterances in spoken.items():
                _save(utterances, save, name)
        _score(spoken, language)
        for name, utterances in spoken.items() if dnsmos else ():
            overall, p808 = opinion_scores(to_samples(clip.pcm) for clip in join(utterances))
            typer.echo(f"{name}: DNSMOS {overall:.3f} overall, {p808:.3f} by P.808")


def require_recogniser() -> None:
    require_extra("quality", "torch", "transformers", "jiwer")


def misheard(
    recogniser: Recogniser, utterances: Iterable[Clip], language: str
) -> tuple[list[Mismatch], int]:
    """What was heard wrongly, and how many words, syllables or kana there were to hear."""
    readers = {"en": recogniser.english_words, "zh": toneless_syllables, "ja": kana}
    units_of = readers.get(language, partial(plain_words, language=language))
    misses, units = [], 0
    for clip in join(utterances):
        expected = units_of(clip.text)
        heard = units_of(recogniser.transcribe(to_samples(clip.pcm), SAMPLE_RATE, language))
        misses += mismatches(expected, heard)
        units += len(expected)
    return misses, units


def join(utterances: Iterable[Clip]) -> Iterator[Clip]:
    """Fill Whisper's window, which costs the same however little is in it."""
    clip = None
    for utterance in utterances:
        if clip and len(clip.pcm) + len(_GAP) + len(utterance.pcm) > _MAX_CLIP_BYTES:
            yield clip
            clip = None
        if clip:
            clip = Clip(f"{clip.text} {utterance.text}", clip.pcm + _GAP + utterance.pcm)
        else:
            clip = utterance
    if clip:
        yield clip


async def _fetch(target: Target, texts: Sequence[str]) -> list[Clip]:
    target = await warm_up(target, min(texts, key=len))
    utterances = []
    async with connect(target) as client:
        for text in texts:
            response = await speak(client, target, text)
            if response.outcome != "complete" or len(response.pcm) % 2 or not response.pcm:
                reason = response.detail or f"{len(response.pcm)} bytes of audio"
                raise LoadtestError(f"{target.voice} failed on {text!r} ({reason}).")
            utterances.append(Clip(text, response.pcm))
    return utterances


def _save(utterances: Sequence[Clip], folder: Path, voice: str) -> None:
    stem = re.sub(r"[^\w+-]", "_", voice)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number, utterance in enumerate(utterances, 1):
            with wave.open(str(folder / f"{stem}-{number:03}.wav"), "wb") as file:
                file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
                file.writeframes(utterance.pcm)
    except OSError as error:
        raise LoadtestError(f"Cannot write to {folder}: {error.strerror}.") from error


def _score(spoken: dict[str, list[Clip]], language: str) -> None:
    recogniser = Recogniser()
    unit = {"zh": "toneless syllable", "ja": "kana"}.get(language, "word")

    def report(name: str, errors: int, units: int) -> None:
        typer.echo(f"{name}: {unit} error rate {errors / max(units, 1):.2%} ({errors} of {units})")

    all_errors = all_units = 0
    for voice, utterances in spoken.items():
        misses, units = misheard(recogniser, utterances, language)
        errors = sum(miss.errors for miss in misses)
        for miss in misses:
            typer.echo(f"  {voice}: {miss}")
        report(voice, errors, units)
        all_errors, all_units = all_errors + errors, all_units + units
    if len(spoken) > 1:
        report("All voices", all_errors, all_units)


if __name__ == "__main__":
    typer.run(intelligibility)
