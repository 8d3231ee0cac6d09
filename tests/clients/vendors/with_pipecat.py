"""Pipecat's services. Each is interrupted in one turn, and then speaks a whole one."""

import asyncio

import aiohttp
from pipecat.frames import frames
from pipecat.services.cartesia.tts import CartesiaHttpTTSService, CartesiaTTSService
from pipecat.services.deepgram.flux.tts import DeepgramFluxTTSService
from pipecat.services.deepgram.tts import DeepgramHttpTTSService, DeepgramTTSService
from pipecat.services.elevenlabs.tts import ElevenLabsHttpTTSService, ElevenLabsTTSService
from pipecat.tests.utils import SleepFrame, run_test
from turns import CARTESIA_VOICE, ELEVENLABS_VOICE, KEY, LONG, TOKENS, URL, WS_URL, heard


async def converse(name, tts, *, is_timed=False):
    sent = [frames.LLMFullResponseStartFrame(), frames.LLMTextFrame(LONG), SleepFrame(1)]
    sent += [frames.InterruptionFrame(), SleepFrame(0.3), frames.LLMFullResponseStartFrame()]
    sent += [*map(frames.LLMTextFrame, TOKENS), frames.LLMFullResponseEndFrame()]
    down, up = await run_test(tts, frames_to_send=sent, start_timeout=60)
    assert not [frame for frame in (*down, *up) if isinstance(frame, frames.ErrorFrame)]
    cut = next(at for at, frame in enumerate(down) if isinstance(frame, frames.InterruptionFrame))
    turn = down[cut:]
    assert sum(isinstance(frame, frames.TTSStoppedFrame) for frame in turn) == 1
    texts = [frame for frame in turn if isinstance(frame, frames.TTSTextFrame)]
    words = [(one.text, (one.pts - texts[0].pts) / 1e9) for one in texts] if is_timed else None
    pcm = b"".join(frame.audio for frame in turn if isinstance(frame, frames.TTSAudioRawFrame))
    heard(name, pcm, words)


async def main():
    eleven = {"api_key": KEY, "settings": ElevenLabsTTSService.Settings(voice=ELEVENLABS_VOICE)}
    sonic = {"api_key": KEY, "settings": CartesiaTTSService.Settings(voice=CARTESIA_VOICE)}
    for name, tts in {
        "elevenlabs": ElevenLabsTTSService(url=WS_URL, **eleven),
        "cartesia": CartesiaTTSService(url=f"{WS_URL}/tts/websocket", **sonic),
    }.items():
        await converse(f"{name} socket after a barge-in", tts, is_timed=True)
    for name, tts in {
        "v1": DeepgramTTSService(api_key=KEY, base_url=WS_URL),
        "v2": DeepgramFluxTTSService(api_key=KEY, url=f"{WS_URL}/v2/speak"),
    }.items():
        await converse(f"deepgram {name} socket after a barge-in", tts)
    async with aiohttp.ClientSession() as session:
        http = {"base_url": URL, "aiohttp_session": session}
        eleven["settings"] = ElevenLabsHttpTTSService.Settings(voice=ELEVENLABS_VOICE)
        await converse("elevenlabs http", ElevenLabsHttpTTSService(**eleven, **http), is_timed=True)
        await converse("cartesia http", CartesiaHttpTTSService(**sonic, **http))
        await converse("deepgram http", DeepgramHttpTTSService(api_key=KEY, **http))


asyncio.run(main())
