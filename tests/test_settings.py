import os
from pathlib import Path

import pytest

from serve_app.settings import SettingsError, load_settings
from serve_app.settings.sources import load_again
from serve_app.shards.plan import plan_shards

FILE = """\
host: 10.0.0.1
port: 1
log_level: DEBUG
limits: {text_chars: 5, wait_s: 6}
shards:
  en: {engine: kokoro, languages: [English], replicas: {min: 1, max: 8}, gpus: 0.5}
  zh: {languages: zh-CN, replicas: 3}
"""


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("ONSET_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def config(tmp_path):
    def write(content):
        path = tmp_path / "onset.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def test_flags_beat_variables_which_beat_the_file(config, monkeypatch):
    monkeypatch.setenv("ONSET_HOST", "10.0.0.2")
    monkeypatch.setenv("ONSET_PORT", "2")
    monkeypatch.setenv("ONSET_LIMITS__WAIT_S", "7")
    settings = load_settings(config(FILE), port=3, host=None)
    assert (settings.port, settings.host, settings.log_level) == (3, "10.0.0.2", "debug")
    assert (settings.limits.wait_s, settings.limits.text_chars) == (7, 5)


def test_languages_and_replicas_narrow_and_size_the_configured_shards(config):
    en, zh = plan_shards(load_settings(config(FILE)))
    assert (en.replicas.max, en.gpus, zh.replicas.min, zh.replicas.max) == (8, 0.5, 3, 3)
    (only,) = plan_shards(load_settings(config(FILE), languages="ZH", replicas=2))
    assert (only.name, only.replicas.min, only.replicas.max) == ("zh", 2, 2)


def test_keys_are_a_list_and_are_never_printed(monkeypatch):
    monkeypatch.setenv("ONSET_API_KEYS", "first-secret, 12345,")
    settings = load_settings()
    assert [key.get_secret_value() for key in settings.api_keys] == ["first-secret", "12345"]
    assert "first-secret" not in repr(settings)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_gives_the_same_settings(config, encoding):
    clean = load_settings(config(FILE))
    assert load_settings(config(f"\n{FILE}\n\n".replace("\n", "\r\n").encode(encoding))) == clean


def test_a_bad_redis_url_is_not_quoted_with_its_password(monkeypatch):
    monkeypatch.setenv("ONSET_REDIS_URL", "http://:hunter2@redis")
    with pytest.raises(SettingsError) as error:
        load_settings()
    assert "hunter2" not in str(error.value)


def test_origins_are_written_as_browsers_send_them():
    settings = load_settings(origins="HTTPS://App.Example:443/, http://localhost:3000")
    assert settings.origins == ("https://app.example", "http://localhost:3000")


def test_an_empty_file_is_the_defaults(config):
    assert load_settings(config("# nothing yet\n")) == load_settings()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("prot: 1", "prot is not a setting. Did you mean port?"),
        ("shards: {en: {languages: en, replica: 2}}", "shards.en.replica is not a setting"),
        ("shards: {en: {languages: en, replicas: {min: 3, max: 2}}}", "min is above max"),
        ("shards: {en: {}}", "shards.en.languages"),
        ("languages: [Klingon]", "'Klingon' is not a language"),
        ("port: 70000", "port: "),
        ("admission: {utilisation: 1.5}", "admission.utilisation"),
        ("cache: {tll_s: 5}", "Did you mean .*ttl_s"),
        ("origins: [app.example.com]", "an origin such as"),
        ("redis_url: localhost:6379", "must begin with redis://"),
        ("named_keys: {a: {streams: 2}}", "named_keys.a.key"),
        ("port: 1\nport: 2", "'port' twice"),
        ("limits: {text_chars: 100,000}", "write a number with no commas"),
        ("limits.wait_s: 1,500", "limits.wait_s: "),
        ("limits.body_bytes: 1,5 MB", "limits.body_bytes: "),
        ("limits.body_bytes: 1.2.3 MB", "limits.body_bytes: "),
        ("limits.text_char: 5", "Did you mean text_chars"),
        ("limits.text_chars: 5\nlimits: {text_chars: 6}", "given twice"),
        ("port: 1\n---\nport: 2", "several YAML documents"),
        ("limits:\n\twait_s: 1", "spaces, not tabs"),
        ("- port", "key: value"),
        ("port: [", "not valid YAML"),
        ("port: " + "[" * 50_000, "not valid YAML"),
        ("host: !!python/name:os.system", "not valid YAML"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_in_the_file_is_named(config, content, message):
    with pytest.raises(SettingsError, match=message):
        load_settings(config(content))


def test_settings_may_be_written_as_the_docs_write_them(config):
    written = """\
limits.text_chars: 200,000
limits:
  body_bytes: 3 MiB
cache.memory_bytes: 1.5GB
cache.ttl_s: 172,800
named_keys.desk.key: a
aliases: {v1.0: af_sky}
---
"""
    settings = load_settings(config(written))
    assert (settings.limits.text_chars, settings.limits.body_bytes) == (200_000, 3 << 20)
    assert (settings.cache.memory_bytes, settings.cache.ttl_s) == (1_500_000_000, 172_800)
    assert list(settings.named_keys) == ["desk"] and settings.aliases == {"v1.0": ("af_sky",)}


@pytest.mark.parametrize("secret", ["123456", "0123", "1_0", "12.50", "0x1F", "no", "pa$$W0RD"])
def test_a_secret_stays_as_it_is_written(config, secret):
    written = f"""\
api_keys: [{secret}]
redis_password: {secret}
named_keys: {{7: {{key: {secret}}}}}
shards.a: {{languages: en, api_key: {secret}}}
"""
    read = load_settings(config(written))
    found = (
        *read.api_keys,
        read.redis_password,
        read.named_keys["7"].key,
        read.shards["a"].api_key,
    )
    assert [one.get_secret_value() for one in found] == [secret] * 4


def test_a_nested_variable_may_hold_a_key_of_digits(monkeypatch):
    monkeypatch.setenv("ONSET_NAMED_KEYS__DESK__KEY", "123456")
    assert load_settings().named_keys["desk"].key.get_secret_value() == "123456"


@pytest.mark.parametrize(
    ("content", "variable"),
    [
        ("api_keys: [${MY_KEY}]", "ONSET_API_KEYS"),
        ("api_keys: ['${MY_KEY}']", "ONSET_API_KEYS"),
        ("api_keys:\n- hunter2\n- ${MY_KEY:-hunter2}", "ONSET_API_KEYS"),
        ("api_keys: [$MY_KEY]", "ONSET_API_KEYS"),
        ("api_keys: '{{ my_key }}'", "ONSET_API_KEYS"),
        ("named_keys.desk.key: $(MY_KEY)", "ONSET_NAMED_KEYS__DESK__KEY"),
        ("redis_password: '%PASSWORD%'", "ONSET_REDIS_PASSWORD"),
        ("redis_url: redis://hunter2:${PASSWORD}@redis", "ONSET_REDIS_URL"),
        ("shards.a: {languages: en, api_key: '${KEY}'}", "ONSET_SHARDS__A__API_KEY"),
    ],
)
def test_a_variable_that_nothing_expanded_is_never_a_secret(config, content, variable):
    with pytest.raises(SettingsError, match=f"does not expand.* {variable}.$") as error:
        load_settings(config(content))
    assert "hunter2" not in str(error.value)


def test_a_variable_may_hold_a_real_secret_that_looks_like_a_placeholder(monkeypatch):
    monkeypatch.setenv("ONSET_API_KEYS", "$ECRET,{{x9")
    monkeypatch.setenv("ONSET_REDIS_PASSWORD", "a${b}c")
    assert [key.get_secret_value() for key in load_settings().api_keys] == ["$ECRET", "{{x9"]
    monkeypatch.setenv("ONSET_API_KEYS", "$(MY_KEY)")
    with pytest.raises(SettingsError, match="does not expand"):
        load_settings()


def test_a_misspelt_variable_cannot_leave_the_server_open(monkeypatch):
    monkeypatch.setenv("ONSET_API_KEY", "secret")
    with pytest.raises(SettingsError, match="Did you mean ONSET_API_KEYS"):
        load_settings()


def test_the_variables_that_kubernetes_adds_for_a_service_are_ignored(monkeypatch):
    monkeypatch.setenv("ONSET_SERVICE_HOST", "10.0.0.1")
    monkeypatch.setenv("ONSET_PORT", "tcp://10.0.0.1:80")
    monkeypatch.setenv("ONSET_PORT_80_TCP_ADDR", "10.0.0.1")
    monkeypatch.setenv("ONSET_REDIS_PORT", "tcp://10.0.0.2:6379")
    assert load_settings().port == 8000


def test_settings_from_a_pipe_are_kept_and_not_read_again():
    reading, writing = os.pipe()
    os.write(writing, b"port: 5")
    os.close(writing)
    assert load_again(load_settings(Path(f"/dev/fd/{reading}"))).port == 5
    os.close(reading)
