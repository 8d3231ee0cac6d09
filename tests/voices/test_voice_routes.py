"""Adding and deleting voices over HTTP, on ingresses whose model is never loaded."""

from contextlib import ExitStack

import pytest
import yaml
from fastapi.testclient import TestClient

from engines.kokoro.torch_file import torch_file
from serve_app.servers.ingress import create_ingress
from serve_app.settings import load_settings
from serve_app.shards.embedded import EmbeddedShards
from serve_app.speech.catalogue import Catalogue
from tests.support.programs import Redis
from tests.support.server import wait_until
from tests.support.voices import npy, table

VOICES = "/v1/audio/voices"
FILE = torch_file(table())
KEYS = {"admin": {"key": "admin-key", "manage_voices": True}, "app": {"key": "app-key"}}


@pytest.fixture
def ingress(tmp_path, monkeypatch):
    """Starts one more ingress. None polls unless a test says so, and only requests update it."""
    monkeypatch.setattr("serve_app.api.reload.CHECK_S", 600)
    monkeypatch.setattr("serve_app.api.voice_keeper.FRESH_S", 0.02)
    monkeypatch.setattr("serve_app.redis_link.TIMEOUT_S", 5)
    monkeypatch.setattr(Catalogue, "warm_up", lambda _: None)
    (tmp_path / "voices").mkdir()

    def start(**fields):
        usual = {"languages": "en", "named_keys": KEYS, "voices_dir": str(tmp_path / "voices")}
        given = {name: value for name, value in (usual | fields).items() if value is not None}
        (config := tmp_path / "onset.yaml").write_text(yaml.safe_dump(given))
        catalogue = Catalogue.of(settings := load_settings(config))
        app = create_ingress(settings, catalogue, EmbeddedShards(catalogue.plans).shards, [])
        return stack.enter_context(TestClient(app, headers={"Authorization": "Bearer admin-key"}))

    with ExitStack() as stack:
        yield start


def own(client):
    return {v["id"]: v for v in client.get(VOICES).json()["voices"] if v.get("is_own")}


def exported(client, voice):
    return client.post(f"{VOICES}/combine", json=voice).raise_for_status().content


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def check_changes_reach(one, other):
    added = one.put(f"{VOICES}/Ma Voix?language=en-GB&gender=Female", content=FILE)
    assert added.json() == own(other)["Ma Voix"]
    assert added.json() == {
        **{"id": "Ma Voix", "name": "Ma Voix", "language": "en-GB", "gender": "female"},
        **{"languages": ["en-GB"], "engine": "kokoro", "is_own": True},
        "supports": ["blends", "phonemes", "timings"],
    }
    assert exported(other, "ma voix") == FILE
    other.put(f"{VOICES}/ma voix", content=npy(table(1))).raise_for_status()
    assert exported(one, "ma voix") == torch_file(table(1)) and list(own(one)) == ["ma voix"]

    one.put(f"{VOICES}/duo", json={"blend": "ma voix(2)+af_sky"}).raise_for_status()
    assert own(other)["duo"]["blend"] == "ma voix(2)+af_sky"
    assert "is used by duo" in other.delete(f"{VOICES}/ma voix").json()["detail"]
    assert other.delete(f"{VOICES}/DUO").json() == {"id": "duo", "deleted": True}
    assert list(own(one)) == ["ma voix"]


def test_a_change_has_reached_every_ingress_of_a_folder_when_it_is_confirmed(ingress, tmp_path):
    check_changes_reach(one := ingress(), ingress())
    assert [path.name for path in tmp_path.glob("voices/[!.]*")] == ["ma voix.npy"]
    later = ingress()
    assert list(own(later)) == ["ma voix"]
    later.delete(f"{VOICES}/mavoix").raise_for_status()
    assert not own(one) and not list(tmp_path.glob("voices/[!.]*"))


def test_with_no_folder_a_durable_redis_keeps_them(ingress, tmp_path):
    with Redis(tmp_path, "appendonly yes", "appendfsync always") as redis:
        fields = {"voices_dir": None, "redis_url": redis.url}
        check_changes_reach(one := ingress(**fields), ingress(**fields))
        with redis.down():
            assert refusal(one.put(f"{VOICES}/new", content=FILE)) == (503, "unavailable")
            assert exported(one, "ma voix") == torch_file(table(1))
        later = ingress(**fields)
        assert exported(later, "ma voix") == torch_file(table(1))

        for name, value in (("maxmemory-policy", "allkeys-lru"), ("appendonly", "no")):
            redis.client.config_set(name, value)
            refused = later.put(f"{VOICES}/new", content=FILE)
            assert refusal(refused) == (409, "voice_conflict")
            assert ("appendonly is off" if value == "no" else value) in refused.json()["detail"]
        later.delete(f"{VOICES}/ma voix").raise_for_status()
        assert not own(later) and not redis.client.keys("onset:voices*")


def test_only_a_key_that_is_allowed_to_may_change_them(ingress, tmp_path):
    (tmp_path / "voices/kept.pt").write_bytes(FILE)
    client = ingress(origins="https://app.example")
    for method in ("PUT", "DELETE"):
        for key, status in (("app-key", 403), ("wrong", 401)):
            headers = {"Authorization": f"Bearer {key}"}
            assert client.request(method, f"{VOICES}/kept", headers=headers).status_code == status
        asking = {"Origin": "https://app.example", "Access-Control-Request-Method": method}
        assert client.options(f"{VOICES}/kept", headers=asking).status_code == 200
    keyless = ingress(named_keys=None)
    assert refusal(keyless.put(f"{VOICES}/new", content=FILE)) == (403, "voices_not_allowed")
    assert refusal(keyless.delete(f"{VOICES}/kept")) == (403, "voices_not_allowed")
    assert list(own(client)) == ["kept"]


