"""What the catalogue makes of a folder of voices, and of named blends."""

import pickle
import unicodedata

import pytest

from engines.kokoro.torch_file import torch_file
from serve_app.settings import Limits, Settings, SettingsError
from serve_app.speech.cache.entries import key_for
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.errors import InvalidRequestError, UnknownVoiceError
from serve_app.speech.own_voices.folder import VoiceFolder
from serve_app.speech.request import SpeechRequest
from serve_app.speech.voice_export import export_voice
from tests.support.voices import npy, table

RAW = table().tobytes()


@pytest.fixture
def catalogue(tmp_path):
    def of(files=(), **fields):
        for name, content in dict(files).items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Catalogue.of(Settings(**{"languages": "en,zh,es", "voices_dir": tmp_path} | fields))

    return of


def own(catalogue, *fields):
    listed = (voice for voice in catalogue.listing() if voice.get("is_own"))
    return {voice["id"]: tuple(map(voice.get, fields)) for voice in listed}


@pytest.mark.parametrize(
    ("file", "asked", "listed"),
    [
        ("narrator.bin", "Narrator", "narrator"),
        ("My Voice.PT", "my voice", "My Voice"),
        ("My Voice.Npy", "myvoice(2)", "My Voice"),
        ("旁白.pt", "旁白", "旁白"),
        ("कथावाचक.pt", "कथावाचक", "कथावाचक"),
        (unicodedata.normalize("NFD", "Zoë.pt"), "ZOË", "Zoë"),
        ("take.2.final.npy", "take.2.final", "take.2.final"),
        ("voice (1).pt", "voice_1", "voice_1"),
        ("af_bella+af_sky.pt", "af_bella_af_sky", "af_bella_af_sky"),
    ],
)
def test_a_file_may_have_any_name(catalogue, caplog, file, asked, listed):
    found = catalogue({file: torch_file(table())})
    ((voice, share),) = pickle.loads(pickle.dumps(found.choose(asked, None, "Hi").blend))
    assert (voice, share, voice.data) == (listed, 1, RAW)
    assert list(own(found)) == [listed] and found.knows(listed) and not caplog.text


def test_language_and_gender_come_from_a_json_file_or_else_the_name(catalogue):
    files = dict.fromkeys(("plain.bin", "ZM_wei.bin", "anna.bin", "af_sam.bin"), RAW)
    files["Anna.JSON"] = '\ufeff{\r\n"Language": "en_gb", "gender": "Female"}\r\n'
    files["af_sam.json"] = '{"language": "Spanish"}'
    found = catalogue(files)
    assert own(found, "language", "gender") == {
        "af_sam": ("es", "female"),
        "anna": ("en-GB", "female"),
        "plain": ("en-US", "unknown"),
        "ZM_wei": ("zh-CN", "male"),
    }
    assert found.choose("zm_wei", None, "你好").shard.name == "zh"
    defaults = [found.choose(voice, "en-GB", "Hi").name for voice in (None, "female-1")]
    assert defaults == ["bf_emma", "bf_emma"]


@pytest.mark.parametrize(
    ("files", "warning", "offered"),
    [
        ({"a.bin": RAW[:1000]}, "a.bin is not used: it is not a NumPy or PyTorch file", []),
        ({"a.wav": RAW}, "a.wav is not used: it is not a .bin, .npy, .pt or .json file", []),
        ({"A.bin": RAW, "a.npy": npy(table(1))}, "a.npy is not used: A.bin has its name", ["A"]),
        ({"AF_Heart.bin": RAW}, "a voice of the model has that name", []),
        ({"nova.bin": RAW}, "nova.bin is not used: an alias has that name", []),
        ({"host.bin": RAW}, "host.bin is not used: an alias has that name", []),
        ({"male-1.bin": RAW}, "an alias has that name", []),
        ({"if_gina.bin": RAW}, "its language is 'it'. This server speaks en, zh, es.", []),
        ({"a.bin": RAW, "a.json": "{"}, "its JSON is not valid", []),
        ({"a.bin": RAW, "a.json": '{"accent": 1}'}, "the fields are language, gender, blend", []),
        ({"a.json": '{"gender": "male"}'}, "a.json is not used: it needs either", []),
        ({"a.json": '{"blend": "af_sky+nobody"}'}, "no shard has nobody", []),
        ({"a.json": '{"blend": "af_sky+a"}'}, "no shard has a", []),
        ({"a.bin": RAW, "b.bin": RAW, "c.bin": RAW}, "c.bin is not used: it is one", ["a", "b"]),
    ],
)
def test_a_file_that_cannot_be_used_gets_a_warning_that_says_why(
    catalogue, caplog, files, warning, offered
):
    found = catalogue(files, aliases={"host": "af_sky"}, limits={"voices": 2})
    (record,) = caplog.records
    assert warning in record.message and record.levelname == "WARNING"
    assert list(own(found)) == offered
    assert not found.choose("af_heart", None, "Hi").own_voices


def test_a_missing_folder_gets_a_warning(catalogue, tmp_path, caplog):
    catalogue(voices_dir=tmp_path / "absent")
    assert "absent: No such file" in caplog.text


def test_no_file_in_the_models_folder_of_voices_is_ignored(catalogue, tmp_path, caplog):
    (tmp_path / "voices").mkdir()
    files = {"narrator.bin": RAW, "af_other.pt": torch_file(table()), "af_mine.bin": RAW}
    files |= {"af_heart.bin": RAW, "broken.pt": b"PK\3\4"}
    in_folder = {f"voices/{name}": content for name, content in files.items()}
    found = catalogue(in_folder, voices_dir=None, model_dir=tmp_path)
    assert list(own(found)) == ["af_other", "narrator"] and found.knows("af_mine")
    assert [message.rpartition("/")[2][:21] for message in caplog.messages] == [
        "broken.pt is not used"
    ]


