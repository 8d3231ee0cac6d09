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
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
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
_LONGEST_WAIT_S = 300
"""The hub counts requests in windows of five minutes, so it never asks for a longer wait."""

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

    def flaw_if_changed(self, path: Path, cache_dir: Path) -> str | None:
        """Like `flaw`, but hash the file only if it has changed since it last passed."""
        stamp = cache_dir / "verified" / hashlib.sha256(bytes(path.absolute())).hexdigest()[:16]
        state = b""
        with suppress(OSError):
            status = path.stat()
            state = f"{self.md5 or self.sha256} {status.st_size} {status.st_mtime_ns}".encode()
            if stamp.read_bytes() == state:
                return None
        if (flaw := self.flaw(path)) is None:
            # A read-only cache costs a hash per start, and nothing worse.
            with suppress(OSError):
                stamp.parent.mkdir(parents=True, exist_ok=True)
                stamp.write_bytes(state)
        return flaw


class _TransientError(Exception):
    """A failure that a retry may get past."""

    def __init__(self, message: str, wait_s: float = 0) -> None:
        super().__init__(message)
        self.wait_s = wait_s
        """How long the server asked to be left alone."""


class _FinalError(Exception):
    """A failure that a retry would only repeat."""


def download(
    url: str,
    target: Path,
    pin: Pin,
    *,
    attempts: int = 5,
    read_timeout_s: float = 30.0,
    token: str = "",
) -> None:
    """Make `target` the pinned file, or raise `EngineError`. Safe to call from many processes.

    It gives up after `attempts` requests in a row that get no further than an earlier one, and
    leaves what it has for the next call to resume. `token` goes only to the host of `url`: httpx
    drops it on a redirect to any other.
    """
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    partial = target.with_name(f"{target.name}.partial")
    timeout = httpx.Timeout(read_timeout_s, connect=_CONNECT_TIMEOUT_S)
    try:
        with exclusive(target.parent):
            if pin.flaw(target) is None:
                return
            with (
                httpx.Client(
                    verify=_tls_context(), headers=headers, timeout=timeout, follow_redirects=True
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
    if is_offline():
        if flaw := pin.flaw(target):
            raise EngineError(f"{target} {flaw}, and HF_HUB_OFFLINE forbids downloading it.")
        return
    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    timeout = os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", "")
    url = f"{endpoint}/{repository}/resolve/{revision}/{quote(name)}"
    read_timeout_s = int(timeout) if timeout.isdecimal() else 30
    download(url, target, pin, attempts=attempts, read_timeout_s=read_timeout_s, token=_hub_token())


def is_offline() -> bool:
    return _is_set("HF_HUB_OFFLINE")


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").upper() in ("1", "ON", "TRUE", "YES")


def _hub_token() -> str:
    token = "" if _is_set("HF_HUB_DISABLE_IMPLICIT_TOKEN") else os.environ.get("HF_TOKEN", "")
    # httpx would refuse such a token too, but with a message that quotes it.
    if not re.fullmatch("[!-~]*", token := token.strip()):
        raise EngineError("HF_TOKEN must be one word of ASCII characters.")
    return token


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
            if isinstance(error, _TransientError) and error.wait_s > 0:
                announce(f"Waiting {error.wait_s:.0f} s to download {partial.stem}: {error}")
                time.sleep(error.wait_s)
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
        if status == 401 and "Authorization" in client.headers:
            del client.headers["Authorization"]
            announce("The server refused the token, so the download goes on without it")
            raise _TransientError(answer)
        if status in (408, 429) or response.is_server_error:
            if (wait_s := _requested_wait_s(response)) > _LONGEST_WAIT_S:
                raise _FinalError(f"{answer}, and asks to be tried again in {wait_s:,.0f} s")
            raise _TransientError(answer, wait_s)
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
            # Otherwise a power cut could leave a file of the right size and date, full of zeros.
            file.flush()
            os.fsync(file.fileno())
    if _size_bytes(partial) < size_bytes:
        raise _TransientError("the response ended early")


def _requested_wait_s(response: httpx.Response) -> float:
    """Read the hub's `RateLimit: "resolvers";r=0;t=55`, or else `Retry-After`."""
    reset = re.search(r";\s*t=([0-9]+)", response.headers.get("RateLimit", ""))
    # Every answer of the hub has a RateLimit header, whether or not the limit was reached.
    is_limited = response.status_code == 429
    wait = reset[1] if reset and is_limited else response.headers.get("Retry-After", "")
    try:
        return float(wait) if wait.isdecimal() else _seconds_until(wait)
    except (ValueError, OverflowError):
        return 0


def _seconds_until(date: str) -> float:
    return parsedate_to_datetime(date).timestamp() - time.time()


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
