"""Checks that a request's `loudness` is met, by FFmpeg's meter."""

import itertools
import random
from collections.abc import AsyncIterator, Sequence

import av
import av.filter
import httpx
import numpy as np

from engines.contract import Samples
from loadtest.drills.server import Count, Finding, running_server
from loadtest.player import SAMPLE_RATE, to_samples
from loadtest.texts import LANGUAGES, read_corpus

_TARGETS_LUFS = (-30, -23, -16, -14)
_TOLERANCE_LU = 2
_BLENDS = 12
_OPENING_S = 1
_PIPER = {
    "engine": "piper",
    "languages": "en",
    "voices": "en_US-ljspeech-medium, en_US-john-medium",
}


def measured_lufs(samples: Samples, sample_rate: int = SAMPLE_RATE) -> float:
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=sample_rate, format="flt", layout="mono")
    graph.link_nodes(
        source, graph.add("ebur128", "metadata=1"), graph.add("abuffersink")
    ).configure()
    frame = av.AudioFrame.from_ndarray(np.array([samples], np.float32), "flt", "mono")
    frame.sample_rate = sample_rate
    graph.push(frame)
    graph.push(None)
    lufs = -np.inf
    while True:
        try:
            lufs = float(graph.pull().metadata.get("lavfi.r128.I", lufs))
        except av.EOFError:
            return lufs


async def loudness(piper: bool = False, rounds: Count = 1, seed: int = 1) -> AsyncIterator[Finding]:
    """Ask every voice and some blends for each of four loudnesses, with a random line each time."""
    rng = random.Random(seed)
    async with (
        running_server({"shards": {"piper": _PIPER}} if piper else {}, ray=False) as server,
        httpx.AsyncClient(base_url=server.url, trust_env=False, timeout=120) as http,
    ):
        listed = (await http.get("/v1/audio/voices")).json()["voices"]
        voices = {voice["id"]: voice["language"].partition("-")[0] for voice in listed}
        for first, second in (rng.sample(list(voices), 2) for _ in range(0 if piper else _BLENDS)):
            voices[f"{first}+{second}"] = voices[first]
        for target in _TARGETS_LUFS:
            whole, openings, peak, cases = [], [], 0.0, []
            for (voice, language), _ in itertools.product(voices.items(), range(rounds)):
                text = rng.choice(read_corpus(language if language in LANGUAGES else "en"))
                body = {"input": text, "voice": voice, "loudness": target, "response_format": "pcm"}
                response = await http.post("/v1/audio/speech", json=body)
                samples = to_samples(response.raise_for_status().content)
                whole.append(measured_lufs(samples) - target)
                openings.append(measured_lufs(samples[: _OPENING_S * SAMPLE_RATE]) - target)
                cases.append(f"{voice}, {text[:30]!r}")
                peak = max(peak, abs(samples).max())
            met = max(map(abs, whole)) <= _TOLERANCE_LU and peak < 1
            value = f"{_spread(whole)}; first second {_spread(openings)}; peak {peak:.2f}"
            value += f"; furthest: {cases[np.argmax(np.abs(whole))]}"
            yield Finding(f"{target} LUFS, {len(whole)} lines", value, bool(met))


def _spread(errors_lu: Sequence[float]) -> str:
    least, median, most = np.percentile(errors_lu, [0, 50, 100])
    within = sum(abs(error) <= _TOLERANCE_LU for error in errors_lu)
    return f"median {median:+.1f} LU, from {least:+.1f} to {most:+.1f}, {within} within tolerance"
