"""Stock Firefox, driven through WebDriver BiDi, with a sound device that discards its audio."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.programs import require
from tests.support.server import wait_until

# Playwright's own preferences already switch off updates, telemetry uploads and Safe Browsing.
_PREFERENCES = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.topsites.contile.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.unified": False,
    # These save the time of starting processes for each page.
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.ipc.keepProcessesAlive.web": 1,
    "fission.autostart": False,
    # A test reads the clipboard, and no panel opens over the page after a download.
    "dom.events.testing.asyncClipboard": True,
    "browser.download.alwaysOpenPanel": False,
}


@contextmanager
def firefox(downloads):
    """Like `chromium`, this holds an event loop. Firefox saves files in the folder `downloads`."""
    program = shutil.which("firefox") or "firefox-esr"
    require(program)
    with (
        tempfile.TemporaryDirectory() as home,
        _null_sink(Path(home)) as address,
        sync_playwright() as playwright,
    ):
        # Firefox obeys `services.settings.server` only with the last of these.
        variables = {"HOME": home, "PULSE_SERVER": address, "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
        with playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=shutil.which(program),
            downloads_path=downloads,
            firefox_user_prefs=_PREFERENCES,
            env={**os.environ, **variables},
        ) as browser:
            yield browser


@contextmanager
def _null_sink(home):
    """Firefox's audio clock runs only while there is a device to play into."""
    require("pulseaudio")
    socket = home / "socket"
    flags = ["-n", "--exit-idle-time=-1", "--disable-shm", "--realtime=no", "--high-priority=no"]
    modules = [
        # Without `norewinds`, the sink works in blocks of 2 s.
        "--load=module-null-sink norewinds=1",
        f"--load=module-native-protocol-unix auth-anonymous=1 socket={socket}",
    ]
    variables = {"PATH": os.environ["PATH"], "HOME": str(home), "XDG_RUNTIME_DIR": str(home)}
    with subprocess.Popen(
        ["pulseaudio", *flags, *modules], env=variables, stderr=subprocess.DEVNULL
    ) as process:
        try:
            wait_until(socket.exists)
            yield f"unix:{socket}"
        finally:
            process.kill()
