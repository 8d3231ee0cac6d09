"""Fetch one pinned file, so that it is either whole and right or not there at all.

huggingface_hub is not used because it deletes its partial file when a process is interrupted.
"""

import hashlib
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote

import httpx
from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import (
    BarColumn,
    DownloadColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
    TransferSpeedColumn,
)

from engines.contract import EngineError

_FIRST_BACKOFF_S = 0.5
_CONNECT_TIMEOUT_S = 10.0
_QUIET_BELOW_BYTES = 1_000_000

# Loading the trusted certificates takes longer than fetching a small file.
_tls_context = cache(httpx.create_ssl_context)


@dataclass(frozen=True)
class Pin:
    """What a file must contain."""

    sha256: str
    size_bytes: int
    md5: str = ""
    """Used in place of `sha256` where a pinned index lists only MD5."""

    def flaw(self, path: Path) -> str | None:
        """Return what is wrong with the file, worded to follow its name, or None if it is right."""
        name, wanted = ("MD5", self.md5) if self.md5 else ("SHA-256", self.sha256)
        try:
            if (size_bytes := path.stat().st_size) != self.size_bytes:
                return f"has {size_bytes:,} bytes instead of {self.size_bytes:,}"
            with path.open("rb") as file:
                found = hashlib.file_digest(file, name.replace("-", "").lower()).hexdigest()
        except FileNotFoundError:
            return "is missing"
        except OSError as error:
            return f"cannot be read ({error.strerror})"
        return None if found == wanted else f"has {name} {found} instead of {wanted}"


class _TransientError(Exception):
    """A failure that a retry may get past."""


class _FinalError(Exception):
    """A failure that a retry would only repeat."""


def download(
    url: str, target: Path, pin: Pin, *, attempts: int = 5, read_timeout_s: float = 30.0
) -> None:
    """Make `target` the pinned file, or raise `EngineError`. Safe to call from many processes.

    It gives up after `attempts` requests in a row that get no further than an earlier one, and
    leaves what it has for the next call to resume.
    """
    partial = target.with_name(f"{target.name}.partial")
    timeout = httpx.Timeout(read_timeout_s, connect=_CONNECT_TIMEOUT_S)
    try:
        with exclusive(target.parent):
            if pin.flaw(target) is None:
                return
            with (
                httpx.Client(
                    verify=_tls_context(), timeout=timeout, follow_redirects=True
                ) as client,
                _progress(target.name, pin.size_bytes) as report,
            ):
                # Bytes from an earlier run may be what is wrong, so they earn one fresh start.
                for _ in range(2 if partial.exists() else 1):
                    _fill(client, url, partial, pin.size_bytes, attempts, report)
                    if (flaw := pin.flaw(partial)) is None:
                        partial.replace(target)
                        return
                    partial.unlink()
                raise _FinalError(f"what arrived {flaw}, and was discarded")
    except (_FinalError, httpx.HTTPError, httpx.InvalidURL) as error:
        raise EngineError(f"Could not download {_without_password(url)}: {error}.") from error
    except OSError as error:
        raise EngineError(f"Could not write {target}: {error}.") from error


def download_from_hub(
    repository: str, revision: str, name: str, target: Path, pin: Pin, attempts: int = 5
) -> None:
    # The variables are the hub's own, so a machine set up for its clients works unchanged.
    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    timeout = os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", "")
    url = f"{endpoint}/{repository}/resolve/{revision}/{quote(name)}"
    read_timeout_s = int(timeout) if timeout.isdecimal() else 30
    download(url, target, pin, attempts=attempts, read_timeout_s=read_timeout_s)


