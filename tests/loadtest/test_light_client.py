import asyncio

import pytest

from loadtest.drills import light_client

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n4\r\ncdef\r\n"


@pytest.mark.parametrize(
    ("answer", "outcome", "status", "pcm"),
    [
        (CHUNKED + b"0\r\n\r\n", "complete", 200, b"abcdef"),
        (CHUNKED, "aborted", 200, b"abcdef"),
        (b"HTTP/1.1 429 Full\r\nContent-Length: 2\r\n\r\n{}", "refused", 429, b""),
        (b"", "error", None, b""),
    ],
)
def test_a_response_is_recorded_as_it_ended(answer, outcome, status, pcm):
    async def respond(reader, writer):
        await reader.readuntil(b"}")
        writer.write(answer)
        writer.close()

    async def scenario():
        async with await asyncio.start_server(respond, "127.0.0.1", 0) as server:
            url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            return await light_client.speak(url, "Hello.", "tone")

    response = asyncio.run(scenario())
    assert (response.outcome, response.status, response.pcm) == (outcome, status, pcm)
    assert [one.total_bytes for one in response.arrivals][-1:] == [len(pcm)] * bool(pcm)
