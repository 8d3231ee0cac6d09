"""The GPU path, on the CPU: all of it but the CUDA graphs and TensorRT's own calls."""

import asyncio
import copy
import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from engines.contract import Audio, EngineError, Resume
from engines.kokoro import self_check
from engines.kokoro.calibration.distance import log_mel_distance_db
from engines.kokoro.layout import FEATURE_CHANNELS, NORM_CHANNELS
from engines.kokoro.published import PublishedGraph
from engines.kokoro.stages import Phrase
from engines.kokoro.statistics import Predictor
from engines.kokoro.step_graph import StepGraph
from engines.kokoro.synthesis import KokoroSynthesis
from serve_app.shards.base_replica import Usage
from serve_app.shards.model_runner import ModelRunner
from tests.support.kokoro import TEXT, exact, prepare, run, segment, spoken
from tests.support.runner import events_of
from tests.support.sound import RATE

pytestmark = [pytest.mark.slow, pytest.mark.uses("model")]

WINDOW_FRAMES = 16
SEGMENTS = [segment("Yes."), segment("Not now.", "bm_george", speed=1.5), segment("Oh!", "am_puck")]


@pytest.fixture(scope="module")
def torch(need):
    need("torch", "gpu")
    import torch

    return torch


@pytest.fixture(scope="module")
def weights(model_files):
    return PublishedGraph(model_files.graph)


@pytest.fixture(scope="module")
def load(torch, weights):
    from engines.kokoro.gpu.stages import batched_stages
    from engines.runtimes.cuda_graphs import GraphRunner

    def load(precision="fp32", step=None, device="cpu", batch_limit=4):
        runner = GraphRunner(device, batch_limit=batch_limit)
        return runner, batched_stages(runner, weights, Predictor(), precision, step, WINDOW_FRAMES)

    return load


@pytest.fixture(scope="module")
def loaded(load):
    return load()


@pytest.fixture
def runner(loaded, monkeypatch):
    runner = loaded[0]
    for name in ("batch_limit", "_shapes"):
        monkeypatch.setattr(runner, name, getattr(runner, name))
    return runner


@pytest.fixture(scope="module")
def batched(model, loaded):
    twin = copy.copy(model)
    twin.stages = loaded[1]
    return twin


@pytest.fixture(scope="module")
def solos(batched):
    return [spoken(batched, each) for each in SEGMENTS]


@pytest.fixture
def batches(torch, monkeypatch):
    """The size of each that is run. As with a CUDA graph, a run spoils what the last one gave."""
    from engines.runtimes.cuda_graphs import _Shape

    sizes, given, real = [], [], _Shape.run

    def spoiling(self, rows):
        for tensor in given:
            tensor.fill_(torch.nan)
        outputs = real(self, rows)
        sizes.append(len(rows))
        given[:] = outputs.values()
        return outputs

    monkeypatch.setattr(_Shape, "run", spoiling)
    return sizes


def together(model, segments):
    async def listen(worker, segment):
        events = events_of(worker, KokoroSynthesis(model, segment), RATE)
        return np.concatenate([event.samples async for event in events if isinstance(event, Audio)])

    async def crowd(worker):
        return await asyncio.gather(*(listen(worker, each) for each in segments))

    return asyncio.run(crowd(ModelRunner()))


def assert_same(actual, expected):
    """A phase of the source that lies at ±π can round either way, which moves a few samples."""
    assert len(actual) == len(expected) and abs(expected).max() > 0.05
    assert np.median(abs(actual - expected)) < 1e-4
    assert log_mel_distance_db(expected, actual) < 0.1


def self_checked(model, stages):
    phrase = self_check.known_phrase(model.files.voices)
    return self_check.check(stages, phrase, self_check.ReferenceOutput.shipped())


def test_padded_stages_match_the_published_graph(model, batched, published_run):
    stages = batched.stages
    phrase = Phrase(*prepare(model, TEXT, (("af_heart", 1.0),)))
    longer = Phrase(*prepare(model, "This one has more to say than that.", (("bf_emma", 1.0),)))
    encodings = stages.encode.complete([longer, phrase])
    prosodies = stages.predict_prosody.complete(encodings)
    _, buffers = stages.decode.complete(list(zip(encodings, prosodies, strict=True)))
    features = buffers.rows[:-1, :FEATURE_CHANNELS].T
    np.testing.assert_allclose(features, published_run[1].features, atol=1e-3)

    decoding = model.front.decode(model.front.encode(*phrase), prosodies[1])
    assert_same(stages.vocode_exactly.complete([buffers])[0], exact(model, decoding)[0])


