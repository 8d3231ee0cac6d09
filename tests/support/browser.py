"""The studio in a real browser, with a record of what it played, sent and complained of."""

import io
import json
import re
import wave
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from loadtest.drills.studio import launch_options
from tests.support.programs import require
from tests.support.server import wait_until

PATIENCE_MS = 60_000
BASE64_KEY = "q7/Zk+3fA9xP0b/LmN+w4Q=="
_SPIES = """
window.played = [];
window.sounding = new Set();
window.marked = [];
window.sent = [];
const { start, stop } = AudioBufferSourceNode.prototype;
AudioBufferSourceNode.prototype.start = function (when) {
  played.push({ when, length: this.buffer.length, rate: this.context.sampleRate });
  sounding.add(this);
  this.addEventListener("ended", () => sounding.delete(this));
  start.call(this, when);
};
AudioBufferSourceNode.prototype.stop = function () {
  sounding.delete(this);
  stop.call(this);
};
if (navigator.userAgent.includes("Firefox")) {
  const get = () => console.error("Reading outputLatency can freeze Firefox.");
  Object.defineProperty(AudioContext.prototype, "outputLatency", { get });
}
addEventListener("DOMContentLoaded", () => {
  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = function (message) {
    sent.push(JSON.parse(message));
    send.call(this, message);
  };
  const mark = document.querySelector("mark");
  if (!mark) return;
  const note = () => mark.textContent && marked.push(mark.textContent);
  new MutationObserver(note).observe(mark, { childList: true });
});
"""


@contextmanager
def chromium():
    """Playwright holds an event loop in this thread, so async tests cannot run inside this."""
    require("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(**launch_options()) as browser:
        yield browser


class Studio:
    def __init__(self, page, downloads=None):
        """`downloads` is the folder to watch, for a browser that does not announce a download."""
        self.page, self._downloads = page, downloads
        self.urls, self.complaints = [], []
        expect.set_options(timeout=PATIENCE_MS)
        page.set_default_timeout(PATIENCE_MS)
        page.add_init_script(_SPIES)
        page.on("request", lambda request: self.urls.append(request.url))
        page.on("websocket", lambda socket: self.urls.append(socket.url.replace("ws", "http", 1)))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", lambda m: m.type == "error" and self.complaints.append(m.text))

    def __getitem__(self, name):
        return self.page.locator(f"#{name}")

    def load(self, url, key):
        store = f"sessionStorage['onset-api-key'] ??= {json.dumps(key)}"
        self.page.add_init_script(f"if (location.pathname === '/') {store}")
        self.page.goto(url)
        self.wait_until_ready()

    def reload(self):
        self.page.reload()
        self.wait_until_ready()

    def wait_until_ready(self):
        expect(self["link"]).to_have_text("Connected")
        expect(self["voice-link"]).not_to_be_empty()

    def write(self, tab, text):
        self[f"{tab}-tab"].click()
        self[f"{tab}-text"].fill(text)

    def speak(self, tab, text):
        self.write(tab, text)
        self["speak"].click()

    def choose(self, voice):
        self.page.check(f"input[value={voice}]")

    def reaches(self, status):
        # `expect` looks less and less often, and would add up to a second.
        self.page.wait_for_selector(f"#status:text-is('{status}')")

    def spied(self, name):
        return self.page.evaluate(f"window.{name}")

    def messages(self, kind):
        return [message for message in self.spied("sent") if message["type"] == kind]

    def spoken(self):
        return [message["text"] for message in self.messages("input.text")]

    def type_live(self, keys):
        self["live-tab"].click()
        self["live-type"].check()
        self["live-typed"].press_sequentially(keys)

    def tab_to(self, control, key="Tab"):
        """Presses the key until the control has the focus, and returns how often."""
        for presses in range(40):
            if control.evaluate("(element) => element === document.activeElement"):
                return presses
            self.page.keyboard.press(key)
        raise AssertionError(f"{key} does not reach {control}")

    def forgive(self, pattern):
        """The browser itself logs each request that fails."""
        self.complaints[:] = [line for line in self.complaints if not re.search(pattern, line)]

    def download(self, button):
        return self.saved_by(button.click)

    def saved_by(self, action):
        """The name and the bytes of the file that the action makes the page save."""
        if not self._downloads:
            with self.page.expect_download() as caught:
                action()
            return caught.value.suggested_filename, caught.value.path().read_bytes()
        action()
        # Firefox writes to a `.part` file, beside an empty one that has the final name.
        wait_until(self._has_one_whole_file)
        (path,) = self._downloads.iterdir()
        content = path.read_bytes()
        path.unlink()
        return path.name, content

    def _has_one_whole_file(self):
        # Playwright runs a test's route handlers only during one of its own calls.
        self.page.wait_for_timeout(1)
        paths = list(self._downloads.iterdir())
        return len(paths) == 1 and paths[0].suffix != ".part" and paths[0].stat().st_size


def frames_in(wav):
    with wave.open(io.BytesIO(wav)) as file:
        assert (file.getframerate(), file.getnchannels(), file.getsampwidth()) == (24_000, 1, 2)
        return file.readframes(file.getnframes())
