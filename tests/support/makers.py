"""The upstreams' own packages, which `make extras` unpacks beside the environment."""

import ast
import importlib
import importlib.util
import inspect
import sys
from functools import cache
from pathlib import Path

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
