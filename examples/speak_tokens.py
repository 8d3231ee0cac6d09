"""Speaks a stream of tokens, as an LLM would write them, into a WAV file.

python examples/speak_tokens.py [URL] [API_KEY]
"""

import asyncio
import re
import sys
import time
import wave
from collections.abc import AsyncIterator

from onset_client import Audio, Client, SentenceDone, SentenceStarted

ANSWER = "Of course, I can help with that. Your order came to $4.75, and it ships on Tuesday."


async def tokens() -> AsyncIterator[str]:
    for token in re.findall(r"\s*(?:\w+|\S)", ANSWER):
        await asyncio.sleep(0.03)
        yield token


async def main(url: str = "http://127.0.0.1:8000", api_key: str | None = None) -> None:
    async with Client(url, api_key, voice="af_heart") as client:
        with wave.open("answer.wav", "wb") as file:
            file.setparams((1, 2, 24_000, 0, "NONE", ""))
            began, first_s, sentence = time.monotonic(), None, bytearray()
            async for event in client.speak(tokens()):
                match event:
                    case SentenceStarted(text):
                        print(text)
                        sentence.clear()
                    case Audio(data):
                        # A real player would play this now, and drop unplayed audio on `Discard`.
                        first_s = first_s or time.monotonic() - began
                        sentence += data
                    case SentenceDone():
                        file.writeframes(sentence)
        await client.report(first_s)
    print(f"First audio after {first_s:.2f} s. It is in answer.wav.")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
