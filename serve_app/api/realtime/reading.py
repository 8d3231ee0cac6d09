"""One response on the Realtime socket, from `response.created` to `response.done`."""

import asyncio
import base64
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any

from engines.contract import Delivery
from serve_app.api.context import synthesiser_for
from serve_app.api.realtime.messages import Output, event, new_id
from serve_app.api.session import Conversation, Turn
from serve_app.audio.formats import AudioFormat
from serve_app.speech.errors import NothingToSayError
from serve_app.speech.events import AudioChunk, Finished

_HEAD_START_S = 5
"""Responses are most often the sentences of one answer. If all began at once, each would be
admitted as a listener of its own, and the last would slow the first."""


class Reading:
    def __init__(
        self,
        talk: Conversation,
        text: str,
        output: Output,
        metadata: dict[str, str] | None,
        delivery: Delivery | None = None,
    ) -> None:
        self.id = new_id("resp")
        self.turn = Turn(self._run, self._say_cancelled, survives_drain=True)
        self._talk = talk
        self._request = replace(output.request(text), delivery=delivery or Delivery())
        self._about: dict[str, Any] = {
            "id": self.id,
            "object": "realtime.response",
            "metadata": metadata,
        }
        self._about["audio"] = {"output": output.model_dump(include={"voice", "format"})}
        self._item_id = new_id("item")
        self._place = {"response_id": self.id, "output_index": 0}
        self._post_response("response.created", "in_progress", output=[])

    async def _run(self) -> None:
        text, part = self._request.text, {"item_id": self._item_id, "content_index": 0}
        self._post("response.output_item.added", item=self._item("in_progress", []))
        self._post("response.content_part.added", **part, part={"type": "audio", "transcript": ""})
        self._post("response.output_audio_transcript.delta", **part, delta=text)
        finished = Finished(0)
        with self._talk.account("input") as (record, ending):
            # A client that cuts an answer into sentences may send a blank one.
            with suppress(NothingToSayError):
                request = self._request
                left_bytes = _HEAD_START_S * request.sample_rate
                left_bytes *= 2 if request.format is AudioFormat.PCM else 1
                events = synthesiser_for(self._talk.socket, record).speak(request)
                async with aclosing(events):
                    async for speech in events:
                        if isinstance(speech, Finished):
                            finished = speech
                        if not isinstance(speech, AudioChunk):
                            continue
                        ending.status, delta = 200, base64.b64encode(speech.data).decode()
                        await self._post("response.output_audio.delta", **part, delta=delta).wait()
                        if (left_bytes := left_bytes - len(speech.data)) <= 0:
                            self.turn.made_way.set()
            ending.complete = True
        if ending.failure:
            self._end("failed", error=ending.failure.body()["error"])
            return
        item = self._item("completed", [{"type": "output_audio", "transcript": text}])
        self._post("response.output_audio.done", **part)
        self._post("response.output_audio_transcript.done", **part, transcript=text)
        self._post("response.content_part.done", **part, part={"type": "audio", "transcript": text})
        self._post("response.output_item.done", item=item)
        usage = {"input_tokens": len(text), "output_tokens": 0, "total_tokens": len(text)}
        self._post_response(
            "response.done", "completed", output=[item], usage=usage, **finished.report
        )

    def _say_cancelled(self) -> None:
        self._end("cancelled", reason="client_cancelled")

    def _end(self, status: str, **why: Any) -> None:
        details = {"type": status, **why}
        self._post_response("response.done", status, output=[], status_details=details)

    def _item(self, status: str, content: list[dict[str, str]]) -> dict[str, Any]:
        kind = {"object": "realtime.item", "type": "message", "role": "assistant"}
        return {"id": self._item_id, **kind, "status": status, "content": content}

    def _post(self, kind: str, **fields: Any) -> asyncio.Event:
        return self._talk.post(event(kind, **self._place, **fields))

    def _post_response(self, kind: str, status: str, **fields: Any) -> None:
        self._talk.post(event(kind, response={**self._about, "status": status, **fields}))