def download_wheel(target: Path, pin: Pin) -> None:
    """Download the wheel that `target` names through pip, which knows the user's package index."""
    if pin.flaw(target):
        target.unlink(missing_ok=True)  # pip would keep a wrong file that has the right name.
        requirement = "==".join(target.name.split("-")[:2])
        flags = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python"]
        command = [sys.executable, "-m", "pip", "download", *flags, requirement]
        subprocess.run([*command, "--dest", str(target.parent)])
        if flaw := pin.flaw(target):
            raise EngineError(f"Could not download {requirement} with pip: {target} {flaw}.")


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Hold a lock on downloading to `folder`, which is released if its holder dies."""
    folder.mkdir(parents=True, exist_ok=True)
    # A singleton is re-entrant, so a caller can hold the lock across several downloads.
    lock = FileLock(folder / ".download.lock", is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        announce(f"Waiting for another process to finish downloading to {folder}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def announce(message: str) -> None:
    """Tell the operator why start-up is taking a while."""
    Console(stderr=True).out(message, highlight=False)


def _fill(
    client: httpx.Client,
    url: str,
    partial: Path,
    size_bytes: int,
    attempts: int,
    report: Callable[[int], None],
) -> None:
    """Request the missing bytes until `partial` is long enough."""
    furthest_bytes, failures = _size_bytes(partial), 0
    while _size_bytes(partial) < size_bytes:
        try:
            _request_rest(client, url, partial, size_bytes, report)
        except httpx.UnsupportedProtocol:
            raise
        except (_TransientError, httpx.TransportError) as error:
            failures = 0 if _size_bytes(partial) > furthest_bytes else failures + 1
            furthest_bytes = max(furthest_bytes, _size_bytes(partial))
            if failures >= attempts:
                reason = str(error) or type(error).__name__
                raise _FinalError(f"{reason} (tried {attempts} times)") from error
            if failures:
                time.sleep(_FIRST_BACKOFF_S * 2 ** (failures - 1))


def _request_rest(
    client: httpx.Client, url: str, partial: Path, size_bytes: int, report: Callable[[int], None]
) -> None:
    start = _size_bytes(partial)
    # Ranges count bytes on the wire, so they only line up with the file if it is not compressed.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with client.stream("GET", url, headers=headers) as response:
        status = response.status_code
        answer = f"the server answered {status} {response.reason_phrase}"
        resumed = response.headers.get("Content-Range", "").startswith(f"bytes {start}-")
        if status == 416 or (status == 206 and not resumed):
            partial.unlink(missing_ok=True)
            raise _TransientError(answer)
        if status in (408, 429) or response.is_server_error:
            raise _TransientError(answer)
        if status not in (200, 206):
            raise _FinalError(answer)
        # A proxy's sign-in page must not overwrite good bytes, nor be resumed later.
        offered = response.headers.get("Content-Length", str(size_bytes))
        if status == 200 and int(offered) != size_bytes:
            raise _FinalError(f"the server offers {int(offered):,} bytes instead of {size_bytes:,}")
        # A server that ignores Range answers 200 and starts again from the beginning.
        with partial.open("ab" if status == 206 else "wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                report(file.tell())
                if file.tell() > size_bytes:
                    break
    if _size_bytes(partial) < size_bytes:
        raise _TransientError("the response ended early")


@contextmanager
def _progress(name: str, size_bytes: int) -> Iterator[Callable[[int], None]]:
    """Report the bytes held so far: as a bar on a terminal, or a line per tenth in a log."""
    console = Console(stderr=True)
    if size_bytes < _QUIET_BELOW_BYTES:
        yield lambda _: None
    elif console.is_interactive:
        with Progress(
            TextColumn(f"Downloading {name}", markup=False),
            BarColumn(),
            DownloadColumn(),
            TransferSpeedColumn(),
            TimeRemainingColumn(),
            console=console,
        ) as bar:
            task = bar.add_task(name, total=size_bytes)
            yield lambda held_bytes: bar.update(task, completed=held_bytes)
    else:
        last_tenth = -1

        def log(held_bytes: int) -> None:
            nonlocal last_tenth
            if (tenth := 10 * held_bytes // size_bytes) != last_tenth:
                last_tenth = tenth
                announce(f"Downloading {name}: {tenth * 10}% of {size_bytes / 1e6:.0f} MB")

        yield log


def _size_bytes(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _without_password(url: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", url, count=1)
