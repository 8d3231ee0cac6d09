"""Measures the delay that the studio adds in a browser, and sets how Chromium is launched."""

import asyncio
import os
import shutil
import statistics
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any

import httpx

from loadtest.client import Target, connect, open_connection, speak
from loadtest.drills.listeners import percentiles_ms, require_first_sound_s
from loadtest.drills.server import Count, Finding, running_server
from loadtest.errors import LoadtestError, require_extra
from loadtest.texts import read_corpus

if TYPE_CHECKING:
    from playwright.async_api import Page

_MAX_ADDED_S = 0.06
_LINES = 12
_REST_S = 0.7
"""A pause for the previous request's work to end, in the server and in the browser."""
# Playwright waits by polling, which would take the server's cores. This script waits on events.
_WATCH = """() => {
  const [figure, error] = ["first-playback", "error"].map((id) => document.getElementById(id));
  window.outcome = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (figure.textContent.endsWith("ms")) resolve(parseFloat(figure.textContent));
      else if (error.textContent) resolve(error.textContent);
    });
    for (const element of [figure, error]) observer.observe(element, { childList: true });
  });
}"""
# Without these, Chromium contacts Google's hosts at every start.
_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
)


async def studio(rounds: Count = 1) -> AsyncIterator[Finding]:
    """Compare the studio's first playback in Chromium with the benchmark's first sound."""
    require_extra("dev", "playwright")
    from playwright.async_api import async_playwright

    options, corpus = launch_options(), read_corpus("en")
    lines = [corpus[index * len(corpus) // _LINES] for index in range(_LINES)]
    async with (
        running_server({"shards": {"en": {"languages": "en"}}}, ray=False) as server,
        connect(target := server.target()) as client,
        async_playwright() as playwright,
        await playwright.chromium.launch(**options) as browser,
    ):
        page = await browser.new_page()
        await page.goto(server.url)
        await page.check(f"input[value={target.voice}]")

        async def pair(text: str, *, page_first: bool) -> tuple[float, float]:
            if page_first:
                played = await _first_playback_s(page, text)
                return await _first_sound_s(client, target, text), played
            return await _first_sound_s(client, target, text), await _first_playback_s(page, text)

        pairs = []
        for index, text in enumerate(lines):
            # Discard the first pair, since the server is slower the first time it sees a text.
            await pair(text, page_first=bool(index % 2))
            pairs += [await pair(text, page_first=bool((index + n) % 2)) for n in range(rounds)]
    theirs, ours = zip(*pairs, strict=True)
    added_s = [played - heard for heard, played in pairs]
    yield Finding("The benchmark's first sound", percentiles_ms(theirs))
    yield Finding("The page's first playback, before output latency", percentiles_ms(ours))
    yield Finding("Added", percentiles_ms(added_s), statistics.median(added_s) <= _MAX_ADDED_S)


async def _first_sound_s(client: httpx.AsyncClient, target: Target, text: str) -> float:
    await open_connection(client)
    await asyncio.sleep(_REST_S)
    return require_first_sound_s(await speak(client, target, text))


async def _first_playback_s(page: "Page", text: str) -> float:
    await page.fill("#stream-text", text)
    await page.hover("#speak")
    await page.evaluate(_WATCH)
    await asyncio.sleep(_REST_S)
    await page.mouse.down()
    await page.mouse.up()
    outcome: float | str = await asyncio.wait_for(page.evaluate("window.outcome"), 60)
    await page.keyboard.press("Escape")
    if isinstance(outcome, str):
        raise LoadtestError(f"The page did not speak: {outcome}")
    return outcome / 1000


def launch_options() -> dict[str, Any]:
    """Returns Playwright's `chromium.launch` arguments for the Chromium that is on PATH."""
    if not (path := shutil.which("chromium")):
        raise LoadtestError("This needs the program `chromium`.")
    # Chromium refuses to run its sandbox as root.
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    return {"executable_path": path, "args": list(_FLAGS), "chromium_sandbox": not is_root}
