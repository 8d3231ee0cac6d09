import itertools
import math

import numpy as np
import pytest

from engines.contract import Span
from engines.kokoro import published
from engines.kokoro.calibration.distance import log_mel_distance_db
from engines.kokoro.front import Decoding
from engines.kokoro.layout import SAMPLES_PER_FRAME
from engines.kokoro.signals import to_audio
from engines.kokoro.statistics import Statistics
from engines.kokoro.voices import describe, style_vector
from engines.runtimes import choose_runtime
from engines.runtimes.onnxruntime import OnnxRuntime

TEXT = "Six ships sailed."


def prepare(model, text, voice, speed=1.0):
    tokens = model.tokenizer(model.phonemizer([Span(text, describe(voice[0][0]).language, 0, 0)]))
    return tokens, style_vector(model.files.voices, voice, len(tokens)), speed


def decode(model, text=TEXT, voice=(("af_heart", 1.0),), speed=1.0):
    encoding = model.front.encode(*prepare(model, text, voice, speed))
    return model.front.decode(encoding, model.front.predict_prosody(encoding))


def exact(model, decoding):
    outputs = model.whole_vocoder(decoding.tensors())
    return to_audio(outputs["spectrum"][0]), Statistics.from_tensors(outputs)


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
        runtime = OnnxRuntime()
        runtime.precision = "bf16"
        return graphs.streaming_vocoder(runtime)
    pytest.importorskip("engines.runtimes.openvino", reason="OpenVINO is for x86")
    return graphs.streaming_vocoder(choose_runtime("openvino", "fp32", None))


@pytest.fixture(scope="module")
def one_shot(graphs):
    return OnnxRuntime().load(graphs.one_shot_vocoder)


@pytest.fixture(scope="module")
def published_run(model):
    """The published graph from end to end, with the tensors that enter its vocoder."""
    import onnx
    import onnxruntime

    graph = onnx.load(model.files.graph)
    for name in (published.FEATURES, published.SOURCE):
        graph.graph.output.add(name=name)
    tokens, style, _ = prepare(model, TEXT, (("af_heart", 1.0),))
    inputs = {"input_ids": [[0, *tokens, 0]], "style": style[None], "speed": np.ones(1, "f4")}
    outputs = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, inputs)
    waveform, features, source = (output[0] for output in outputs)
    return waveform, Decoding(features, source, style)


def test_the_front_stages_match_the_published_graph(model, published_run):
    np.testing.assert_allclose(decode(model).features, published_run[1].features, atol=1e-3)


def test_windows_with_exact_statistics_match_the_published_graph(model, vocoder, published_run):
    waveform, decoding = published_run
    audio = streamed(vocoder, decoding, exact(model, decoding)[1])
    np.testing.assert_allclose(audio, waveform, atol=1e-4, rtol=0)


@pytest.mark.parametrize("frames", [1, 7, 32, 75])
def test_windows_match_one_shot_vocoding_to_the_last_sample(model, vocoder, one_shot, frames):
    whole = decode(model)
    statistics, decoding = model.predictor(whole), whole.between(30, 30 + frames)
    expected = to_audio(one_shot({**decoding.tensors(), **statistics.tensors()})["spectrum"][0])
    assert len(expected) == frames * SAMPLES_PER_FRAME and abs(expected).max() > 1e-3
    np.testing.assert_allclose(streamed(vocoder, decoding, statistics), expected, atol=1e-4, rtol=0)


def test_the_precision_that_this_cpu_gets_is_close_to_exact(model, graphs):
    decoding = decode(model)
    reference, statistics = exact(model, decoding)
    vocoder = graphs.streaming_vocoder(choose_runtime("auto", "auto", None))
    assert log_mel_distance_db(reference, streamed(vocoder, decoding, statistics)) < 0.3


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
