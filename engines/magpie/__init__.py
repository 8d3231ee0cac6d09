"""NVIDIA Magpie, which runs on a NIM if the shard has a `url`, and otherwise in this process."""

from engines.contract import Engine, EngineOptions
from engines.magpie.nemo import NemoMagpie
from engines.magpie.nim import NimMagpie
from engines.upstream import UpstreamEngine


def create(options: EngineOptions) -> Engine | UpstreamEngine:
    return NimMagpie(options) if options.urls else NemoMagpie(options)
