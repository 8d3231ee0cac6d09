"""A mock of Twilio's side of a bidirectional media stream, written from its documentation."""

import asyncio
import base64
import hashlib
import hmac
import itertools
import json
from collections import deque
from contextlib import asynccontextmanager, suppress

from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

SILENT, HISS, LOUD = b"\xff" * 160, b"\xe0\x60" * 80, b"\xa0\x20" * 80
"""Frames of 20 ms in mu-law. The hiss is at -39 dBFS, and the loud one at -12."""
_TICK_S = 0.002
"""The clock plays 20 ms at each tick, so a call runs up to ten times as fast as a real one."""


def signed(auth_token, url, form=None):
    data = url + "".join(name + form[name] for name in sorted(form or {}))
    digest = hmac.new(auth_token.encode(), data.encode(), hashlib.sha1).digest()
    return {"X-Twilio-Signature": base64.b64encode(digest).decode()}


class MockCall:
    """Buffers the audio that it is sent, plays it on a clock, and returns marks as it does."""

    def __init__(self, socket, sid):
        self.socket, self.sid = socket, sid
        self.played = bytearray()
        self.buffer = deque()
        """Frames as bytes, and marks as their names."""
        self.pause_at_ms = None
        """Playback stops here, so that a test can interrupt at an exact point."""
        self.microphone = deque()
        self.clears = self.cleared_marks = self.frames_received = 0
        self._sequence = itertools.count(1)

    @property
    def played_ms(self):
        return len(self.played) // 8

    async def send(self, event, **fields):
        numbered = {"sequenceNumber": str(next(self._sequence)), "streamSid": self.sid}
        await self.socket.send(json.dumps({"event": event, **numbered, event: fields}))

    async def press(self, digit):
        await self.send("dtmf", track="inbound_track", digit=digit)

    async def say(self, frame, duration_ms):
        self.microphone += [frame] * (duration_ms // 20)
        await until(lambda: not self.microphone)

    async def play_to(self, position_ms):
        self.pause_at_ms = position_ms
        await until(lambda: self.played_ms >= position_ms and self.buffer and not self._mark_due)

    async def hang_up(self):
        await self.send("stop", accountSid="AC0", callSid="CA0")
        await self.socket.wait_closed()

    @property
    def _mark_due(self):
        return self.buffer and isinstance(self.buffer[0], str)

    async def run_clock(self):
        with suppress(ConnectionClosed):
            for chunk in itertools.count(1):
                is_paused = self.pause_at_ms is not None and self.played_ms >= self.pause_at_ms
                if self.buffer and not self._mark_due and not is_paused:
                    self.played += self.buffer.popleft()
                while self._mark_due:
                    await self.send("mark", name=self.buffer.popleft())
                frame = self.microphone.popleft() if self.microphone else SILENT
                place = {"track": "inbound", "chunk": str(chunk), "timestamp": str(20 * chunk)}
                await self.send("media", **place, payload=base64.b64encode(frame).decode())
                await asyncio.sleep(_TICK_S)

    async def read(self):
        with suppress(ConnectionClosed):
            async for text in self.socket:
                message = json.loads(text)
                assert message.pop("streamSid") == self.sid
                match message:
                    case {"event": "media", "media": {"payload": payload}}:
                        self.buffer.append(frame := base64.b64decode(payload, validate=True))
                        self.frames_received += 1
                        assert len(frame) == 160
                    case {"event": "mark", "mark": {"name": str(name)}}:
                        self.buffer.append(name)
                    case _:
                        assert message == {"event": "clear"}
                        marks = [item for item in self.buffer if isinstance(item, str)]
                        self.buffer.clear()
                        for name in marks:
                            await self.send("mark", name=name)
                        self.clears, self.cleared_marks = self.clears + 1, len(marks)


@asynccontextmanager
async def calling(url, headers=None, sid="MZ0", pause_at_ms=None):
    async with connect(url, additional_headers=headers, proxy=None, compression=None) as socket:
        call = MockCall(socket, sid)
        call.pause_at_ms = pause_at_ms
        await socket.send(
            json.dumps({"event": "connected", "protocol": "Call", "version": "1.0.0"})
        )
        sound = {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}
        ids = {"accountSid": "AC0", "callSid": "CA0", "streamSid": sid}
        await call.send("start", **ids, tracks=["inbound"], mediaFormat=sound, customParameters={})
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(call.run_clock()), group.create_task(call.read())]
            yield call
            for task in tasks:
                task.cancel()


async def until(condition, limit_s=60):
    async with asyncio.timeout(limit_s):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(_TICK_S)
