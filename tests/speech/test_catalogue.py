import pytest

from serve_app.settings import Settings, SettingsError
from serve_app.shards.plan import plan_shards
from serve_app.speech.catalogue import OPENAI_VOICES, Catalogue
from serve_app.speech.errors import InvalidRequestError, UnknownVoiceError


def catalogue(**fields):
    settings = Settings(**fields)
    return Catalogue(plan_shards(settings), settings.aliases)


@pytest.mark.parametrize(
    ("voice", "language", "text", "expected", "shard"),
    [
        (None, None, "Hello", "af_heart", "en"),
        ("", "Auto", "你好", "zf_xiaoxiao", "zh"),
        (None, "Chinese", "123", "zf_xiaoxiao", "zh"),
        (None, "en_gb", "Hello", "bf_emma", "en"),
        (None, "en-AU", "Hello", "af_heart", "en"),
        (" BM_George ", "en-US", "Hello", "bm_george", "en"),
        ("zm_yunxi", None, "Hello", "zm_yunxi", "zh"),
        ("Onyx", None, "Hello", "am_onyx", "en"),
        ("onyx", None, "你好", "zm_yunjian", "zh"),
        ("alloy", "en-GB", "Hello", "bf_emma", "en"),
        ("female-2", None, "Hello", "af_bella", "en"),
        ("male-1", "zh", "Hello", "zm_yunxi", "zh"),
    ],
)
def test_the_voice_picks_the_shard_and_otherwise_the_language_does(
    voice, language, text, expected, shard
):
    speaker = catalogue().choose(voice, language, text)
    assert (speaker.blend, speaker.shard.name) == (((expected, 1.0),), shard)


@pytest.mark.parametrize("alias", OPENAI_VOICES)
def test_an_openai_voice_keeps_its_gender_in_every_language(alias):
    chosen = [catalogue().choose(alias, tag, "1").blend[0][0] for tag in ("en", "en-GB", "zh")]
    assert len({voice[1] for voice in chosen}) == 1


def test_blend_weights_are_shares():
    speaker = catalogue().choose("af_bella(3) + zf_xiaoni(.5)+af_sky(0.5)", None, "Hi")
    assert speaker.blend == (("af_bella", 0.75), ("zf_xiaoni", 0.125), ("af_sky", 0.125))
    assert speaker.language == "en-US"


@pytest.mark.parametrize(
    "voice", ["af_sky+", "af_sky(-1)", "af_sky(1e999)", "af_sky(2", "+".join(["af_sky"] * 9)]
)
def test_a_malformed_blend_is_refused(voice):
    with pytest.raises(InvalidRequestError, match="blend"):
        catalogue().choose(voice, None, "Hi")


def test_a_numbered_voice_past_the_last_is_unknown():
    with pytest.raises(UnknownVoiceError, match="in zh"):
        catalogue().choose("male-5", "zh", "你好")


def test_latin_text_prefers_a_language_that_is_written_in_it():
    assert catalogue(languages="zh,en").choose("alloy", None, "Hello").language == "en-US"
    assert catalogue(languages="zh").choose("alloy", None, "Hello").language == "zh-CN"


def test_an_operator_can_remap_an_alias_for_one_language_and_add_another():
    remapped = catalogue(aliases={"Onyx": "bm_lewis", "host": ["af_sky", "zf_xiaoyi"]})
    requests = [("onyx", "Hi"), ("onyx", "你好"), ("host", "Hi"), ("host", "你好")]
    chosen = [remapped.choose(voice, None, text).blend[0][0] for voice, text in requests]
    assert chosen == ["bm_lewis", "zm_yunjian", "af_sky", "zf_xiaoyi"]


def test_shards_can_divide_one_language_by_voice():
    british = {"languages": "en", "voices": ["bm_george", "bf_emma"]}
    divided = catalogue(shards={"gb": british, "rest": {"languages": "en"}})
    assert divided.choose(None, None, "Hi").blend[0][0] == "bm_george"
    assert [divided.choose(v, None, "Hi").shard.name for v in ("bf_emma", "af_sky")] == [
        "gb",
        "rest",
    ]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"aliases": {"alloy": "af_nobody"}}, "aliases.alloy: no shard has af_nobody"),
        ({"shards": {"en": {"languages": "en", "voices": "zf_xiaoyi"}}}, "shards.en.voices"),
        ({"shards": {"en": {"languages": "en"}}, "languages": "zh"}, "no shard speaks zh"),
    ],
)
def test_settings_that_name_what_is_not_there_are_refused(fields, message):
    with pytest.raises(SettingsError, match=message):
        catalogue(**fields)
