"""Choosing a device and a runtime, and stepping down from one that is wrong."""

import logging
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from engines.contract import EngineError, EngineOptions
from engines.kokoro import model as models
from engines.kokoro import self_check
from engines.kokoro.signals import overlap_add
from engines.runtimes import choose_runtime, devices
from engines.runtimes.engine_store import EngineKey, EngineStore
from engines.stepping import Stage
from tests.support.kokoro import THREADS, segment, spoken
from tests.support.sound import is_speech

KEY = EngineKey("sm90", "NVIDIA H100 80GB HBM3", "tensorrt11.4.0", "fp16", "0123abcd 64x64")


@pytest.fixture
def options(user_settings):
    return EngineOptions(("en",), user_settings.cache_dir, user_settings.model_dir)


@pytest.fixture
def openvino():
    return pytest.importorskip("engines.runtimes.openvino", reason="OpenVINO is for x86")


def check(model, stages):
    phrase = self_check.known_phrase(model.files.voices)
    return self_check.check(stages, phrase, self_check.ReferenceOutput.shipped())


def test_the_shipped_answer_is_that_of_the_published_stages(model):
    assert check(model, model.stages) < 0.1


@pytest.mark.parametrize("spoil", [lambda x: x * 1.2, lambda x: x * np.nan, np.flip, np.zeros_like])
def test_a_wrong_sound_fails_the_self_check(model, spoil):
    advance = Stage.singly(lambda stream: spoil(stream.advance(1)))
    with pytest.raises(EngineError, match="failed its self-check: the error of its sound"):
        check(model, replace(model.stages, advance=advance))


def test_int8_is_chosen_only_with_vnni(openvino, monkeypatch):
    for has_vnni in (True, False):
        monkeypatch.setattr(openvino, "has_vnni", lambda: has_vnni)  # noqa: B023
        assert (choose_runtime("openvino", "auto", 1).precision == "int8") == has_vnni


def sum_without_overflow(openvino, monkeypatch):
    """Makes both libraries compute the int8 graphs as they would with VNNI, only more slowly.

    Without VNNI their kernels add pairs of products in 16 bits, which overflow.
    """
    import onnx
    import onnxruntime

    compile_model, session = openvino.openvino.Core.compile_model, onnxruntime.InferenceSession

    def compile_in_floats(core, graph, device, config):
        # Inputs and weights are still rounded to 8 bits. The result must stay out of the cache.
        config = config | {"LP_TRANSFORMS_MODE": False, "CACHE_DIR": ""}
        return compile_model(core, graph, device, config)

    def load_with_unsigned_weights(path, *arguments):
        # ONNX Runtime's kernel for unsigned weights does not overflow.
        graph = (loaded := onnx.load(path)).graph
        for node in graph.node:
            if node.op_type == "MatMulIntegerToFloat":
                node.input[5] = "zero_point"
        for tensor in graph.initializer:
            if tensor.data_type == onnx.TensorProto.INT8:
                unsigned = onnx.numpy_helper.to_array(tensor).view(np.uint8) ^ 128
                tensor.CopyFrom(onnx.numpy_helper.from_array(unsigned, tensor.name))
        graph.initializer.append(onnx.numpy_helper.from_array(np.uint8(128), "zero_point"))
        return session(loaded.SerializeToString(), *arguments)

    monkeypatch.setattr(openvino.openvino.Core, "compile_model", compile_in_floats)
    monkeypatch.setattr(onnxruntime, "InferenceSession", load_with_unsigned_weights)


@pytest.mark.uses("model")
def test_openvino_in_int8_is_close_to_fp32(openvino, options, monkeypatch):
    """If int8 failed its self-check, the model would step down to fp32, which is under 0.1 dB."""
    if not devices.has_vnni():
        sum_without_overflow(openvino, monkeypatch)
    int8 = models.Model(replace(options, runtime="openvino", precision="int8", threads=THREADS))
    assert 0.1 < check(int8, int8.stages) < 0.5


