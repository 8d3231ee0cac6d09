"""`onset mcp`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from serve_app.cli.common import (
    ApiKey,
    Config,
    Languages,
    Url,
    configure,
    errors_for_users,
    key_to_send,
    reported,
)


def mcp(
    url: Url = None, api_key: ApiKey = None, config: Config = None, languages: Languages = None
) -> None:
    """Serve MCP on standard input and output: speak, list_voices and preview_text."""
    from onset_tts.local import LocalPipeline
    from serve_app.api.mcp.tools import Service, create_server
    from serve_app.cli.remote import Remote
    from serve_app.speech.errors import SpeechError

    with reported():
        settings, catalogue = configure(config, languages=languages)
    service = (
        Remote(url, key_to_send(api_key, settings)) if url else LocalPipeline(settings, catalogue)
    )

    @contextmanager
    def serving(_: Any) -> Iterator[Service]:
        try:
            yield service
        except errors_for_users() as error:
            raise SpeechError(str(error)) from None

    create_server(serving).run()
