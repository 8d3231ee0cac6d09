"""Which voice speaks for a vendor's ID."""

import pytest

from serve_app.api.vendors import VendorFields
from serve_app.settings import Settings
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.errors import SpeechError
from serve_app.speech.request import SpeechRequest
from tests.support.vendors import CARTESIA_VOICE, ELEVENLABS_VOICE


@pytest.fixture(scope="module")
def voice_for():
    aliases = {ELEVENLABS_VOICE: ["bm_george", "zm_yunxi"]}
    catalogue = Catalogue.of(Settings(languages=["en", "zh"], aliases=aliases))

    def choose(voice, text="Hello there.", language=None):
        request = VendorFields().completed(SpeechRequest(text, voice, language), catalogue)
        return catalogue.choose(request.voice, request.language, text).name

    return choose


@pytest.mark.parametrize(
    ("voice", "text", "language", "expected"),
    [
        (ELEVENLABS_VOICE, "Hello there.", None, "bm_george"),
        (ELEVENLABS_VOICE, "你好。", None, "zm_yunxi"),
        (CARTESIA_VOICE, "Hello there.", "en-AU", "af_heart"),
        (CARTESIA_VOICE, "Hello there.", "en-GB", "bf_emma"),
        ("aura-2-thalia-en", "你好。", None, "zf_xiaoxiao"),
        ("zm_yunxi", "你好。", "en", "zm_yunxi"),
        ("af_bella(2)+af_sky", "Hello there.", "en", "af_bella+af_sky"),
        ("x" * 1000, "Hello there.", None, "af_heart"),
    ],
)
def test_an_alias_speaks_or_else_the_languages_default(voice_for, voice, text, language, expected):
    assert voice_for(voice, text, language) == expected


@pytest.mark.parametrize("voice", ["af_hart", "female-99", "af_bella+nobody"])
def test_a_mistake_in_one_of_onsets_names_is_not_taken_for_a_vendors_id(voice_for, voice):
    with pytest.raises(SpeechError, match="no voice"):
        voice_for(voice)
