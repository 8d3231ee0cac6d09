"""How Playwright is to start the machine's own Chromium, for the studio's drill and its tests."""

import os
import shutil
from typing import Any

from loadtest.errors import LoadtestError

# Left alone, Chromium calls its maker's hosts at every start.
_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
)


def launch_options() -> dict[str, Any]:
    """For `chromium.launch`, in either of Playwright's APIs."""
    if not (path := shutil.which("chromium")):
        raise LoadtestError("This needs the program `chromium`.")
    # Chromium refuses to run its sandbox as root.
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    return {"executable_path": path, "args": list(_FLAGS), "chromium_sandbox": not is_root}
