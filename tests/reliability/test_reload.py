"""Editing keys, limits, aliases, the lexicon and prompts under a running server."""

import json
import os
import pickle
import re
import shutil
import uuid
from contextlib import contextmanager, suppress

import httpx
import pytest
import yaml
from fastapi.testclient import TestClient

from serve_app.servers.ingress import create_ingress
from serve_app.settings import SettingsError, load_settings
from serve_app.speech.catalogue import Catalogue
from tests.support.server import HUM, KEY, answer, running, wait_until

SECRET = {"api_keys": "listed-1,listed-2", "key_desk": "desk-key", "redis_password": "no-key"}
FILES = {"lexicon.csv": "word,say\nSQL,sequel\n", "prompts.txt": "Bitte SQL.\n"}


def mount(folder, files):
    """Updates a volume in kubelet's order: the data, the `..data` link, then each file's link."""
    (data := folder / f"..{uuid.uuid4()}").mkdir(parents=True)
    for name, content in files.items():
        (data / name).write_text(content)
    (folder / "..data_tmp").symlink_to(data.name)
    (folder / "..data_tmp").rename(folder / "..data")
    for name in files:
        with suppress(FileExistsError):
            (folder / name).symlink_to(f"..data/{name}")
    for path in set(folder.iterdir()) - {data}:
        if not path.is_symlink():
            shutil.rmtree(path)
        elif not path.exists():
            path.unlink()


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edited")
    mount(folder / "secret", SECRET)
    mount(folder / "config", FILES)
    settings = {
        "shards": HUM["shards"]
        | {"twin": {"engine": "tests.support.synthetic:Twin", "languages": "fr"}},
        "keys_dir": str(folder / "secret"),
        "named_keys": {"desk": {}, "old": {}, "new": {}},
        "lexicon": str(folder / "config/lexicon.csv"),
        "cache": {"prompts": str(folder / "config/prompts.txt"), "formats": "pcm"},
    }
    with running(folder, settings) as server:
        server.wait_for("/health/ready")
        yield server


@contextmanager
def reloading(server, part):
    before = server.metric("reloads_total", part=part)
    yield
    wait_until(lambda: server.metric("reloads_total", part=part) > before)


def configure(server, **changes):
    (server.folder / "new.yaml").write_text(yaml.safe_dump(server.settings | changes))
    (server.folder / "new.yaml").rename(server.folder / "onset.yaml")


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def status(server, key):
    return server.speak("Hallo.", bearer(key)).status_code


def say(socket, text):
    socket.send(json.dumps({"text": text, "format": "pcm"}))
    return answer(socket)[1]


def test_a_removed_key_finishes_its_utterance_and_gets_no_other(edited):
    with reloading(edited, "keys"):
        mount(edited.folder / "secret", SECRET | {"key_old": "old-key"})
    with (
        edited.socket("old-key") as socket,
        edited.stream("Lengthy. " * 60, bearer("old-key"), voice="hum") as under_way,
    ):
        assert say(socket, "Hallo.")["type"] == "end"
        with reloading(edited, "keys"):
            mount(edited.folder / "secret", SECRET | {"key_new": "new-key"})
        statuses = [status(edited, key) for key in ("old-key", "new-key", "no-key", KEY)]
        assert statuses == [401, 200, 401, 200]
        assert say(socket, "Hallo.")["status"] == 401
        chunks, heard_bytes = under_way.iter_bytes(), 0
        steps = len(edited.steps("Lengthy"))
        while len(edited.steps("Lengthy")) < steps + 6:
            heard_bytes += len(next(chunks))
        assert heard_bytes


def test_new_limits_reach_open_sockets_and_count_the_streams_under_way(edited):
    with edited.socket("desk-key") as socket:
        with edited.stream("On. " * 2000, bearer("desk-key")), reloading(edited, "keys"):
            configure(edited, named_keys={"desk": {"streams": 1}, "not-yet-mounted": {}})
            wait_until(lambda: status(edited, "desk-key") == 429)
            assert say(socket, "Hallo.")["status"] == 429
        wait_until(lambda: say(socket, "Hallo.")["type"] == "end")
    assert edited.metric("key_refusals_total", key="desk") >= 2


