"""`python -m engines.kokoro.calibration`: fits and checks the files that Kokoro ships."""

import json
from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from engines.contract import EngineOptions
from engines.kokoro.calibration import loudness, utterances
from engines.kokoro.calibration.activations import ranges_of
from engines.kokoro.calibration.evaluator import Evaluator, EvaluatorPool
from engines.kokoro.calibration.fit import fit
from engines.kokoro.calibration.profile import profile
from engines.kokoro.calibration.utterances import MADE_UP_FOLDER, write_voices
from engines.kokoro.files import VOICE_IDS, locate
from engines.kokoro.loudness import SHIPPED_WEIGHTS
from engines.kokoro.model import Model
from engines.kokoro.ranges import SHIPPED_RANGES, save_ranges
from engines.kokoro.self_check import SHIPPED_REFERENCE, ReferenceOutput, known_phrase
from engines.kokoro.stages import Stages
from engines.kokoro.statistics import SHIPPED_PREDICTOR
from engines.kokoro.voices import describe

_MEAN_LIMIT_DB = 1.0
_GROUP_LIMIT_DB = 1.5

app = typer.Typer(add_completion=False, help=__doc__)

Work = Annotated[Path, typer.Argument(help="Folder for the model, phonemes and measurements.")]
ModelDir = Annotated[Path | None, typer.Option(help="A folder that already holds the model.")]
Precision = Annotated[str, typer.Option(help="The server's `precision` setting for a CPU.")]
Device = Annotated[str, typer.Option(help="A torch device, such as cuda.")]


class _UncheckedModel(Model):
    def _checked(self, stages: Stages) -> Stages:
        return stages


@app.command()
def refit(
    work: Work,
    examples: int = 3_000,
    output: Path = SHIPPED_PREDICTOR,
    model_dir: ModelDir = None,
    device: Device = "cpu",
) -> None:
    """Measure exact statistics over all voices, blends and speeds, and fit the predictor."""
    measured = work / f"measured-{examples}.npz"
    if not measured.exists():
        lines = _lines(work)
        plan = islice(utterances.calibration_set(lines, VOICE_IDS), examples)
        probes = utterances.probes(lines, VOICE_IDS)
        with EvaluatorPool(work, model_dir, device, output) as pool:
            summaries, statistics = zip(*pool.measure(Evaluator.example, plan), strict=True)
            sensitivity = np.mean(pool.measure(Evaluator.sensitivity, probes), axis=0)
        np.savez(measured, summaries=summaries, statistics=statistics, sensitivity=sensitivity)
    with np.load(measured) as arrays:
        fitted: dict[str, Any] = fit(**arrays)
    np.savez_compressed(output, **fitted)


@app.command()
def survey(
    work: Work,
    examples: int = 216,
    output: Path = SHIPPED_RANGES,
    model_dir: ModelDir = None,
    device: Device = "cpu",
) -> None:
    """Measure the range of each channel that enters an int8 layer."""
    plan = islice(utterances.calibration_set(_lines(work), VOICE_IDS), examples)
    with EvaluatorPool(work, model_dir, device, SHIPPED_PREDICTOR) as pool:
        save_ranges(ranges_of(pool.measure(Evaluator.activation_stats, plan)), output)


@app.command()
def answer(work: Work, output: Path = SHIPPED_REFERENCE, model_dir: ModelDir = None) -> None:
    """Record the reference output for the start-up self-check. Run this after a refit."""
    model = _UncheckedModel(EngineOptions(("en",), work, model_dir, runtime="onnxruntime"))
    np.savez(output, **vars(ReferenceOutput.of(model.stages, known_phrase(model.files.voices))))


@app.command("loudness")
def fit_loudness(
    work: Work, examples: int = 540, output: Path = SHIPPED_WEIGHTS, model_dir: ModelDir = None
) -> None:
    """Measure the loudness of all voices and of blends, and fit its estimate."""
    model = Model(EngineOptions(("en",), work, model_dir))
    measured = loudness.examples(model, utterances.calibration_set(_lines(work), VOICE_IDS))
    np.save(output, loudness.fit(islice(measured, examples)))


@app.command()
def check(
    work: Work,
    rounds: int = 1,
    predictor: Path = SHIPPED_PREDICTOR,
    model_dir: ModelDir = None,
    device: Device = "cpu",
    precision: Precision = "auto",
) -> None:
    """Compare streamed with published audio on held-out lines. Fails if a limit is exceeded."""
    lines = _lines(work)
    made_up = write_voices(locate(work, model_dir).voices, work / MADE_UP_FOLDER)
    plan = [
        *utterances.held_out_set(lines, VOICE_IDS, rounds),
        *utterances.new_voice_set(lines, made_up, rounds),
    ]
    with EvaluatorPool(work, model_dir, device, predictor, precision) as pool:
        distances = pool.measure(Evaluator.distances_db, plan)

    groups = defaultdict(list)
    for utterance, pair in zip(plan, distances, strict=True):
        groups[utterance.group].append(pair)
        if utterance.group == "voices":
            groups[utterance.voice[0][0]].append(pair)
            groups[f"voices, {describe(utterance.voice[0][0]).language}"].append(pair)
    typer.echo(f"{'':14} count   whole: mean, worst   first 0.5 s: mean, worst (dB)")
    missed = False
    for name in sorted(groups, key=lambda name: (name not in VOICE_IDS, name)):
        means, worst = np.mean(groups[name], axis=0), np.max(groups[name], axis=0)
        over = not means.max() <= (_MEAN_LIMIT_DB if name.startswith("voices") else _GROUP_LIMIT_DB)
        missed |= over
        typer.echo(
            f"{name:14} {len(groups[name]):5} {means[0]:13.2f} {worst[0]:6.2f} "
            f"{means[1]:19.2f} {worst[1]:6.2f}{'  OVER THE LIMIT' * over}"
        )
    raise typer.Exit(int(missed))


@app.command("profile")
def show_profile(
    work: Work, text: str, model_dir: ModelDir = None, precision: Precision = "auto"
) -> None:
    """Time each stage of an English sentence on the CPU."""
    for line in profile(EngineOptions(("en",), work, model_dir, precision=precision), text):
        typer.echo(line)


def _lines(work: Path) -> utterances.Lines:
    saved = work / "phonemes.json"
    if not saved.exists():
        work.mkdir(parents=True, exist_ok=True)
        saved.write_text(json.dumps(utterances.phonemise_lines(work)))
    lines: utterances.Lines = json.loads(saved.read_bytes())
    return lines


if __name__ == "__main__":
    app()
