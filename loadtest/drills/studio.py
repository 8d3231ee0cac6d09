"""The studio's drill: what a browser adds to the wait for the first sound."""

import asyncio
import statistics
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import httpx

from loadtest.client import Target, connect, open_connection, speak
from loadtest.drills.chromium import launch_options
from loadtest.drills.listeners import spread_ms
from loadtest.drills.stage import Finding, staged
from loadtest.errors import LoadtestError
from loadtest.measure import measure
from loadtest.texts import read_corpus

if TYPE_CHECKING:
    from playwright.async_api import Page

_MOST_ADDED_S = 0.06
_LINES = 12
_REST_S = 0.7
"""For the last turn's work to end, in the server and in the browser."""
# Playwright's own waiting polls, which would take the server's cores while it is being timed.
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


async def studio(rounds: int) -> AsyncIterator[Finding]:
    """The studio's first playback in Chromium, in turns with the benchmark's first sound."""
    try:
        from playwright.async_api import async_playwright
    except ImportError:
        raise LoadtestError("This needs the `dev` extra.") from None

    options, corpus = launch_options(), read_corpus("en")
    lines = [corpus[index * len(corpus) // _LINES] for index in range(_LINES)]
    async with (
        staged({"shards": {"en": {"languages": "en"}}}, ray=False) as stage,
        connect(target := stage.target()) as client,
        async_playwright() as playwright,
        await playwright.chromium.launch(**options) as browser,
    ):
        page = await browser.new_page()
        await page.goto(stage.url)
        await page.check(f"input[value={target.voice}]")

        async def pair(text: str, *, page_first: bool) -> tuple[float, float]:
            if page_first:
                played = await _first_playback_s(page, text)
                return await _first_sound_s(client, target, text), played
            return await _first_sound_s(client, target, text), await _first_playback_s(page, text)

        pairs = []
        for index, text in enumerate(lines):
            # Uncounted, so that neither side pays alone for the server's first sight of a text.
            await pair(text, page_first=bool(index % 2))
            pairs += [await pair(text, page_first=bool((index + n) % 2)) for n in range(rounds)]
    theirs, ours = zip(*pairs, strict=True)
    added_s = [played - heard for heard, played in pairs]
    yield Finding("The benchmark's first sound", spread_ms(theirs))
    yield Finding("The page's first playback, before output latency", spread_ms(ours))
    yield Finding("Added", spread_ms(added_s), statistics.median(added_s) <= _MOST_ADDED_S)


async def _first_sound_s(client: httpx.AsyncClient, target: Target, text: str) -> float:
    await open_connection(client)
    await asyncio.sleep(_REST_S)
    heard = measure(await speak(client, target, text))
    if heard.outcome != "complete" or heard.first_sound_s is None:
        raise LoadtestError(f"A request to {target.url} was {heard.outcome}.")
    return heard.first_sound_s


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
