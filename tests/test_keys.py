import pytest

from serve_app.api.access import Access
from serve_app.settings import Settings, SettingsError, load_settings
from serve_app.settings.keys import read_keys
from serve_app.telemetry import key_usage


def settings_with(folder, files, **others):
    for name, content in files.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Settings(keys_dir=folder, **others)


@pytest.mark.parametrize("written", ["a,b", "a\nb\n", "\ufeffa\r\n\r\nb\r\n", " a , b,\n", "a\rb"])
def test_a_list_of_keys_as_people_write_it(tmp_path, written):
    listed, _ = read_keys(settings_with(tmp_path, {"api_keys": written}, api_keys="own"))
    assert [key.get_secret_value() for key in listed] == ["own", "a", "b"]


def test_a_named_key_takes_its_limits_from_the_settings_and_other_files_are_ignored(tmp_path):
    files = {"key_own": "1\n", "key_usual": "2", "key_own~": "3", "key_x.bak": "4", "token": "5"}
    files["key_revoked"] = "6"
    limits = {
        "named_keys": {"own": {"streams": 7}, "usual": {}, "later": {}},
        "key_limits": {"streams": 2},
    }
    settings = settings_with(tmp_path, files, **limits)
    keys = Access(settings).read(settings)
    assert {key.name: key.limits.streams for key in keys} == {"own": 7, "usual": 2}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "has no key"),
        ({"api_keys": " ,\n", "key_b": "", "other": "hunter2"}, "has no key"),
        ({"api_keys": "hunter2\n# the old one"}, "line 2"),
        ({"api_keys": '"hunter2"'}, "quotes"),
        ({"api_keys": "hunter2".encode("utf-16")}, "UTF-8"),
        ({"api_keys": "hunter2\n${MY_KEY}"}, "line 2 names a variable"),
        ({"key_b": "hunter2\nhunter3"}, "only one key"),
        ({"key_a": "hunter2"}, "Remove one"),
    ],
)
def test_a_mistake_in_the_folder_is_named_without_the_key(tmp_path, files, message):
    with pytest.raises(SettingsError, match=message) as error:
        read_keys(settings_with(tmp_path, files, named_keys={"a": {"key": "own"}}))
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    "content",
    [
        "api_keys: [*hunter2]",
        "api_keys: [!hunter2 ]",
        "api_keys: [!hunter2!x ]",
        'api_keys: ["hunter2',
        "api_keys: {hunter2}",
        "named_keys: {a: {key:hunter2}}",
        "named_keys: {a: {key: x,hunter2}}",
        "named_keys: {key:hunter2}",
        "shards: {a: {api_key:hunter2}}",
    ],
)
def test_a_mistake_in_the_settings_does_not_quote_a_key(tmp_path, content):
    (config := tmp_path / "onset.yaml").write_text(content)
    with pytest.raises(SettingsError) as error:
        load_settings(config)
    assert "hunter2" not in str(error.value)


def test_the_labels_are_limited_and_go_first_to_named_keys(monkeypatch):
    monkeypatch.setattr(key_usage, "MAX_LABELS", 2)
    settings = Settings(api_keys="a,b,c", named_keys={"desk": {"key": "d"}})
    others, also, fingerprint, name = sorted(k.usage.label for k in Access(settings).read(settings))
    assert (others, also, name) == ("(others)", "(others)", "desk")
    assert fingerprint.startswith("api_keys.")


def test_a_folder_whose_only_key_has_no_entry_does_not_open_the_server(tmp_path):
    with pytest.raises(SettingsError, match="has an entry"):
        read_keys(settings_with(tmp_path, {"key_revoked": "1"}))
