"""vLLM-Omni's `/v1/audio/speech/batch`: many texts, and a result or an error for each."""

import asyncio
import json
from collections.abc import AsyncGenerator
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import ConfigDict, Field

from serve_app.api.bodies import documented, read_fields, validate
from serve_app.api.context import NEEDS_KEY, caller_for, drain_of, settings_of
from serve_app.api.middleware import logged_request
from serve_app.api.openai_speech import SpeechFields
from serve_app.api.streaming import LiveResponse
from serve_app.audio.formats import AudioFormat
from serve_app.speech.errors import InvalidRequestError, TooLargeError
from serve_app.speech.recording import in_turns, record

_ROUTE = "/v1/audio/speech/batch"

router = APIRouter(tags=["speech"], dependencies=[NEEDS_KEY])


class Batch(SpeechFields):
    """The other fields are defaults, which an item may replace."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"items": [{"input": "One."}, {"input": "Two.", "speed": 1.2}]}]
        }
    )

    items: list[Any] = Field(min_length=1, description="Objects with `input`.")
    response_format: AudioFormat = AudioFormat.WAV


class _Item(SpeechFields):
    input: str


@router.post(_ROUTE, response_class=Response, openapi_extra=documented(Batch))
async def batch(request: Request) -> Response:
    """Runs in spare time. Each result is sent as it is ready, within one JSON document."""
    body = validate(Batch, await read_fields(request))
    if len(body.items) > (limit := settings_of(request).limits.batch_items):
        message = f"There are {len(body.items):,} items, and the limit is {limit:,}."
        raise TooLargeError(message, "items")
    return LiveResponse(_document(request, body), "application/json")


async def _document(request: Request, body: Batch) -> AsyncGenerator[bytes]:
    yield f'{{"id": {json.dumps(request.state.request_id)}, "results": ['.encode()
    drain, failed = drain_of(request), 0
    for index in range(len(body.items)):
        # An item that fails at once awaits nothing, and a thousand would stall other streams.
        await asyncio.sleep(0)
        if index:
            yield b", "
        with logged_request(
            request.state.trace, "POST", f"{_ROUTE}#item", drain, "input"
        ) as logged:
            item_record, response = logged
            # In a drain the remaining items fail, so the answer is whole and says what to retry.
            drain.refuse_if_closed()
            item = _item(body, index)
            async with record(
                caller_for(request, item_record), item.request(item.input)
            ) as recording:
                result = {
                    "index": index,
                    "status": "success",
                    "media_type": item.response_format.media_type,
                    "sample_rate": item.response_format.coded_rate(item.rate),
                    "duration_s": round(recording.duration_s, 3),
                    **item_record.log_fields.origin,
                }
                response.status = 200
                async for part in in_turns(recording.in_json(result, "audio_data")):
                    yield part
            response.complete = True
        if failure := response.failure:
            failed += 1
            why = {"error": failure.message, "code": failure.code}
            yield json.dumps({"index": index, "status": "error", **why}).encode()
    counts = {"total": len(body.items), "succeeded": len(body.items) - failed, "failed": failed}
    yield f"], {json.dumps(counts).removeprefix('{')}".encode()


def _item(body: Batch, index: int) -> _Item:
    if not isinstance(given := body.items[index], dict):
        raise InvalidRequestError("An item must be an object with `input`.")
    item = validate(_Item, {name: value for name, value in given.items() if value is not None})
    shared = SpeechFields.model_fields.keys() - item.model_fields_set
    return item.model_copy(update={name: getattr(body, name) for name in shared})