def test_usage_follows_a_key_when_the_list_is_reordered_and_never_shows_it(edited):
    def label_of(key):
        edited.speak("Hallo.", bearer(key) | {"X-Request-ID": (name := uuid.uuid4().hex)})
        return edited.lines_for(name)[0]["key_label"]

    label = label_of("listed-1")
    with reloading(edited, "keys"):
        mount(edited.folder / "secret", SECRET | {"api_keys": "listed-2\nlisted-1\n"})
    assert label_of("listed-1") == label != label_of("listed-2")
    assert edited.speak("Nein.", bearer("listed-1"), voice="nobody").status_code == 404
    audio_s = len(edited.speak("Hallo.").content) / 48_000
    names = "requests", "characters", "audio_seconds", "refusals"
    used = [edited.metric(f"key_{name}_total", key=label) for name in names]
    assert used == pytest.approx([3, 12, 2 * audio_s, 0], abs=0.01)
    assert not re.search("listed-|desk-key|test-key", edited.http.get("/metrics").text)


def test_a_new_lexicon_or_alias_is_never_answered_from_an_old_entry(edited):
    with reloading(edited, "aliases"):
        configure(edited, aliases={"host": ["hum"]})
    assert edited.speak("SQL.", voice="host", cache=True).headers["x-cache"] == "miss"
    assert edited.speak("SQL.", voice="host", cache=True).headers["x-cache"] == "hit"
    with reloading(edited, "lexicon"):
        files = {"lexicon.csv": "word,say\nSQL,squirrel\n", "prompts.txt": "Bitte SQL.\nNeu.\n"}
        mount(edited.folder / "config", files)
    wait_until(lambda: "Rendered 2 of 2" in edited.output)
    assert edited.steps("Bitte squirrel") and edited.speak("Neu.").headers["x-cache"] == "hit"
    assert edited.speak("SQL.", voice="host", cache=True).headers["x-cache"] == "miss"
    with reloading(edited, "aliases"):
        configure(edited, aliases={"host": ["twin"]})
    again = {"voice": "host", "language": "fr", "cache": True}
    assert edited.speak("SQL.", {"X-Request-ID": "alias"}, **again).headers["x-cache"] == "miss"
    assert edited.lines_for("alias")[0]["voice"] == "twin"


def test_bad_edits_are_logged_once_and_keep_no_key_from_being_removed(edited):
    parts = "settings", "lexicon", "prompts"
    (edited.folder / "onset.yaml").write_text("api_keys: [*hunter2]")
    mount(edited.folder / "config", {"lexicon.csv": "word,say\nSQL\n", "prompts.txt": ""})
    wait_until(lambda: edited.metric("reload_failing") == len(parts))
    with reloading(edited, "keys"):
        mount(edited.folder / "secret", {"api_keys": "listed-1"})
    assert [status(edited, key) for key in ("listed-1", "listed-2")] == [200, 401]
    for part in parts:
        assert edited.output.count(f"Keeping the last good {part}") == 1
    assert "hunter2" not in edited.output
    edited.speak("Noch SQL.")
    assert edited.steps("Noch s")

    mount(edited.folder / "config", FILES)
    mount(edited.folder / "secret", SECRET)
    configure(edited, limits={"pause_s": 5}, port=1, key_limits={"streams": 9})
    wait_until(lambda: edited.metric("reload_failing") == 0)
    assert "These changes need a restart: limits.pause_s\n" in edited.output


@pytest.fixture
def ingress(tmp_path, monkeypatch):
    """Starts an ingress as Serve does: later, in another home, from values bound at the start."""
    monkeypatch.setattr("serve_app.api.reload.CHECK_S", 0.02)
    monkeypatch.setenv("HOME", str(tmp_path))
    config = tmp_path / "onset.yaml"

    def bind(**settings):
        config.write_text(yaml.safe_dump(HUM | settings))
        loaded = load_settings(config)
        bound = pickle.dumps((loaded, Catalogue.of(loaded)))
        monkeypatch.setenv("HOME", str(tmp_path / "ray"))
        return lambda: TestClient(create_ingress(*pickle.loads(bound), {}, []))

    return config, bind


