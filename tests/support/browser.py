"""The studio in real Chromium, with a record of what it played, sent and complained of."""

import json
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from loadtest.drills.studio import launch_options
from tests.support.programs import require

PATIENCE_MS = 60_000
_SPIES = """
window.played = [];
window.sounding = new Set();
window.marked = [];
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
addEventListener("DOMContentLoaded", () => {
  const mark = document.querySelector("mark");
  const note = () => mark.textContent && marked.push(mark.textContent);
  new MutationObserver(note).observe(mark, { childList: true });
});
"""


@contextmanager
def chromium():
    """Playwright holds an event loop in this thread, so async tests cannot run inside this."""
    require("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(**launch_options()) as browser:
        yield browser


class Studio:
    def __init__(self, page):
        self.page = page
        self.urls, self.complaints, self.sent = [], [], []
        page.set_default_timeout(PATIENCE_MS)
        page.add_init_script(_SPIES)
        page.on("request", lambda request: self.urls.append(request.url))
        page.on("websocket", self._watch)
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", lambda m: m.type == "error" and self.complaints.append(m.text))

    def __getitem__(self, name):
        return self.page.locator(f"#{name}")

    def load(self, url, key):
        self.page.add_init_script(f"sessionStorage['onset-api-key'] ??= {json.dumps(key)}")
        self.page.goto(url)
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
        return [message for message in self.sent if message["type"] == kind]

    def download(self, button):
        with self.page.expect_download() as caught:
            button.click()
        return caught.value.suggested_filename, caught.value.path().read_bytes()

    def _watch(self, socket):
        self.urls.append(socket.url.replace("ws", "http", 1))
        socket.on("framesent", lambda frame: self.sent.append(json.loads(frame)))
