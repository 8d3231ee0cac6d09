import itertools
import math
from functools import cache

import numpy as np
import pytest

from engines.kokoro.calibration.distance import log_mel_distance_db
from engines.kokoro.layout import SAMPLES_PER_FRAME
from engines.kokoro.signals import to_audio
from engines.runtimes import choose_runtime
from engines.runtimes.onnxruntime import OnnxRuntime
from tests.support.kokoro import THREADS, decode, exact


def streamed(vocoder, decoding, statistics, budgets_s=(0, math.inf, 0)):
    stream, budgets = vocoder.open(decoding, statistics), itertools.cycle(budgets_s)
    windows = []
    while stream.frames_left:
        windows.append(stream.advance(next(budgets)))
    return np.concatenate(windows)


@pytest.fixture(scope="module", params=["onnxruntime", "openvino", "the graph for bf16"])
def vocoder(request, model, graphs):
    if request.param == "onnxruntime":
        return model.vocoder
    if request.param == "the graph for bf16":
        # Run in fp32, so that it is checked exactly, and on a CPU with no bf16 too.
        runtime = OnnxRuntime(THREADS)
        runtime.precision = "bf16"
        return graphs.streaming_vocoder(runtime)
    pytest.importorskip("engines.runtimes.openvino", reason="OpenVINO is for x86")
    return graphs.streaming_vocoder(choose_runtime("openvino", "fp32", THREADS))


@pytest.fixture(scope="module")
def one_shot(graphs, model, decoding):
    """For a number of frames: that part of the sentence, the statistics, and the expected audio."""
    session, statistics = (
        OnnxRuntime(THREADS).load(graphs.one_shot_vocoder),
        model.predictor(decoding),
    )

    @cache
    def vocode(frames):
        part = decoding.between(30, 30 + frames)
        outputs = session({**part.tensors(), **statistics.tensors()})
        return part, statistics, to_audio(outputs["spectrum"][0])

    return vocode


@pytest.fixture(scope="module")
def published_statistics(model, published_run):
    return exact(model, published_run[1])[1]


def test_the_front_stages_match_the_published_graph(decoding, published_run):
    np.testing.assert_allclose(decoding.features, published_run[1].features, atol=1e-3)


def test_windows_with_exact_statistics_match_the_published_graph(
    vocoder, published_run, published_statistics
):
    waveform, decoding = published_run
    audio = streamed(vocoder, decoding, published_statistics)
    np.testing.assert_allclose(audio, waveform, atol=1e-4, rtol=0)


@pytest.mark.parametrize("frames", [1, 7, 32, 75])
def test_windows_match_one_shot_vocoding_to_the_last_sample(vocoder, one_shot, frames):
    decoding, statistics, expected = one_shot(frames)
    assert len(expected) == frames * SAMPLES_PER_FRAME and abs(expected).max() > 1e-3
    np.testing.assert_allclose(streamed(vocoder, decoding, statistics), expected, atol=1e-4, rtol=0)


def test_the_precision_that_this_cpu_gets_is_close_to_exact(model, graphs, decoding):
    reference, statistics = exact(model, decoding)
    vocoder = graphs.streaming_vocoder(choose_runtime("auto", "auto", THREADS))
    assert log_mel_distance_db(reference, streamed(vocoder, decoding, statistics)) < 0.4


def test_predicted_statistics_sound_like_exact_ones(model):
    """A sample. `python -m engines.kokoro.calibration check` covers every voice."""
    cases = [
        ("Your parcel is in the porch.", (("am_michael", 1.0),), 1.0),
        ("Quite so.", (("bf_emma", 1.0),), 1.0),
        ("包裹放在门口了。", (("zf_xiaoxiao", 1.0),), 1.5),
        ("Mind the gap.", (("af_bella", 0.6), ("bm_george", 0.4)), 0.7),
    ]
    distances = []
    for case in cases:
        decoding = decode(model, *case)
        audio = streamed(model.vocoder, decoding, model.predictor(decoding), [math.inf])
        distances.append(log_mel_distance_db(exact(model, decoding)[0], audio))
    assert np.mean(distances) <= 1.0 and max(distances) <= 1.5