def access_status(client, key):
    """An empty body gets 422 once the key has been accepted, with no need for a shard."""
    return client.post("/v1/audio/speech", json={}, headers=bearer(key)).status_code


def test_an_ingress_that_starts_later_begins_with_the_files_as_they_are_now(ingress, tmp_path):
    config, bind = ingress
    (tmp_path / "words.csv").write_text("word,say\nSQL,sequel")
    start = bind(api_keys=["old"], lexicon="~/words.csv")
    config.write_text(config.read_text().replace("old", "new"))
    (tmp_path / "words.csv").write_text("word,say\nSQL,squirrel")
    with start() as client:
        assert [access_status(client, key) for key in ("old", "new")] == [401, 422]
        assert client.app.state.pipeline.catalogue.lexicon.entries[0].say == "squirrel"
    config.write_text("api_keys: [")
    with pytest.raises(SettingsError, match="not valid YAML"), start():
        pass


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("onset.yaml", "", "is empty"),
        ("onset.yaml", "host: 127.0.0.1\napi_keys:", "No key would be left"),
        ("onset.yaml", None, "Cannot read"),
        ("keys/api_keys", "\n", "has no key"),
        ("keys/api_keys", None, "has no key"),
    ],
)
def test_no_edit_opens_a_server_that_has_keys(ingress, tmp_path, caplog, name, content, message):
    _, bind = ingress
    (tmp_path / "keys").mkdir()
    (tmp_path / "keys/api_keys").write_text("good")
    with bind(keys_dir="~/keys")() as client:
        (tmp_path / name).unlink() if content is None else (tmp_path / name).write_text(content)
        wait_until(lambda: message in caplog.text)
        assert [access_status(client, key) for key in ("", "good")] == [401, 422]


def test_a_socket_that_was_opened_with_no_key_needs_one_once_there_are_keys(ingress):
    config, bind = ingress
    with bind()() as client, client.websocket_connect("/v1/tts/stream") as socket:
        config.write_text(yaml.safe_dump(HUM | {"api_keys": ["first"]}))
        wait_until(lambda: access_status(client, "") == 401)
        socket.send_json({"text": "Hallo."})
        assert socket.receive_json()["status"] == 401
        # The test client would otherwise cancel the session in the middle of its closing.
        socket.close()
        wait_until(lambda: not client.app.state.drain.is_busy)


@pytest.mark.slow
@pytest.mark.longest
def test_every_ingress_on_ray_reloads_and_so_does_one_that_replaces_them(tmp_path):
    def accepts_only(good, bad):
        with suppress(httpx.TransportError):
            return all((status(ray, good), status(ray, bad)) == (200, 401) for _ in range(12))

    (tmp_path / "words.csv").write_text("word,say\nSQL,sequel")
    settings = HUM | {"scaling": {"ingress": 2}, "named_keys": {"desk": {"key": "old"}}}
    settings["lexicon"] = os.path.relpath(tmp_path / "words.csv")
    with running(tmp_path, settings, "--ray") as ray:
        wait_until(lambda: "Ready on" in ray.output, 400)
        (tmp_path / "words.csv").write_text("word,say\nSQL,squirrel")
        configure(ray, named_keys={"desk": {"key": "new"}})
        wait_until(lambda: ray.metric("reloads_total", part="keys") == 2)
        wait_until(lambda: ray.metric("reloads_total", part="lexicon") == 2)
        assert accepts_only("new", "old")
        ingresses = ray.processes("onset:ingress")
        assert len(ingresses) == 2
        for process in ingresses:
            process.kill()

        def answers():
            with suppress(httpx.TransportError):
                found = status(ray, "old")
                assert found != 200
                return found == 401

        wait_until(answers, 200)
        wait_until(lambda: ray.speak("SQL.").status_code == 200, 100)
        assert ray.steps("squirrel") and not ray.steps("sequel")
        assert "need a restart" not in ray.output
