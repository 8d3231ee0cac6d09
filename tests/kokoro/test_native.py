"""The native runtime, against the published model."""

import math
from dataclasses import replace

import numpy as np
import pytest

from engines.contract import EngineError, EngineOptions, Resume
from engines.kokoro import self_check
from engines.kokoro.calibration.distance import log_mel_distance_db
from engines.kokoro.layout import MAX_PHONEMES
from engines.kokoro.model import Model
from engines.kokoro.statistics import Predictor
from engines.kokoro.voices import style_vector
from engines.runtimes.int8_net import Range
from engines.runtimes.native import Native, instruction_sets
from engines.runtimes.net import Layer
from tests.support.kokoro import TEXT, decode, exact, prepare, run, segment, spoken

if not instruction_sets.available():
    pytest.skip("The native runtime needs Linux and AVX2", allow_module_level=True)

from engines.runtimes.native.buffers import Buffer
from engines.runtimes.native.compiler import compiler_for
from engines.runtimes.native.layers import Parameters
from engines.runtimes.native.program import Program, Threads

HEART = (("af_heart", 1.0),)
each_instruction_set = pytest.mark.parametrize(
    "instructions", instruction_sets.available(), ids=lambda each: each.name
)


@pytest.fixture(scope="module")
def int8(user_settings, model):
    """Asking for `model` keeps every user of this in one group of tests."""
    return Model(EngineOptions(("en",), user_settings.cache_dir, user_settings.model_dir))


@pytest.fixture(scope="module")
def fp32(graphs):
    return graphs.native(Native("fp32"))


def streamed(vocoder, decoding, statistics, budgets_s=(math.inf,)):
    stream, windows = vocoder.open(decoding, statistics), []
    while stream.frames_left:
        windows.append(stream.advance(budgets_s[len(windows) % len(budgets_s)]))
    return np.concatenate(windows)


def convolved(instructions, precision, x, weight, threads=2, dilation=1):
    ones = np.ones(x.shape[1], "f4")
    parameters = Parameters(precision, {"layer": Range(-ones, ones, 0 * ones)}, {})
    layer = parameters.layer("layer", lambda: Layer("layer", weight, np.zeros(len(weight), "f4")))
    y = Buffer.result(len(x), layer.outputs)
    with Program(Threads(compiler_for(instructions), threads)) as program:
        program.convolve(Buffer.padded(x), layer, dilation=dilation, into=y)
    return y.array[:, : len(weight)]


