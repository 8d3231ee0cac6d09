"""With the SDK's own client."""

import asyncio
import base64
from contextlib import asynccontextmanager

import httpx
import httpx2
import pytest
import yaml
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.server import HUM, KEY, ONSET, environment, running
from tests.support.sound import decode, is_speech


@asynccontextmanager
async def over_http(server, key=KEY, **options):
    headers = {"Authorization": f"Bearer {key}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=100, trust_env=False) as http,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=http), **options) as client,
    ):
        yield client


def calling(connection, *calls):
    async def run():
        async with connection as client:
            tools = (await client.list_tools()).tools
            return tools, *[await client.call_tool(*call) for call in calls]

    return asyncio.run(run())


def sound(result):
    assert not result.is_error, result.content
    return decode(base64.b64decode(result.content[0].data))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_three_tools(server, mode):
    tools, spoken, voices, preview = calling(
        over_http(server, mode=mode),
        ("speak", {"text": "Hello."}),
        ("list_voices", {"language": "Chinese"}),
        ("preview_text", {"text": "Pay $5."}),
    )
    assert [tool.name for tool in tools] == ["speak", "list_voices", "preview_text"]
    assert is_speech(*sound(spoken)) and spoken.content[0].mime_type == "audio/mpeg"
    assert {voice["id"][0] for voice in voices.structured_content["voices"]} == {"z"}
    assert preview.structured_content["segments"][0]["spoken"] == "Pay five dollars."


def test_mistakes_are_explained_and_no_file_is_written(embedded_server, tmp_path):
    named = dict.fromkeys(("path", "output", "file"), str(tmp_path / "out.mp3"))
    _, plain, *failures = calling(
        over_http(embedded_server),
        ("speak", {"text": "Tag.", "voice": "hum", "format": "WAV", **named}),
        ("speak", {"text": "Hi.", "voice": "bella"}),
        ("speak", {"text": "A crash.", "voice": "hum"}),
        ("speak", {"text": "a" * 4097}),
        ("speak", {"text": "Tag. [pause:60s] " * 11, "voice": "hum", "format": "wav"}),
        ("list_voices", {"language": "?"}),
    )
    assert len(sound(plain)[0]) == 16_800 and not list(tmp_path.iterdir())
    reasons = ("Did you mean af_bella", "log has the cause", "4096", "600 s", "not a language")
    for failure, reason in zip(failures, reasons, strict=True):
        assert failure.is_error and reason in failure.content[0].text


def test_it_obeys_keys_and_their_limits(tmp_path):
    settings = HUM | {"named_keys": {"small": {"key": "small", "chars_per_minute": 10}}}
    with running(tmp_path, settings) as server:
        server.wait_for("/health/ready")
        wrong = server.http.post("/mcp", json={}, headers={"Authorization": "Bearer wrong"})
        foreign = server.http.post("/mcp", json={}, headers={"Origin": "https://other.example"})
        _, first, second = calling(
            over_http(server, "small"), *[("speak", {"text": "Guten Tag"})] * 2
        )
    assert (wrong.status_code, foreign.status_code, first.is_error) == (401, 403, False)
    assert "used its 10 characters a minute" in second.content[0].text


@pytest.mark.parametrize("through_server", [False, True])
def test_the_command_serves_on_standard_streams(embedded_server, tmp_path, through_server):
    (config := tmp_path / "hum.yaml").write_text(yaml.safe_dump(HUM))
    flags = ["--url", embedded_server.url, "--api-key", KEY] * through_server
    arguments = [*ONSET[1:], "mcp", "--config", str(config), *flags]
    _, spoken, refused, voices = calling(
        Client(StdioServerParameters(command=ONSET[0], args=arguments, env=environment())),
        ("speak", {"text": "Tag.", "voice": "hum", "format": "flac"}),
        ("speak", {"text": "Tag.", "voice": "hun"}),
        ("list_voices", {"language": "de"}),
    )
    assert len(sound(spoken)[0]) == 16_800
    assert "Did you mean hum" in refused.content[0].text
    assert [voice["id"] for voice in voices.structured_content["voices"]] == ["hum"]


def test_a_hang_up_stops_the_work_of_an_older_client_too(embedded_server):
    arguments = {"text": "Linger, hang on.", "voice": "hum"}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    call["params"] = {"name": "speak", "arguments": arguments}
    headers = {"Accept": "application/json", "X-Request-ID": "left"}
    with pytest.raises(httpx.ReadTimeout):
        embedded_server.http.post("/mcp", json=call, headers=headers, timeout=2)
    assert {line["outcome"] for line in embedded_server.lines_for("left", 2)} == {"hung_up"}