def test_a_half_written_file_is_not_reported_at_once_and_the_last_good_one_stays(tmp_path):
    (path := tmp_path / "a.bin").write_bytes(RAW)
    good = (folder := VoiceFolder(tmp_path, Limits())).read()
    path.write_bytes((new := table(1).tobytes())[:4096])
    assert folder.read() == good
    still = folder.read()
    assert still.voices == good.voices and "last good version" in still.problems[0]
    path.write_bytes(new)
    assert [voice.data for voice in folder.read().voices] == [new] and not folder.read().problems


def test_a_replaced_file_changes_the_cache_keys_of_that_voice_only(catalogue):
    voices = ("a", "a+af_sky", "host", "b", "af_sky")

    def keys(files):
        found = catalogue(files, aliases={"host": "af_sky+a"})
        return [key_for(SpeechRequest("Hi", v), found.choose(v, None, "Hi")) for v in voices]

    before, after = keys({"a.bin": RAW, "b.bin": RAW}), keys({"a.bin": table(1).tobytes()})
    assert [v for v, *pair in zip(voices, before, after, strict=True) if len(set(pair)) > 1] == [
        *("a", "a+af_sky", "host")
    ]


def test_it_can_be_exported(catalogue):
    assert export_voice(catalogue({"a.bin": RAW}).choose("a", None, "")) == torch_file(table())


def test_a_named_blend_speaks_as_the_blend_does_and_is_listed(catalogue):
    aliases = {"Narrator": "af_bella(2) + af_sky(1)", "locutor": "em_alex+a", "onyx": "narrator"}
    found = catalogue({"a.bin": RAW, "Duo.json": '{"blend": "bf_emma+a(3)"}'}, aliases=aliases)
    assert own(found, "blend", "language", "gender") == {
        "a": (None, "en-US", "unknown"),
        "narrator": ("af_bella(2)+af_sky(1)", "en-US", "female"),
        "locutor": ("em_alex+a", "es", "male"),
        "Duo": ("bf_emma+a(3)", "en-GB", "female"),
    }
    same = {"narrator": "af_bella(2)+af_sky", "locutor": "em_alex+a", "duo": "bf_emma+a(3)"}
    for name, blend in (same | {"onyx": same["narrator"]}).items():
        assert found.choose(name, None, "Hello") == found.choose(blend, None, "Hello")
    assert found.choose("onyx", None, "你好").name == "zm_yunjian"
    shares = (("bf_emma", 0.125), ("a", 0.375), ("am_puck", 0.5))
    assert found.choose("duo+am_puck", None, "Hi").blend == shares
    with pytest.raises(InvalidRequestError, match="at most 8 voices"):
        found.choose("+".join(["duo"] * 5), None, "Hi")


def test_an_alias_may_have_a_blend_for_each_language(catalogue):
    found = catalogue(aliases={"host": "af_sky+af_bella, zf_xiaoni+zf_xiaoyi"})
    chosen = [found.choose("host", None, text).name for text in ("Hello", "你好")]
    assert chosen == ["af_sky+af_bella", "zf_xiaoni+zf_xiaoyi"]


@pytest.mark.parametrize(
    ("aliases", "message"),
    [
        ({"x": "af_sky+nobody"}, "aliases.x: no shard has nobody"),
        ({"x": "af_sky(0)+af_bella"}, "aliases.x: Cannot read the blend"),
        ({"x": "af_sky+x"}, "aliases.x: x is an alias or a blend"),
        ({"x": "y", "y": "x"}, "aliases.x: y is an alias or a blend"),
        ({"af_sky": "af_sky+af_bella"}, "a voice of the model has that name"),
        ({"x": "if_sara"}, "for the language 'it'. This server speaks en, zh, es"),
    ],
)
def test_a_mistake_in_a_named_blend_is_named(catalogue, aliases, message):
    with pytest.raises(SettingsError, match=message):
        catalogue(aliases=aliases)


def test_an_alias_whose_voice_has_gone_does_not_speak_in_another(catalogue):
    found = catalogue({"a.bin": RAW}, aliases={"x": "a", "y": "a+af_sky"}).changed(own=())
    for alias in "xy":
        with pytest.raises(UnknownVoiceError, match="no voice 'a'"):
            found.choose(alias, None, "Hello")
    assert not own(found)


@pytest.mark.parametrize("is_installed", [True, False])
def test_a_published_voice_of_a_language_that_is_not_served_says_so(
    catalogue, monkeypatch, is_installed
):
    installed = ("en", "hi", "ja") if is_installed else ("en", "hi")
    monkeypatch.setattr("serve_app.speech.catalogue.installed_languages", lambda: installed)
    found = catalogue(languages="en,hi")
    for voice, language in (("jf_alpha", None), ("af_sky+JM_kumo", None), (None, "Japanese")):
        with pytest.raises((UnknownVoiceError, InvalidRequestError)) as raised:
            found.choose(voice, language, "Hi")
        assert "This server speaks en, hi." in (message := str(raised.value))
        assert ("pip install 'onset-tts[ja]'" in message) != is_installed
        assert "hf_alpha" not in message
    with pytest.raises(UnknownVoiceError, match=r"'zh-CN'\. This server speaks en, hi\.$"):
        found.choose("zf_xiaoni", None, "Hi")
