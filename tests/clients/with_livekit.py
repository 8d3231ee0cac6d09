"""Arguments: the URL, the key, and a text. Writes what it would play."""

import asyncio
import sys

from livekit.plugins import openai


async def main(url, key, text):
    tts = openai.TTS(base_url=f"{url}/v1", api_key=key)
    frame = await tts.synthesize(text).collect()
    assert (frame.sample_rate, frame.num_channels) == (24_000, 1)
    sys.stdout.buffer.write(frame.data)
    await tts.aclose()


asyncio.run(main(*sys.argv[1:]))
