"""Checks that a server says what it was asked to: `python -m loadtest.intelligibility`."""

import asyncio
import os
import re
import wave
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Annotated

import soxr
import typer

from loadtest.client import Target, connect, speak, warm_up
from loadtest.errors import LoadtestError, reported, require_extra
from loadtest.player import SAMPLE_RATE, Samples, to_samples
from loadtest.recogniser import WINDOW_S, Recogniser
from loadtest.scoring import Mismatch, kana, mismatches, plain_words, toneless_syllables
from loadtest.texts import LANGUAGES, default_voice, language_of, read_corpus

_GAP = bytes(2 * round(0.4 * SAMPLE_RATE))
# Whisper tends to drop words that run up to the very end of its window.
_MAX_CLIP_BYTES = 2 * (WINDOW_S - 2) * SAMPLE_RATE
_DNSMOS_RATE = 16_000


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
        str | None, typer.Option(help="The corpus file's language, if its script is Latin.")
    ] = None,
    dnsmos: Annotated[bool, typer.Option("--dnsmos", help="Also rate it by DNSMOS.")] = False,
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
        # Fetch all audio first, so that a mistyped voice fails before minutes of transcription.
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


def transcription_errors(
    recogniser: Recogniser, utterances: Iterable[Clip], language: str
) -> tuple[list[Mismatch], int]:
    """Returns the mismatches, and the number of words, syllables or kana in the texts."""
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
    """Joins utterances to fill Whisper's window, which costs the same however little is in it."""
    clips: list[Clip] = []
    for one in utterances:
        if clips and len(pcm := clips[-1].pcm + _GAP + one.pcm) <= _MAX_CLIP_BYTES:
            clips[-1] = Clip(f"{clips[-1].text} {one.text}", pcm)
        else:
            clips.append(one)
    yield from clips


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
        misses, units = transcription_errors(recogniser, utterances, language)
        errors = sum(miss.errors for miss in misses)
        for miss in misses:
            typer.echo(f"  {voice}: {miss}")
        report(voice, errors, units)
        all_errors, all_units = all_errors + errors, all_units + units
    if len(spoken) > 1:
        report("All voices", all_errors, all_units)


def opinion_scores(clips: Iterable[Samples]) -> tuple[float, float]:
    """Returns DNSMOS's mean opinion scores (1 to 5) by its two models: P.835 overall, and P.808."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from speechmos import dnsmos

    resampled = (soxr.resample(clip, SAMPLE_RATE, _DNSMOS_RATE).clip(-1, 1) for clip in clips)
    scores = [dnsmos.run(clip, _DNSMOS_RATE) for clip in resampled]
    return fmean(s["ovrl_mos"] for s in scores), fmean(s["p808_mos"] for s in scores)


if __name__ == "__main__":
    typer.run(intelligibility)