def test_a_stream_sounds_as_it_does_on_the_cpu_path(model, solos):
    assert_same(solos[1], spoken(model, SEGMENTS[1]))


def test_voices_in_one_batch_each_match_their_solo_run(batched, solos, batches):
    for actual, solo in zip(together(batched, SEGMENTS), solos, strict=True):
        assert_same(actual, solo)
    assert batches[:5] == [3] * 5


def test_a_segment_that_began_on_the_cpu_resumes_in_a_batch(model, batched):
    token, windows = run(model, SEGMENTS[0])
    rest = spoken(batched, replace(SEGMENTS[0], resume=Resume(token, 5001)))
    assert_same(rest, np.concatenate(windows)[5001:])


def test_out_of_memory_shrinks_the_batch_and_loses_no_stream(
    torch, runner, batched, solos, batches, monkeypatch
):
    """It strikes as a window's results are being taken, and for a while even for one alone."""
    refusals, real = [], runner.to_host

    def to_host(tensor):
        if len(batches) > 4 and len(refusals) < 4:
            refusals.append(len(tensor))
            raise torch.OutOfMemoryError
        return real(tensor)

    monkeypatch.setattr(runner, "to_host", to_host)
    for actual, solo in zip(together(batched, SEGMENTS), solos, strict=True):
        assert_same(actual, solo)
    assert refusals == [3, 2, 1, 1] and list(runner._shapes) == [1]


def test_a_sentence_too_long_for_any_shape_does_not_cost_the_others_their_batches(torch):
    from engines.runtimes.cuda_graphs import BatchProgram, GraphRunner

    def function(x):
        if x["x"].shape[1] > 4:
            raise torch.OutOfMemoryError
        return x

    runner, program = (
        GraphRunner("cpu"),
        BatchProgram(function, lambda n: {"x": ((n,), torch.float32)}, [4]),
    )
    runner.prepare([program])
    (result,) = runner.run(program, [{"x": np.ones(5)}, {"x": np.ones(2)}], [5, 2], None)
    assert "too long" in str(result) and runner.batch_limit == 64


def test_a_card_prepares_the_batches_that_it_has_memory_for(torch, monkeypatch):
    from engines.runtimes.cuda_graphs import BatchProgram, GraphRunner

    def zeros(batch, *shape, **options):
        if batch > room:
            raise torch.OutOfMemoryError
        return torch.ones(batch, *shape, **options)

    monkeypatch.setattr(torch, "zeros", zeros)
    runner, room = GraphRunner("cpu"), 10
    programs = [BatchProgram(dict, lambda length: {"x": ((length,), torch.float32)}, [4])]
    runner.prepare(programs)
    assert runner.batch_limit == 8
    room = 0
    with pytest.raises(EngineError, match="too little free memory"):
        GraphRunner("cpu").prepare(programs)


def test_cudas_own_out_of_memory_shrinks_the_batch_and_other_errors_are_raised(torch):
    from engines.runtimes.cuda_graphs import BatchProgram, GraphRunner

    def function(x):
        if len(x["x"]) > 1:
            raise RuntimeError(message)
        return x

    program, rows = (
        BatchProgram(function, lambda n: {"x": ((n,), torch.float32)}, [4]),
        [{"x": np.ones(4)}],
    )
    runner, message = GraphRunner("cpu", batch_limit=4), "CUDA error: an illegal memory access"
    runner.prepare([program])
    with pytest.raises(RuntimeError, match="illegal"):
        runner.run(program, 3 * rows, [4] * 3, None)
    message = "CUDA error: out of memory"
    assert runner.run(program, 3 * rows, [4] * 3, lambda _, count: [count]) == [1]


