"""Digests of code and data files, used as versions that change without anyone raising them."""

import hashlib
from functools import cache
from pathlib import Path


def digest_of(*paths: Path) -> str:
    """Return a digest of the contents of these files, and of all files under these folders."""
    digest = hashlib.sha256()
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and "__pycache__" not in file.parts:
                digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


@cache
def code_digest(*paths: Path) -> str:
    """Return `digest_of` the package's own files, which a process needs to read only once."""
    return digest_of(*paths)


def phoneme_code() -> tuple[Path, ...]:
    """Return the paths of the phoneme modules that Kokoro and Piper share."""
    names = ("arpabet.py", "espeak.py", "pinyin.py", "subdivision.py")
    return tuple(map(Path(__file__).with_name, names))
