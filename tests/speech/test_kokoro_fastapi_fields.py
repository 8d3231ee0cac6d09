"""What Kokoro-FastAPI's fields do to the words, voices and speeds of a text."""

import pytest

from serve_app.api.kokoro_fastapi.fields import KokoroSpeech
from serve_app.settings import Limits, Settings
from serve_app.shards.plan import plan_shards
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.planner import SegmentPlanner
from serve_app.text.segmentation import all_sentences


@pytest.fixture(scope="module")
def catalogue():
    return Catalogue(plan_shards(Settings(languages=("en",))), {})


def planned(catalogue, text, **fields):
    body = KokoroSpeech.model_validate({"input": text, **fields})
    planner = SegmentPlanner(body.adjust(body.request(text), catalogue), catalogue, Limits())
    segments = []
    for sentence in all_sentences(planner.text_stream.parsed):
        speaker, _ = planner.choose(sentence)
        segment = planner.segment(planner.normalise(sentence, speaker), speaker)
        segments.append((segment.spoken, speaker.name, round(segment.speed, 3)))
    return segments


@pytest.mark.parametrize(
    ("option", "written"),
    [
        ("url_normalization", "https://ab.com/x"),
        ("email_normalization", "jo@ab.com"),
        ("phone_normalization", "(555) 123-4567"),
        ("optional_pluralization_normalization", "item(s)"),
        ("replace_remaining_symbols", "this # that"),
    ],
)
def test_each_normalization_option_leaves_only_its_own_kind_as_written(catalogue, option, written):
    kinds = ["https://ab.com/x", "jo@ab.com", "(555) 123-4567", "item(s)", "this # that", "5 kg"]
    text = f"See {' or '.join(kinds)} now."
    segments = planned(catalogue, text, normalization_options={option: False})
    spoken = " ".join(words for words, *_ in segments)
    assert [kind for kind in kinds if kind in spoken] == [written]


def test_a_rate_multiplies_its_voices_own_until_the_next_voice(catalogue):
    aliases = {"slow": {"voice": "af_sky", "rate": 0.5}, "duo": "am_adam(2)+am_puck"}
    text = "One. [rate:1.5] Two. [voice:duo] Three. [voice: Slow ] Four. [rate:99] Five."
    fields = {"voice": "slow", "speed": 2, "voice_aliases": aliases, "allow_voice_tags": True}
    assert planned(catalogue, text, **fields) == [
        ("One.", "af_sky", 1),
        ("Two.", "af_sky", 1.5),
        ("Three.", "am_adam+am_puck", 2),
        ("Four.", "af_sky", 1),
        ("Five.", "af_sky", 4),
    ]


@pytest.mark.parametrize(("name", "is_allowed"), [("bf_emma", False), ("nobody", True)])
def test_a_tag_is_text_unless_it_is_allowed_and_names_a_voice(catalogue, name, is_allowed):
    ((spoken, voice, _),) = planned(catalogue, f"[voice:{name}] Hi.", allow_voice_tags=is_allowed)
    assert (name[-4:] in spoken, voice) == (True, "af_heart")


def test_a_request_with_default_options_shares_its_cache_key_with_a_plain_one(catalogue):
    options = {"normalize": True, "unit_normalization": False}
    body = KokoroSpeech.model_validate({"input": "Hi", "normalization_options": options})
    assert body.adjust(body.request("Hi"), catalogue) == body.request("Hi")
