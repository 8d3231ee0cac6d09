"""Times all the text work for a sentence, from markup to Kokoro's phonemes, with no model.

    python -m serve_app.text_benchmark loadtest/readings/hard/*.jsonl

Each line is read once, so what is loaded or cached on first use counts.
"""

import json
import time
from pathlib import Path

import numpy as np
import typer

from engines.kokoro.phonemes import Phonemizer
from serve_app.settings import load_settings
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.planner import SegmentPlanner
from serve_app.speech.request import SpeechRequest
from serve_app.text.segmentation import all_sentences


def main(files: list[Path]) -> None:
    """Each file has a JSON object on each line, with `text` and `language`."""
    settings = load_settings()
    catalogue = Catalogue.of(settings)
    catalogue.warm_up()
    phonemizer = Phonemizer(catalogue.languages, settings.cache_dir)

    def time_ms(text: str, language: str) -> float:
        began = time.perf_counter()
        planner = SegmentPlanner(SpeechRequest(text, language=language), catalogue, settings.limits)
        for sentence in all_sentences(planner.text_stream.parsed):
            speaker, _ = planner.choose(sentence)
            phonemizer(planner.segment(planner.normalise(sentence, speaker), speaker).spans)
        return (time.perf_counter() - began) * 1000

    for path in files:
        lines = map(json.loads, filter(str.strip, path.read_text("utf-8-sig").split("\n")))
        took_ms = [time_ms(line["text"], line["language"]) for line in lines]
        median, p95 = np.percentile(took_ms, [50, 95])
        typer.echo(f"{path.name}: {len(took_ms)} lines, median {median:.1f} ms, p95 {p95:.1f} ms")


if __name__ == "__main__":
    typer.run(main)
