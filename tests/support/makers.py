"""The upstreams' own packages, which `make extras` unpacks beside the environment."""

import ast
import importlib
import importlib.util
import inspect
import re
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import yaml

from tests.support.programs import lack

FOLDER = Path(sys.prefix, "upstreams")


def _file(path):
    if not (FOLDER / path).exists():
        lack("needs the upstreams' packages: run `make extras`")
    return FOLDER / path


@cache
def riva(module):
    sys.path.append(str(_file("riva").parent))
    try:
        return importlib.import_module(f"riva.client.proto.{module}")
    finally:
        sys.path.pop()


@cache
def vllm_omni(name):
    """Its package would import vLLM, which this one file does not need."""
    path = _file("vllm_omni/entrypoints/openai/protocol/audio.py")
    spec = importlib.util.spec_from_file_location("vllm_omni_audio", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return getattr(module, name)


@cache
def _qwen_rules():
    """vLLM-Omni's own validation of a request, without the module's imports of vLLM."""
    source = _file("vllm_omni/entrypoints/openai/tts_adapters/qwen3_tts.py").read_bytes()
    nodes = ast.walk(ast.parse(source))
    method = next(n for n in nodes if isinstance(n, ast.FunctionDef) and n.name == "validate")
    exec(compile(ast.Module([method], []), "qwen3_tts.py", "exec"), names := {"Path": Path})
    serving = _file("vllm_omni/entrypoints/openai/serving_speech.py").read_text()
    return names["validate"], int(re.search(r"_TTS_MAX_INSTRUCTIONS_LENGTH = (\d+)", serving)[1])


def qwen_refusal(request, checkpoint, uploaded):
    """Why vLLM-Omni would refuse the request with this kind of checkpoint loaded, if it would."""
    validate, max_instructions_chars = _qwen_rules()
    server = SimpleNamespace(
        uploaded_speakers={name: {"file_path": __file__} for name in uploaded},
        _get_available_speakers=lambda: {"ryan", "sohee"} if checkpoint == "CustomVoice" else (),
        _max_instructions_length=max_instructions_chars,
        _validate_ref_audio_format=lambda _: None,
    )
    adapter = SimpleNamespace(
        ctx=SimpleNamespace(server=server),
        capabilities=SimpleNamespace(precomputed_speakers={}, supported_languages={"German"}),
        _get_model_variant=lambda: checkpoint,
    )
    return validate(adapter, request)


def qwen_chunk_frames():
    """The sizes of the first chunk and of the later ones, in vLLM-Omni's own configuration."""
    config = yaml.safe_load(_file("vllm_omni/deploy/qwen3_tts.yaml").read_text())
    (sizes,) = (connector["extra"] for connector in config["connectors"].values())
    return sizes["initial_codec_chunk_frames"], sizes["codec_chunk_frames"]


def nemo_signature(path, name):
    """Of a method, without its first parameter."""
    nodes = ast.walk(ast.parse(_file(f"nemo/{path}").read_bytes()))
    given = next(n.args for n in nodes if isinstance(n, ast.FunctionDef) and n.name == name)
    required = len(given.args) - len(given.defaults)
    kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    return inspect.Signature(
        [
            inspect.Parameter(one.arg, kind, default=empty if i < required else None)
            for i, one in enumerate(given.args)
        ][1:]
    )
