"""Files in the cache that Onset computes from others. They are rebuilt if missing or damaged.

Any number of processes, of any releases, may share the cache.
"""

import json
import logging
import shutil
import time
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock

logger = logging.getLogger(__name__)

UNUSED_DAYS = 30
_CHECKSUMS = "checksums.json"
_BLOCK_BYTES = 1 << 20


def derived_file(path: Path, write: Callable[[Path], object]) -> Path:
    """Return `path` once it is intact. `write` fills an empty folder with it and its siblings."""
    folder = path.parent
    if not is_intact(path):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            # Look again: whoever held the lock has probably done the work.
            if not is_intact(path):
                if folder.exists():
                    logger.warning("%s is damaged, and is being rebuilt", path)
                _build(folder, write)
    # `prune` needs the time of the last use, which some file systems do not record.
    with suppress(OSError):
        (folder / _CHECKSUMS).touch()
    return path


def prune(current: Path) -> None:
    """Delete the folders beside `current`, which other releases made, if they are long unused.

    A process that is still running has its files in memory, and rebuilds them at its next start.
    """
    for folder in current.parent.glob("*"):
        # Another process may be deleting the folder, or hold one of its locks to build in it.
        with suppress(OSError), ExitStack() as locks:
            if folder != current and folder.is_dir() and _unused_days(folder) > UNUSED_DAYS:
                for lock in folder.glob("*.lock"):
                    locks.enter_context(FileLock(lock, blocking=False))
                # A rename first, so that no process finds a folder with half of its files.
                shutil.rmtree(folder.rename(folder.with_suffix(".deleted")))
                logger.info("Deleted %s, which was unused for %d days", folder, UNUSED_DAYS)


def _build(folder: Path, write: Callable[[Path], object]) -> None:
    unfinished = Path(f"{folder}.part")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    write(unfinished)
    checksums = {file.name: _checksum(file) for file in unfinished.iterdir()}
    (unfinished / _CHECKSUMS).write_text(json.dumps(checksums))
    folder.mkdir(exist_ok=True)
    # The folder stays in place, because another process may be about to open an intact file in it.
    for name in (*checksums, _CHECKSUMS):
        (unfinished / name).replace(folder / name)
    unfinished.rmdir()


def is_intact(path: Path) -> bool:
    try:
        checksums = json.loads(path.with_name(_CHECKSUMS).read_bytes())
        return bool(checksums[path.name] == _checksum(path))
    except (OSError, ValueError, LookupError, TypeError):
        return False


def _checksum(path: Path) -> int:
    """CRC-32 is fast enough to check every file at every start."""
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _unused_days(folder: Path) -> float:
    files = [path.stat() for path in folder.rglob("*") if path.is_file()]
    times = [folder.stat().st_mtime, *(max(file.st_atime, file.st_mtime) for file in files)]
    return (time.time() - max(times)) / 86_400