def test_the_memory_of_the_graphs_counts_towards_a_replicas_share(torch, monkeypatch):
    """CUDA is a mock here. Each graph takes 1 GiB of the 3.5 that are allowed."""
    from engines.runtimes import cuda_graphs

    fractions, gib = [], 1 << 30
    cuda = Mock(memory_reserved=lambda: 0, set_per_process_memory_fraction=fractions.append)
    cuda.mem_get_info.return_value = 9 * gib, 9 * gib
    monkeypatch.setattr(torch, "cuda", cuda)
    monkeypatch.setattr(cuda_graphs, "_Shape", lambda *_: Mock(graph_bytes=gib))
    runner = cuda_graphs.GraphRunner("cuda", share=0.5)
    runner.prepare([cuda_graphs.BatchProgram(dict, dict, [4])])
    assert runner.batch_limit == 4 and fractions[-1] == pytest.approx(0.5 / 9)


def test_a_small_batch_is_charged_as_a_part_of_the_fullest(runner, batched, monkeypatch):
    async def usage_of(synthesis):
        async for _ in events_of(ModelRunner(), synthesis, RATE, usage=(usage := Usage())):
            pass
        return usage

    for shapes in runner._shapes.values():
        for shape in shapes.values():
            monkeypatch.setattr(shape, "cost_s", 0.004)
    runner.take_saving_s()
    steps = 3 + len(run(batched, SEGMENTS[0])[1])
    assert runner.take_saving_s() == pytest.approx(steps * 0.003)
    usage = asyncio.run(usage_of(KokoroSynthesis(batched, SEGMENTS[0])))
    assert usage.compute_s - usage.load_s == pytest.approx(steps * 0.003)


def test_a_voices_correction_is_applied_as_on_the_cpu_path(model, batched, monkeypatch):
    token, plain = run(batched, SEGMENTS[1])
    # A correction can move the first audible sample. The token keeps the edges in line.
    aligned = replace(SEGMENTS[1], resume=Resume(token, 0))
    correction = np.random.default_rng(0).normal(0, 0.05, 2 * NORM_CHANNELS).astype("f4")
    for each in (model, batched):
        monkeypatch.setattr(each, "corrections", lambda _: correction)
    corrected = spoken(batched, aligned)
    assert_same(corrected, spoken(model, aligned))
    assert log_mel_distance_db(np.concatenate(plain), corrected) > 0.3


def test_no_program_reads_a_value_or_mixes_in_the_hosts_memory(load):
    """Either would break a CUDA graph, and both are errors on a device that holds no values."""
    runner, _ = load("fp16", device="meta", batch_limit=2)
    shapes = {program: shape for (program, _), shape in runner._shapes[2].items()}
    assert len(shapes) == 4
    for program, shape in shapes.items():
        assert all(x.is_meta and len(x) == 2 for x in program.function(shape._inputs).values())


def test_fp16_passes_the_self_check(model, load):
    assert self_checked(model, load("fp16", batch_limit=1)[1]) < 0.3


def test_the_graph_for_tensorrt_passes_the_self_check_in_batches(torch, model, weights, load):
    import onnxruntime

    graph = StepGraph(weights, WINDOW_FRAMES, "fp16").model
    session = onnxruntime.InferenceSession(graph.SerializeToString())

    def step(inputs):
        results = session.run(None, {n: x.half().contiguous().numpy() for n, x in inputs.items()})
        return {o.name: torch.tensor(x) for o, x in zip(graph.graph.output, results, strict=True)}

    assert self_checked(model, load(step=step, batch_limit=2)[1]) < 0.3


@pytest.mark.longest
def test_the_command_needs_only_torch_and_numpy_and_says_that_its_weights_are_random(torch):
    script = """
import runpy, sys, torch, numpy
ours = ("engines", "onset_compat", "serve_app")
allowed = {*sys.stdlib_module_names, *sys.modules, *ours, "sympy", "mpmath"}
class Guard:
    def find_spec(self, name, *_):
        if name.partition(".")[0] not in allowed:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Guard())
runpy.run_module("serve_app.gpu_check", run_name="__main__")
"""
    flags = "--device cpu --precision fp32 --batch 1 --streams 2 --seconds 1 --sentences 1"
    done = subprocess.run([sys.executable, "-c", script, *flags.split()], capture_output=True)
    assert done.returncode == 0, done.stderr
    for words in (b"RANDOM", b"Correct, alone and batched", b"2 streams: ", b"whole sentences"):
        assert words in done.stdout
