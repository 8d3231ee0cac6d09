import socket
import subprocess

from tests.support import synthetic
from tests.support.server import HUM, ONSET, running


def test_a_server_is_live_at_once_and_ready_only_after_a_synthesis(tmp_path):
    gate = tmp_path / "gate"
    with running(tmp_path, HUM, SYNTHETIC_GATE=str(gate)) as server:
        server.wait_for("/health/live")
        for response in (server.http.get("/health/ready"), server.speak("Hallo")):
            assert (response.status_code, response.headers["retry-after"]) == (503, "2")
        gate.touch()
        server.wait_for("/health/ready")
        assert len(server.steps("bereit")) >= synthetic.WINDOWS


def test_a_server_stops_on_sigterm_while_it_is_loading(tmp_path):
    with running(tmp_path, HUM, SYNTHETIC_GATE=str(tmp_path / "never")) as server:
        server.wait_for("/health/live")
        server.process.terminate()
        server.process.wait(20)
        assert "Traceback" not in server.output


def test_an_engine_that_cannot_load_ends_the_server_with_its_reason(tmp_path):
    shards = {"hum": {"engine": "tests.support.synthetic:Broken", "languages": "de"}}
    with running(tmp_path, {"shards": shards}) as server:
        assert server.process.wait(60) == 1
        assert server.output.strip() == "Error: The hum is missing."


def test_a_silent_warm_up_is_a_failure(tmp_path):
    with running(tmp_path, HUM, SYNTHETIC_SILENT="1") as server:
        assert server.process.wait(60) == 1
        assert "was silent" in server.output


def test_a_shard_that_gives_nothing_times_out(tmp_path):
    with running(tmp_path, {**HUM, "limits": {"wait_s": 0.3}}) as server:
        server.wait_for("/health/ready")
        assert server.speak("hang").status_code == 504
        server.wait_until_idle("hang")


def test_a_port_in_use_is_reported():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [*ONSET, "serve", "--port", str(taken.getsockname()[1])]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and result.stderr.startswith("Error: Cannot listen")
