import pytest

from engines.contract import EngineOptions
from engines.kokoro.model import Model
from engines.kokoro.prepared import PreparedGraphs


@pytest.fixture(scope="session")
def graphs(model_files, user_settings):
    return PreparedGraphs(model_files, user_settings.cache_dir)


@pytest.fixture(scope="session")
def model(user_settings):
    """On ONNX Runtime. The servers in the API tests use OpenVINO wherever it is installed."""
    cache_dir, model_dir = user_settings.cache_dir, user_settings.model_dir
    return Model(EngineOptions(("en", "zh"), cache_dir, model_dir, runtime="onnxruntime"))
