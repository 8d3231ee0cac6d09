import json
import secrets

import httpx
import pytest

from tests.support.programs import prometheus
from tests.support.server import HUM, answer, running, wait_until
from tests.support.synthetic import WINDOWS


def test_a_request_is_one_log_line_without_its_text(service):
    service.speak("Private matter. Indeed.", {"X-Request-ID": 'a"b'})
    (line,) = service.lines_for('a"b')
    expected = {"status": 200, "outcome": "complete", "route": "/v1/audio/speech"}
    expected |= {"text_chars": 23, "voice": "hum", "shard": "hum", "key": "api_keys.0"}
    assert expected.items() <= line.items()
    assert 0 < line["first_sound_s"] < line["total_s"]
    assert line["chunks"] >= 2 * WINDOWS and line["concurrency"] >= 1
    assert "Private" not in json.dumps(service.log) + service.output


def test_every_way_of_ending_has_its_line(service):
    def ending(name):
        (line,) = service.lines_for(name)
        return line["status"], line["outcome"]

    before = service.metric("truncations_total", cause="error")
    service.speak("Hi.", {"X-Request-ID": "no-key", "Authorization": ""})
    with service.stream("On. " * 999, {"X-Request-ID": "left"}):
        pass
    with pytest.raises(httpx.RemoteProtocolError):
        service.speak("Fine. Then crash.", {"X-Request-ID": "cut"})
    with pytest.raises(httpx.ReadTimeout):
        body, headers = {"input": "hang"}, {"X-Request-ID": "gave-up"}
        service.http.post("/v1/audio/speech", json=body, headers=headers, timeout=0.5)
    assert ending("no-key") == (401, "failed")
    assert ending("left") == (200, "hung_up")
    assert ending("cut") == (200, "truncated")
    assert ending("gave-up") == (499, "hung_up")
    assert service.metric("truncations_total", cause="error") == before + 1


def test_text_is_logged_on_request_and_stays_on_its_line(tmp_path):
    with running(tmp_path, {**HUM, "log_text": True}) as server:
        server.wait_for("/health/ready")
        server.speak(text := 'Eins.\n{"status": 1}\u2028', {"X-Request-ID": "r"})
        assert [line["text"] for line in server.lines_for("r")] == [text]


def test_an_id_that_is_unfit_for_a_header_is_replaced(service):
    returned = service.speak("Hi.", {"X-Request-ID": "a b"}).headers.get_list("x-request-id")
    assert len(returned) == 1 and service.lines_for(returned[0]) and returned != ["a b"]


@pytest.mark.parametrize("transport", ["http", "socket"])
def test_one_trace_runs_from_the_caller_to_the_replica(service, collector, transport):
    trace, caller = secrets.token_hex(16), secrets.token_hex(8)
    headers = {"traceparent": f"00-{trace}-{caller}-01", "X-Request-ID": f"r-{trace}"}
    text = f"Traced by {transport}. Twice."
    if transport == "http":
        service.speak(text, headers, cache=True)
    else:
        with service.socket(headers=headers) as socket:
            socket.send(json.dumps({"text": text, "cache": True}))
            answer(socket)

    spans = collector.spans(trace, 5)
    (root,) = [span for span in spans if span["parent"] == caller]
    inner = [span for span in spans if span["parent"] == root["id"]]
    assert sorted(span["name"] for span in inner) == ["cache", "queue", "replica", "replica"]
    assert {span["onset.request_id"] for span in spans} == {f"r-{trace}"}
    assert {span["service.name"] for span in spans} == {"onset"}
    assert (root["http.response.status_code"], root["onset.cache"]) == (200, "miss")
    assert service.lines_for(f"r-{trace}")[0]["trace_id"] == trace
    assert "Traced" not in str(spans)
    on_ray = "--ray" in service.process.args
    assert len({span["process.pid"] for span in spans}) == 1 + on_ray


def test_prometheus_sees_the_sum_of_every_process(fleet, tmp_path):
    wait_until(lambda: fleet.metric("live_streams") == 0)
    with prometheus(tmp_path, fleet.url) as query:
        assert query("up") == 1
        counts = [
            'sum(onset_first_sound_seconds_count{shard="hum"})',
            'sum(onset_queue_wait_seconds_count{shard="hum"})',
            'sum(onset_rtf_count{shard="hum"})',
            'sum(onset_requests_total{route="/v1/audio/speech",status="200"})',
        ]
        before = list(map(query, counts))
        for _ in range(12):
            fleet.speak("Scraped.")
        wait_until(lambda: [query(count) - 12 for count in counts] == before)
        assert len(set(fleet.steps("Scraped"))) == 2

        assert query('onset_replicas{shard="hum"}') == 2
        assert query("sum(onset_compute_seconds_total) / sum(onset_audio_seconds_total)") > 0
        assert query("histogram_quantile(0.5, sum by (le) (onset_playback_slack_seconds_bucket))")
        for name in ("stalls", "refusals", "failovers", "truncations", "cache_requests"):
            assert query(f"sum(onset_{name}_total)") >= 0
        with fleet.stream("Held. " * 2000):
            wait_until(lambda: query("onset_live_streams") == 1 and query("sum(onset_load)") > 0)


def test_a_stall_is_counted(tmp_path):
    """An engine at half of real time, which is admitted because it has nobody else."""
    with running(tmp_path, HUM, SYNTHETIC_STEP_S="0.2") as server:
        server.wait_for("/health/ready")
        server.speak("Slow.", {"X-Request-ID": "slow"})
        assert server.metric("stalls_total") >= 1
        assert server.lines_for("slow")[0]["stall_s"] == pytest.approx(
            server.metric("stall_seconds_total"), abs=1e-3
        )


def test_callers_cannot_make_new_series(service):
    service.http.get("/made-up-path")
    service.speak("Hi.", voice="made-up-voice")
    assert "made-up" not in service.http.get("/metrics").text
