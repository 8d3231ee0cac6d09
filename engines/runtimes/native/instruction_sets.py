"""The x86 instruction sets that kernels are compiled for, and which of them this CPU has."""

import importlib.util
import os
import platform
from dataclasses import dataclass

from engines.contract import EngineError

OVERRIDE = "NATIVE_INSTRUCTION_SET"
"""The environment variable that names an instruction set to use in place of the fastest."""


@dataclass(frozen=True)
class InstructionSet:
    name: str
    features: tuple[str, ...]
    """The CPU features that it needs, as LLVM names them."""
    register_bits: int
    vnni: bool
    tile_rows: int
    tile_vectors: int
    """A tile is the part of a matrix product whose sums fit in the registers."""


_AVX2 = ("avx2", "fma")
_AVX512 = (*_AVX2, "avx512f", "avx512bw", "avx512dq", "avx512vl")
INSTRUCTION_SETS = (
    InstructionSet("avx512_vnni", (*_AVX512, "avx512vnni"), 512, True, 6, 4),
    InstructionSet("avx_vnni", (*_AVX2, "avxvnni"), 256, True, 6, 1),
    InstructionSet("avx512", _AVX512, 512, False, 5, 4),
    InstructionSet("avx2", _AVX2, 256, False, 5, 1),
)
"""The supported instruction sets, fastest first."""


def available() -> list[InstructionSet]:
    """Return this CPU's instruction sets, fastest first, or none if the runtime cannot run here."""
    is_supported = (platform.system(), platform.machine()) == ("Linux", "x86_64")
    if not is_supported or importlib.util.find_spec("llvmlite") is None:
        return []
    from llvmlite.binding import get_host_cpu_features

    present = get_host_cpu_features()
    return [each for each in INSTRUCTION_SETS if all(map(present.get, each.features))]


def chosen() -> InstructionSet:
    by_name = {each.name: each for each in available()}
    if not by_name:
        raise EngineError(
            "The native runtime needs an x86-64 CPU with AVX2, and Linux: set runtime to auto."
        )
    name = os.environ.get(OVERRIDE) or next(iter(by_name))
    if name not in by_name:
        raise EngineError(f"{OVERRIDE} is {name!r}, but this CPU has {', '.join(by_name)}.")
    return by_name[name]