@each_instruction_set
@pytest.mark.parametrize(("precision", "bar"), [("fp32", 1e-5), ("int16", 1e-3), ("int8", 0.03)])
def test_a_convolution_of_any_shape_matches_numpy(instructions, precision, bar):
    rng = np.random.default_rng(0)
    for _ in range(12):
        rows, inputs, outputs, threads = rng.integers(1, [70, 200, 150, 5]).tolist()
        taps, dilation = int(rng.choice([1, 3, 7])), int(rng.choice([1, 5]))
        x = rng.uniform(-1, 1, (rows, inputs)).astype("f4")
        weight = rng.normal(size=(outputs, inputs, taps)).astype("f4")
        padded = np.pad(x, ((taps // 2 * dilation,) * 2, (0, 0)))
        expected = sum(padded[t * dilation :][:rows] @ weight[:, :, t].T for t in range(taps))
        error = convolved(instructions, precision, x, weight, threads, dilation) - expected
        assert np.linalg.norm(error) < bar * np.linalg.norm(expected)


@each_instruction_set
@pytest.mark.parametrize("precision", ["int8", "int16"])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_products_do_not_overflow(instructions, precision, sign):
    x, weight = np.ones((3, 2048), "f4"), np.full((16, 2048, 1), sign, "f4")
    np.testing.assert_allclose(convolved(instructions, precision, x, weight), sign * 2048, 0.02)


@pytest.mark.slow
def test_in_fp32_every_stage_matches_the_published_graph(model, fp32):
    native, inputs = fp32, prepare(model, TEXT, HEART)
    encoding, expected_encoding = native.front.encode(*inputs), model.front.encode(*inputs)
    np.testing.assert_array_equal(encoding.durations, expected_encoding.durations)
    prosody = model.front.predict_prosody(expected_encoding)
    for name, curve in vars(native.front.predict_prosody(encoding)).items():
        np.testing.assert_allclose(curve, getattr(prosody, name), rtol=1e-3, atol=1e-2)
    decoding = model.front.decode(expected_encoding, prosody)
    features = native.front.decode(encoding, prosody).features
    np.testing.assert_allclose(features, decoding.features, atol=1e-3)

    samples, statistics = exact(model, decoding)
    measured = native.vocoder.measure(decoding)
    np.testing.assert_allclose(measured.vector(), statistics.vector(), atol=1e-3)
    np.testing.assert_allclose(streamed(native.vocoder, decoding, statistics), samples, atol=1e-4)


@each_instruction_set
def test_int8_is_close_to_fp32(int8, user_settings, instructions, monkeypatch):
    if instructions != instruction_sets.chosen():
        monkeypatch.setenv(instruction_sets.OVERRIDE, instructions.name)
        int8 = Model(EngineOptions(("en",), user_settings.cache_dir, user_settings.model_dir))
    phrase = self_check.known_phrase(int8.files.voices)
    assert int8.vocoder.threads.compiler.instructions == instructions
    assert 0.1 < self_check.check(int8.stages, phrase, self_check.ReferenceOutput.shipped()) < 0.5


def test_an_instruction_set_that_the_cpu_lacks_is_refused(monkeypatch):
    monkeypatch.setenv(instruction_sets.OVERRIDE, "neon")
    with pytest.raises(EngineError, match=r"is 'neon', but this CPU has .*avx2"):
        Native()


def test_windows_of_any_lengths_give_the_same_samples(int8):
    decoding = decode(int8)
    statistics, frame_s = int8.predictor(decoding), int8.vocoder.frame_cost_s
    first, *others = (
        streamed(int8.vocoder, decoding, statistics, budgets_s)
        for budgets_s in ([0], [math.inf], [13 * frame_s, 0, 29 * frame_s])
    )
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-6)


@pytest.mark.parametrize("frames", [1, 2, 7, 8, 9, 17])
def test_an_utterance_shorter_than_the_lag_is_vocoded_whole(model, int8, decoding, frames):
    statistics, part = model.predictor(decoding), decoding.between(40, 40 + frames)
    expected, actual = (streamed(each.vocoder, part, statistics) for each in (model, int8))
    assert len(actual) == len(expected) and log_mel_distance_db(expected, actual) < 1


def test_a_fast_word_sounds_as_the_published_vocoder_says_it(model, int8):
    front, tokens = int8.front, int8.tokenizer(int8.phonemizer(segment("Okay.").spans))
    encoding = front.encode(tokens, style_vector(int8.files.voices, HEART, len(tokens)), 3)
    decoding = front.decode(encoding, front.predict_prosody(encoding))
    stream, windows = int8.stages.open(decoding, 0, decoding.frames), []
    while stream.frames_left:
        windows.append(stream.advance(0))
    # With predicted statistics it is over 2 dB.
    assert log_mel_distance_db(exact(model, decoding)[0], np.concatenate(windows)) < 1.2


def test_the_predictor_in_16_bits_agrees_with_numpy(int8):
    decoding = decode(int8)
    expected = Predictor()(replace(decoding, moments=None))
    np.testing.assert_allclose(int8.predictor(decoding).vector(), expected.vector(), atol=0.01)


def test_a_resumed_segment_goes_on_from_the_very_sample(int8):
    original = segment("Pick up where we left off.")
    token, windows = run(int8, original)
    rest = spoken(int8, replace(original, resume=Resume(token, 25_001)))
    np.testing.assert_allclose(rest, np.concatenate(windows)[25_001:], atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, MAX_PHONEMES])
def test_the_fewest_and_the_most_phonemes_get_the_published_durations(model, fp32, count):
    tokens, style, _ = prepare(model, TEXT, HEART)
    inputs = np.resize(tokens, count).tolist(), style, 1.0
    np.testing.assert_array_equal(*(each.front.encode(*inputs).durations for each in (model, fp32)))
