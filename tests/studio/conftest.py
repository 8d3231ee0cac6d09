"""The same tests drive Chromium or, with STUDIO_BROWSER=firefox, Firefox."""

import os
from urllib.parse import urlsplit

import pytest

from tests.support.browser import Studio, chromium
from tests.support.firefox import firefox


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    is_firefox = {"chromium": False, "firefox": True}[os.environ.get("STUDIO_BROWSER", "chromium")]
    return tmp_path_factory.mktemp("downloads") if is_firefox else None


@pytest.fixture(scope="module")
def context(downloads):
    permissions = None if downloads else ["clipboard-read", "clipboard-write"]
    with (
        firefox(downloads) if downloads else chromium() as browser,
        browser.new_context(permissions=permissions) as context,
    ):
        yield context


@pytest.fixture
def unloaded(context, downloads):
    """Every test also shows that the page calls no other host, logs no error and stores no key."""
    with context.new_page() as page:
        yield (studio := Studio(page, downloads))
        if not page.is_closed():
            assert set(page.evaluate("Object.keys(localStorage)")) <= _LASTING_ITEMS
            page.evaluate("localStorage.clear()")
    assert studio.complaints == []
    assert len({urlsplit(url.removeprefix("blob:")).netloc for url in studio.urls}) == 1


_LASTING_ITEMS = {"onset-lexicon", "onset-blends"}
