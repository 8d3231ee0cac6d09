from dataclasses import replace

import numpy as np
import pytest

from engines.contract import EngineOptions
from engines.espeak import Espeak
from engines.kokoro import published
from engines.kokoro.front import Decoding
from engines.kokoro.model import Model
from engines.kokoro.phonemes.english import English
from engines.kokoro.prepared import PreparedGraphs
from tests.support.kokoro import TEXT, THREADS, decode, prepare


@pytest.fixture(scope="session")
def graphs(model_files, user_settings):
    return PreparedGraphs(model_files, user_settings.cache_dir)


@pytest.fixture(scope="session")
def model(user_settings):
    """On ONNX Runtime. The servers in the API tests use the quickest runtime that can run."""
    cache_dir, model_dir = user_settings.cache_dir, user_settings.model_dir
    options = EngineOptions(("en", "zh"), cache_dir, model_dir, runtime="onnxruntime")
    return Model(replace(options, threads=THREADS))


@pytest.fixture(scope="session")
def decoding(model):
    """The usual test sentence, ready for the vocoder."""
    return decode(model)


@pytest.fixture(scope="session")
def published_run(model, tmp_path_factory):
    """The published graph from end to end, with the tensors that enter its vocoder."""
    import onnx
    import onnxruntime

    graph = onnx.load(model.files.graph)
    for name in (published.FEATURES, published.SOURCE):
        graph.graph.output.add(name=name)
    tokens, style, _ = prepare(model, TEXT, (("af_heart", 1.0),))
    inputs = {"input_ids": [[0, *tokens, 0]], "style": style[None], "speed": np.ones(1, "f4")}
    # A parsed graph, its bytes and a session each take over 300 MB, so only one is kept at a time.
    onnx.save(graph, path := tmp_path_factory.mktemp("published") / "model.onnx")
    del graph
    outputs = onnxruntime.InferenceSession(path).run(None, inputs)
    path.unlink()
    waveform, features, source = (output[0] for output in outputs)
    return waveform, Decoding(features, source, style)


@pytest.fixture(scope="module")
def american():
    return English(Espeak(), british=False)


@pytest.fixture(scope="module")
def british():
    return English(Espeak(), british=True)
