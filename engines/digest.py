"""A version that nobody has to remember to raise: a digest of the code and data themselves."""

import hashlib
from pathlib import Path


def digest_of(*paths: Path) -> str:
    """Of these files, and of those in these folders."""
    digest = hashlib.sha256()
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and "__pycache__" not in file.parts:
                digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def phoneme_code() -> tuple[Path, ...]:
    """What the engines in this process share, without importing it."""
    names = ("arpabet.py", "espeak.py", "pinyin.py", "subdivision.py")
    return tuple(map(Path(__file__).with_name, names))
