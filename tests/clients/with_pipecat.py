"""Arguments: `http` or `realtime`, the URL, the key, and sentences. Writes what it would play."""

import asyncio
import sys

from pipecat.frames.frames import (
    ErrorFrame,
    InterruptionFrame,
    TTSAudioRawFrame,
    TTSSpeakFrame,
)
from pipecat.services.openai.tts import OpenAIRealtimeTTSService, OpenAITTSService
from pipecat.tests.utils import SleepFrame, run_test


async def main(kind, url, key, *sentences):
    if kind == "http":
        tts = OpenAITTSService(base_url=f"{url}/v1", api_key=key)
    else:
        tts = OpenAIRealtimeTTSService(base_url=f"ws{url[4:]}/v1/realtime", api_key=key)
    frames = []
    for sentence in sentences:
        is_barge_in = sentence == "-"
        frames += [SleepFrame(1), InterruptionFrame()] if is_barge_in else [TTSSpeakFrame(sentence)]
    down, up = await run_test(tts, frames_to_send=frames, start_timeout=60)
    assert not [frame for frame in (*down, *up) if isinstance(frame, ErrorFrame)]
    kept = []
    for frame in down:
        if isinstance(frame, InterruptionFrame):
            kept.clear()
        elif isinstance(frame, TTSAudioRawFrame):
            kept.append(frame.audio)
    sys.stdout.buffer.write(b"".join(kept))


asyncio.run(main(*sys.argv[1:]))