def test_bad_requests_are_refused_with_the_reason_and_change_nothing(ingress, tmp_path):
    for name in ("a.pt", "b.pt"):
        (tmp_path / "voices" / name).write_bytes(FILE)
    client = ingress(aliases={"host": "a+af_sky"}, limits={"voices": 2, "voice_bytes": 600_000})
    file, blend = {"content": FILE}, {"json": {"blend": "af_sky+af_bella"}}
    cases = [
        ("c", file, 409, "limit of 2 voices"),
        ("b", {"content": bytes(600_001)}, 413, "600,000 bytes"),
        ("b", {"content": iter([FILE, FILE])}, 413, "600,000 bytes"),
        ("b", {"content": FILE[:5000]}, 422, "cut short"),
        ("b", {"content": b""}, 422, "has 0 bytes"),
        ("b", {"files": {"file": FILE}}, 422, "the file itself"),
        ("b?language=zh", file, 422, "This server speaks en."),
        ("b?language=what is it", file, 422, "not a language"),
        ("b?gender=x", file, 422, "'female', 'male'"),
        ("b", {"json": {"blend": "af_sky+nobody"}}, 404, "no voice 'nobody'"),
        ("b", {"json": {"blend": "af_sky+"}}, 422, "Cannot read the blend"),
        ("b", {"json": {"blend": " "}}, 422, "or a blend"),
        ("b", {"json": {"blend": "b+af_sky"}}, 422, "cannot replace one of its voices"),
        ("b", {"json": {"voice": "af_sky"}}, 422, "the fields are"),
        ("a", blend, 409, "is used by host"),
        ("AF_SKY", file, 409, "a voice of the model"),
        ("host", blend, 409, "an alias"),
        ("..%2Fescaped", file, 422, "Try '_escaped'"),
        (".hidden", file, 422, "Try 'hidden'"),
        ("x%00y", file, 422, "Try 'x_y'"),
        ("x+y", file, 422, "Try 'x_y'"),
        ("声" * 67, file, 422, "1 to 200 bytes"),
    ]
    for name, body, status, reason in cases:
        response = client.put(f"{VOICES}/{name}", **body)
        assert (response.status_code, reason in response.json()["detail"]) == (status, True), name
    deleted = [
        client.delete(f"{VOICES}/{name}").status_code for name in ("a", "host", "af_sky", "c")
    ]
    assert deleted == [409, 409, 409, 404]
    files = {path.name: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert files.pop("onset.yaml") and files == {"a.pt": FILE, "b.pt": FILE}

    client.put(f"{VOICES}/b", json={"blend": "host+alloy(2)"}).raise_for_status()
    assert own(client)["b"]["blend"] == "a(0.166667)+af_sky(0.166667)+af_heart(0.666667)"
    assert sorted(path.name for path in tmp_path.glob("voices/[!.]*")) == ["a.pt", "b.json"]


def test_a_server_with_nowhere_to_keep_a_voice_says_so(ingress):
    refused = ingress(voices_dir=None).put(f"{VOICES}/new", content=FILE)
    assert refused.status_code == 409 and "voices_dir is not set" in refused.json()["detail"]


def test_files_and_settings_take_effect_with_no_restart(ingress, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("serve_app.api.reload.CHECK_S", 0.02)
    client, folder = ingress(voices_dir=None), tmp_path / "voices"
    (folder / "notes.txt").touch()
    with (tmp_path / "onset.yaml").open("a") as config:
        config.write(f"voices_dir: {folder}\naliases: {{host: new + af_sky}}\n")
    wait_until(lambda: "no shard has new" in caplog.text)
    (folder / "new.pt").write_bytes(FILE)
    wait_until(lambda: list(own(client)) == ["new", "host"])
    (folder / "new.pt").unlink()
    wait_until(lambda: not own(client))
    assert caplog.text.count("notes.txt is not used") == 1 and "restart" not in caplog.text


def test_a_file_that_has_a_voices_name_but_is_not_that_voice_is_never_deleted(ingress, tmp_path):
    contents = {"Ann Marie.pt": FILE, "annmarie.npy": npy(table(1)), "anna.pt": b"a checkpoint"}
    for name, content in contents.items():
        (tmp_path / "voices" / name).write_bytes(content)
    client = ingress()
    assert refusal(client.delete(f"{VOICES}/Ann Marie")) == (409, "voice_conflict")
    assert "anna.pt" in client.put(f"{VOICES}/anna", content=FILE).json()["detail"]
    assert {path.name: path.read_bytes() for path in tmp_path.glob("voices/[!.]*")} == contents


def test_an_upload_loses_its_extension_and_is_the_callers_own_in_a_vendors_list(ingress):
    client = ingress()
    assert client.put(f"{VOICES}/anna.PT", content=FILE).json()["id"] == "anna"
    assert [voice["id"] for voice in client.get("/voices?is_owner=true").json()["data"]] == ["anna"]
    assert client.put(f"{VOICES}/odd", content=rb'{"\ud800": 1}').status_code == 422
