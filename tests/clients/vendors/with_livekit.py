"""LiveKit's plugins. Each is interrupted in one stream, and then speaks a whole one."""

import asyncio

import aiohttp
from livekit.agents import APIConnectOptions
from livekit.agents.types import USERDATA_TIMED_TRANSCRIPT
from livekit.plugins import cartesia, deepgram, elevenlabs
from turns import KEY, LONG, TEXT, TOKENS, URL, heard

ONCE = {"conn_options": APIConnectOptions(max_retry=0, timeout=30)}


async def converse(name, tts):
    async with tts.stream(**ONCE) as interrupted:
        interrupted.push_text(LONG)
        await anext(interrupted)
    async with tts.stream(**ONCE) as stream:
        for token in TOKENS:
            stream.push_text(token)
        stream.end_input()
        frames = [event.frame async for event in stream]
    timed = [word for frame in frames for word in frame.userdata.get(USERDATA_TIMED_TRANSCRIPT, ())]
    words = [(word.strip(), word.start_time) for word in timed]
    assert bool(words) == tts.capabilities.aligned_transcript
    pcm = b"".join(frame.data.tobytes() for frame in frames)
    heard(f"{name} socket after a barge-in", pcm, words or None, tts.sample_rate)
    whole = await tts.synthesize(TEXT, **ONCE).collect()
    heard(f"{name} http", whole.data.tobytes(), rate=whole.sample_rate)
    await tts.aclose()


async def main():
    async with aiohttp.ClientSession() as session:
        usual = {"api_key": KEY, "http_session": session}
        eleven = elevenlabs.TTS(base_url=f"{URL}/v1", **usual)
        assert (await eleven.list_voices())[0].id == "af_heart"
        await converse("cartesia", cartesia.TTS(base_url=URL, **usual))
        await converse("deepgram v1", deepgram.TTS(base_url=f"{URL}/v1/speak", **usual))
        await converse("deepgram v2", deepgram.TTSv2(base_url=f"{URL}/v2/speak", **usual))
        await converse("elevenlabs", eleven)


asyncio.run(main())