@pytest.mark.slow
@pytest.mark.uses("model")
def test_each_wrong_runtime_says_so_and_steps_down(openvino, options, monkeypatch, caplog):
    """From a GPU that is not there, through CPU runtimes that give silence."""

    def load_silent(self, graph):
        session = real(self, graph)
        return lambda inputs: {name: 0 * x for name, x in session(inputs).items()}

    real = openvino.OpenVino.load
    monkeypatch.setattr(openvino.OpenVino, "load", load_silent)
    monkeypatch.setattr("engines.kokoro.native.vocoder.overlap_add", lambda *x: 0 * overlap_add(*x))
    monkeypatch.setattr(devices, "_lack_of_gpu", lambda: None)
    torch = pytest.importorskip("torch", reason="needs the `gpu` extra")
    monkeypatch.setattr(torch.cuda, "empty_cache", Mock(side_effect=RuntimeError("CUDA error")))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with caplog.at_level(logging.INFO, self_check.logger.name):
        model = models.load_model(options)
    said = [r.getMessage() for r in caplog.records if r.name == self_check.logger.name]
    assert "cannot use the GPU with torch in fp16" in said[0] and "torch in fp32" in said[1]
    assert "cannot use native in int8. It failed its self-check" in said[2]
    assert "cannot use openvino in fp32. It failed its self-check" in said[-2]
    assert said[-1] == "Loaded Kokoro on onnxruntime in fp32"
    assert is_speech(spoken(model, segment("Hello.")))

    with pytest.raises(EngineError, match="cannot use the GPU"):
        models.load_model(replace(options, device="cuda"))


def test_a_build_fails_if_tensorrt_does_and_steps_down_to_nothing(options, monkeypatch):
    pytest.importorskip("torch", reason="needs the `gpu` extra")
    monkeypatch.setattr(devices, "_lack_of_gpu", lambda: None)
    failing = Mock(side_effect=EngineError("TensorRT could not build the engine."))
    for name, value in {
        "has_tensorrt": lambda: True,
        "GraphRunner": Mock(),
        "compiled_step": failing,
    }.items():
        monkeypatch.setattr(f"engines.kokoro.gpu.loading.{name}", value)
    with pytest.raises(EngineError, match="could not build the engine"):
        models.load_model(replace(options, building=True))


@pytest.mark.parametrize(
    ("chosen", "lack", "expected"),
    [
        ({}, None, True),
        ({}, "no driver", False),
        ({"precision": "fp32"}, None, True),
        ({"device": "cpu"}, None, False),
        ({"runtime": "openvino"}, None, False),
        ({"precision": "bf16"}, None, False),
        ({"device": "cuda"}, "no driver", "`device: cuda` needs a GPU, but no driver"),
        ({"runtime": "tensorrt"}, "no driver", "`runtime: tensorrt` needs a GPU"),
        ({"device": "cuda", "precision": "int8"}, None, "`precision: int8` for the CPU"),
        ({"runtime": "tensorrt", "precision": "fp32"}, None, "TensorRT runs in fp16"),
    ],
)
def test_the_device_follows_the_settings(options, monkeypatch, chosen, lack, expected):
    monkeypatch.setattr(devices, "_lack_of_gpu", lambda: lack)
    if isinstance(expected, str):
        with pytest.raises(EngineError, match=expected):
            devices.uses_gpu(replace(options, **chosen))
    else:
        assert devices.uses_gpu(replace(options, **chosen)) is expected


def test_an_engine_is_built_once(tmp_path):
    assert EngineStore(tmp_path, KEY).read() is None
    for engine in (b"first", b"second"):
        assert EngineStore(tmp_path, KEY).read_or_build(engine.strip) == b"first"


@pytest.mark.parametrize("field", vars(KEY))
def test_a_foreign_engine_is_not_loaded_even_under_the_right_name(tmp_path, field):
    foreign = EngineStore(tmp_path, replace(KEY, **{field: "other"}))
    foreign.read_or_build(lambda: b"foreign")
    store = EngineStore(tmp_path, KEY)
    assert store.read() is None
    foreign.path.rename(store.path)
    assert store.read() is None
    assert store.read_or_build(lambda: b"own") == store.read() == b"own"


def test_an_engine_that_was_cut_short_is_not_loaded(tmp_path):
    store = EngineStore(tmp_path, KEY)
    store.read_or_build(lambda: b"engine")
    store.path.write_bytes(store.path.read_bytes()[:-1])
    assert store.read() is None
