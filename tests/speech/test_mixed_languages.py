"""Names in other scripts, and sentences in other languages."""

import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serve_app.settings import Limits
from serve_app.speech.errors import InvalidRequestError
from serve_app.speech.pipeline import Pipeline
from serve_app.speech.planner import SegmentPlanner
from serve_app.speech.request import SpeechRequest
from serve_app.speech.text_stream import TextStream
from serve_app.text import foreign_words
from serve_app.text.languages import unreadable
from serve_app.text.options import TextOptions
from tests.speech.test_planner import catalogue


def readings(text, size=None, expected=None, pause_s=1000, **fields):
    """Each segment's voice, language and words. With a `size`, the text arrives as on a socket."""

    async def write(text_stream):
        for start in range(0, len(text), size):
            text_stream.add(text[start : start + size])
            await asyncio.sleep(0 if pause_s else 0.005)
        text_stream.finish()

    async def run():
        request, found = SpeechRequest(text, **fields), []
        if size:
            text_stream = TextStream(Limits(), pause_s=pause_s)
            writing = asyncio.create_task(write(text_stream))
            request = await Pipeline(catalogue(), {}, Limits()).request_for(text_stream, request)
        planner = SegmentPlanner(request, catalogue(), Limits(), expected)
        while sentence := await planner.text_stream.peek():
            planner.text_stream.take(sentence)
            speaker, _ = planner.choose(sentence)
            segment = planner.segment(planner.normalise(sentence, speaker), speaker)
            found.append((speaker.name, speaker.language, segment.spoken))
        if size:
            await writing
        return found

    return asyncio.run(run())


@pytest.mark.parametrize("size", [None, 1])
@pytest.mark.parametrize("voice", ["af_heart", "alloy"])
@pytest.mark.parametrize(
    ("name", "said"),
    [
        *(("Дмитрий", "Dmitriy"), ("محمد", "Muhamad"), ("서울", "Seoul"), ("さくら", "Sakura")),
        *(("राहुल शर्मा", "Rahul Sharma"), ("Γιώργος", "Giorgos"), ("王伟", "Wang Wei")),
        ("Pаypal", "Paypal"),
    ],
)
def test_a_name_changes_neither_the_voice_nor_the_numbers(name, said, voice, size):
    for form in ("It is {}, who owes $20.", "{}, you owe $20.", "Thanks, {}. Pay $20."):
        voices, languages, words = zip(*readings(form.format(name), size, voice=voice), strict=True)
        assert {*voices, *languages} == {"af_heart", "en-US"}
        assert " ".join(words) == form.format(said).replace("$20", "twenty dollars")


@pytest.mark.parametrize(
    ("word", "language", "phonemes"),
    [("Дмитрий", "en", "dmˈitɹi"), ("محمد", "en", "muhˈɑməd"), ("Москва", "es", "maskvˈa")],
)
def test_a_name_has_its_own_languages_stress_and_vowels(word, language, phonemes):
    (found,) = foreign_words.find(word, 0, len(word), language)
    assert found.pronunciation.phonemes == phonemes


@pytest.mark.parametrize(
    ("voice", "text", "second"),
    [
        (
            "zf_xiaoxiao",
            "请看。Pay $5 by March 3rd.",
            ("zf_xiaoxiao", "en-US", "Pay five dollars by March third."),
        ),
        (
            "af_heart",
            "Hi. Su pedido llegará en 3 días.",
            ("af_heart", "es", "Su pedido llegará en tres días."),
        ),
        (
            "ef_dora",
            "Hola. Your order of 3 is on the way.",
            ("ef_dora", "en-US", "Your order of three is on the way."),
        ),
        ("am_puck", "Hi there. 我有3个问题。", ("zm_yunxi", "zh-CN", "我有三个问题。")),
        ("af_heart", "Hi there. Спасибо!", ("af_heart", "en-US", "Spasibo!")),
        ("af_heart", "Staff:\n- 王伟", ("af_heart", "en-US", "Wang Wei")),
        ("zf_xiaoxiao", "请看。iPhone 15", ("zf_xiaoxiao", "zh-CN", "iPhone 十五")),
    ],
)
def test_a_sentence_in_another_served_language_gets_its_rules(voice, text, second):
    assert readings(text, voice=voice)[1] == second
    assert readings(text, 2, voice=voice)[1] == second
    planner = SegmentPlanner(SpeechRequest(text, voice), catalogue(), Limits())
    assert planner.all_speakers[-1].language == second[1]


@pytest.mark.parametrize("size", [None, 2])
def test_such_a_sentence_is_also_spoken_when_a_client_sends_it_alone(size):
    assert readings("我有3个问题。", size, voice="af_heart") == [
        ("zf_xiaoxiao", "zh-CN", "我有三个问题。")
    ]


@pytest.mark.parametrize("size", [None, 2])
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Привет, у меня 5 яблок.", {}),
        ("你好", {}),
        ("Your driver is Дмитрий.", {"foreign_words": False}),
    ],
)
def test_a_wholly_unreadable_text_is_refused_and_any_foreign_word_on_request(text, options, size):
    with pytest.raises(InvalidRequestError, match="cannot read"):
        readings(text, size, voice="af_heart", text_options=TextOptions(**options))


@pytest.mark.parametrize(
    ("text", "expected", "language"),
    [
        *(("Sí.", None, "es"), ("Merci !", None, "fr"), ("Grazie.", None, "it")),
        *(("Obrigado!", None, "pt-BR"), ("El Paso, Texas.", None, "en-US")),
        ("Omeprazole, açaí, lisinopril, tiramisù.", None, "en-US"),
        *(("Python 教程", None, "zh-CN"), ("Call 王伟", None, "en-US")),
        *(("你的司机是さくら", None, "zh-CN"), ("用 docker compose up 启动.", None, "zh-CN")),
        *(("OK, 3.", "it", "it"), ("Claro.", "pt-BR", "pt-BR"), ("OK.", "zh-CN", "zh-CN")),
        *(("Thank you.", "es", "en-US"), ("Merci beaucoup.", "es", "fr")),
    ],
)
def test_a_short_reply_gets_its_own_language_or_that_of_the_conversation(text, expected, language):
    assert readings(text, expected=expected)[0][1] == language


@pytest.mark.parametrize("size", [1, 3, 8])
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Pay $1,204.07 now.", "Pay one thousand two hundred four dollars and seven cents now."),
        ("See order 4821 today.", "See order four eight two one today."),
        (
            "Ship to Holyoke, MA 01040 now.",
            "Ship to Holyoke, Massachusetts zero one zero four zero now.",
        ),
        ("Get $2.5 million soon.", "Get two point five million dollars soon."),
    ],
)
def test_a_stall_after_every_token_changes_no_word(text, said, size):
    assert " ".join(words for *_, words in readings(text, size, pause_s=0)) == said


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(
    st.text(st.characters(min_codepoint=0x370, max_codepoint=0x1FFFF, categories=["L", "M"])),
    st.sampled_from(["en", "zh", "hi", "es"]),
)
def test_no_foreign_letter_reaches_an_engine(word, language):
    found = readings(f"OK {word} OK", language=language)
    assert not any(unreadable(words, language) for _, language, words in found)
    assert found[0][2].startswith("OK") and found[-1][2].endswith("OK")
