"""Simulates the callers of a voice agent with locust. docs/reliability.md says how to run it."""

import random
import time
from typing import Any

import gevent
import requests
from locust import User, between, events, tag, task
from locust.env import Environment
from locust.runners import WorkerRunner

from loadtest.client import Outcome, Response, api_root, is_local, outcome_of
from loadtest.measure import measure
from loadtest.player import Arrival
from loadtest.texts import default_voice, read_corpus

FIRST_SOUND, STALL, TRUNCATION, REFUSAL = "first sound", "stall", "truncation", "refusal"
"""These are reported as request types, so that locust adds them up over its workers."""
_REQUEST = "POST"
_PROMPTS = 5
_TIMEOUT_S = (10, 120)


def _add_options(parser: Any) -> None:
    add = parser.add_argument
    add("--api-key", default="", env_var="LOCUST_API_KEY", is_secret=True)
    add("--corpora", default="en,en,en,zh", help="Each en, zh or a file. Repeat one to weight it.")
    add("--max-first-sound-ms", type=float, default=800, help="At the 95th percentile.")
    add("--max-stalls", type=int, default=0)
    add("--max-refused", type=float, default=0, help="As a share of the requests.")


def _set_clock(**_: Any) -> None:
    """Updates gevent's clock, which stops during imports and would shorten `--run-time`."""
    gevent.get_hub().loop.update_now()


class Caller(User):
    """Requests speech, waits for it to play, and then pauses as if it were speaking itself."""

    wait_time = between(2, 8)

    def on_start(self) -> None:
        options: Any = self.environment.parsed_options
        self._corpora = [read_corpus(name.strip()) for name in options.corpora.split(",")]
        root = api_root(self.host or "")
        self._url = f"{root}audio/speech"
        self._session = requests.Session()
        self._session.trust_env = not is_local(root)
        if options.api_key:
            self._session.headers["Authorization"] = f"Bearer {options.api_key}"

    @tag("sentence")
    @task(10)
    def sentence(self) -> None:
        self._listen("sentence", self._text(1))

    @tag("paragraph")
    @task(2)
    def paragraph(self) -> None:
        self._listen("paragraph", self._text(random.randint(2, 5)))

    @tag("prompt")
    @task(5)
    def prompt(self) -> None:
        self._listen("prompt", random.choice(random.choice(self._corpora)[:_PROMPTS]), cache=True)

    @tag("hang-up")
    @task(3)
    def hang_up(self) -> None:
        self._listen("hang-up", self._text(4), hang_up_s=random.uniform(0, 2))

    def _text(self, lines: int) -> str:
        return " ".join(random.choices(random.choice(self._corpora), k=lines))

    def _listen(
        self, name: str, text: str, *, cache: bool = False, hang_up_s: float | None = None
    ) -> None:
        response = self._speak(text, cache, hang_up_s)
        self._report(name, response, hung_up=hang_up_s is not None)
        if hang_up_s is None and response.arrivals:
            time.sleep(max(response.unplayed_s, 0))

    def _speak(self, text: str, cache: bool, hang_up_s: float | None) -> Response:
        body: dict[str, Any] = {"model": "tts-1", "input": text, "voice": default_voice([text])}
        body |= {"response_format": "pcm", "cache": cache}
        outcome: Outcome
        status, detail, pcm, arrivals = None, "", bytearray(), []
        sent_s = time.perf_counter()
        try:
            with self._session.post(
                self._url, json=body, stream=True, timeout=_TIMEOUT_S
            ) as response:
                status = response.status_code
                if (outcome := outcome_of(status)) != "complete":
                    detail = f"HTTP {status}"
                for chunk in response.iter_content(None) if status == 200 else ():
                    pcm += chunk
                    arrivals.append(Arrival(time.perf_counter() - sent_s, len(pcm)))
                    if hang_up_s is not None and arrivals[-1].at_s > hang_up_s:
                        break
        except requests.RequestException as error:
            outcome, detail = "aborted" if status == 200 else "error", type(error).__name__
        total_s = time.perf_counter() - sent_s
        return Response(text, outcome, status, detail, bytes(pcm), tuple(arrivals), total_s)

    def _report(self, name: str, response: Response, *, hung_up: bool) -> None:
        def row(kind: str, name: str, seconds: float, error: str | None = None) -> None:
            size = len(response.pcm) if kind == _REQUEST else 0
            self.environment.events.request.fire(
                request_type=kind,
                name=name,
                response_time=seconds * 1000,
                response_length=size,
                exception=error,
            )

        measured = measure(response)
        error = measured.detail if measured.outcome == "error" else None
        row(_REQUEST, name, response.total_s, error)
        if measured.outcome == "refused":
            row(REFUSAL, measured.detail, response.total_s)
        if measured.first_sound_s is not None:
            row(FIRST_SOUND, "prompt" if name == "prompt" else "synthesis", measured.first_sound_s)
        if measured.stalled_s:
            row(STALL, name, measured.stalled_s)
        if measured.truncation and (measured.outcome == "aborted" or not hung_up):
            row(TRUNCATION, name, response.total_s, measured.truncation)


def _check_thresholds(environment: Environment, **_: Any) -> None:
    if isinstance(environment.runner, WorkerRunner):
        return
    options: Any = environment.parsed_options
    rows = environment.stats.entries

    def count(kind: str) -> int:
        return sum(row.num_requests for (_, method), row in rows.items() if method == kind)

    requests_made = count(_REQUEST)
    errors = sum(row.num_failures for (_, method), row in rows.items() if method == _REQUEST)
    errors += len(environment.runner.exceptions) if environment.runner else 0
    # Cached prompts are left out, since they would hide a slow model.
    sound = rows.get(("synthesis", FIRST_SOUND))
    sound_ms = sound.get_response_time_percentile(0.95) if sound else float("inf")
    figures = (
        ("First sound at p95, ms", sound_ms, options.max_first_sound_ms),
        ("Streams that stalled", count(STALL), options.max_stalls),
        ("Truncated", count(TRUNCATION), 0),
        ("Errors", errors, 0),
        ("Share refused", count(REFUSAL) / max(requests_made, 1), options.max_refused),
    )
    print(f"Requests: {requests_made}")
    for title, value, limit in figures:
        print(f"{title}: {value:.4g} ({'within' if value <= limit else 'OVER'} {limit:g})")
    environment.process_exit_code = int(any(value > limit for _, value, limit in figures))


events.init_command_line_parser.add_listener(_add_options)
events.init.add_listener(_set_clock)
events.quitting.add_listener(_check_thresholds)
