import pytest

from serve_app.text.languages import detect_language, parse_language, primary, unreadable
from tests.support.growth import in_linear_time


@pytest.mark.parametrize(
    ("written", "tag"),
    [
        ("zh", "zh"),
        ("ZH_cn", "zh-CN"),
        ("Chinese", "zh"),
        ("Mandarin", "zh"),
        ("z", "zh-CN"),
        ("cmn-hans-cn", "zh-Hans-CN"),
        (" English ", "en"),
        ("English (UK)", "en-GB"),
        ("en-us", "en-US"),
        ("en_GB", "en-GB"),
        ("a", "en-US"),
        ("b", "en-GB"),
        ("p", "pt-BR"),
        ("German", "de"),
        ("ES-419", "es-419"),
        ("sw_ke", "sw-KE"),
        ("de-ch-1996", "de-CH-1996"),
    ],
)
def test_language_tags_are_forgiving(written, tag):
    assert parse_language(written) == tag


@pytest.mark.parametrize("written", ["", "q", "12", "gibberish", "en-U", "en/US", "en-" * 5000])
def test_nonsense_is_not_a_language(written):
    assert parse_language(written) is None


def test_primary_drops_the_region():
    assert primary("zh-Hans-CN") == "zh"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Déjà vu, 2π", None),
        ("Please 请把 PDF 发来", "zh"),
        ("東京へ行きます", "ja"),
        ("안녕하세요", "ko"),
        ("नमस्ते", "hi"),
    ],
)
def test_script_gives_the_language_away(text, language):
    assert detect_language(text) == language


@pytest.mark.parametrize(
    ("text", "language", "run"),
    [
        ("Say 你好 or привет", "en-US", "你好"),
        ("你好 hello ありがとう", "zh-CN", "ありがとう"),
        ("It is नमस्ते.", "en", "नमस्ते"),
        ("It is λόγος.", "en", "λόγος"),
        ("Zoë’s cafe\u0301 in Hawaiʻi: 2π, 5 µm, 𝐛𝐨𝐥𝐝 🚀", "en-GB", None),
        ("二〇二四年的 email 和 α 粒子", "zh", None),
        ("привет", "ru", None),
    ],
)
def test_scripts_that_the_voice_cannot_read_are_named(text, language, run):
    assert unreadable(text, language) == run


@pytest.mark.parametrize("unit", ["a", "π ", "𝐛", "\u0301\u0316"])
def test_the_longest_text_is_checked_quickly(unit):
    def check(chars):
        text = "π " + "ʼ" + unit * (chars // len(unit))
        return unreadable(text, "en"), detect_language(text)

    assert in_linear_time(check, 100_000) == (None, None)
