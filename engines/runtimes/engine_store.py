"""A disk cache of compiled TensorRT engines. An engine is returned only for its exact key."""

import hashlib
import logging
import re
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path

from filelock import FileLock

logger = logging.getLogger(__name__)

_CHECKSUM_BYTES = hashlib.sha256().digest_size


@dataclass(frozen=True)
class EngineKey:
    architecture: str
    gpu_name: str
    """TensorRT chooses kernels by timing them, and GPUs of one architecture differ in that."""
    compiler: str
    precision: str
    model: str


class EngineStore:
    def __init__(self, folder: Path, key: EngineKey) -> None:
        self._key = key
        self.path = folder / (re.sub(r"[^\w.]+", "-", " ".join(astuple(key))) + ".engine")

    def read(self) -> bytes | None:
        if not self.path.exists():
            return None
        content = self.path.read_bytes()
        checksum, engine = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != self._checksum(engine):
            logger.warning("%s is damaged, or was built for something else", self.path)
            return None
        return engine

    def read_or_build(self, build: Callable[[], bytes]) -> bytes:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_suffix(".lock")):
            if (engine := self.read()) is None:
                logger.info("Building %s, which takes minutes", self.path)
                engine = build()
                unfinished = self.path.with_suffix(".part")
                unfinished.write_bytes(self._checksum(engine) + engine)
                unfinished.replace(self.path)
        return engine

    def _checksum(self, engine: bytes) -> bytes:
        """Hash the key along with the engine, so that a renamed file fails the check."""
        return hashlib.sha256(repr(astuple(self._key)).encode() + engine).digest()
