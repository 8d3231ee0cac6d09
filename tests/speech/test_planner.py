"""From a request to what each shard would be asked, with no model."""

import asyncio
import re
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serve_app.settings import Limits, Settings
from serve_app.speech.catalogue import Catalogue
from serve_app.speech.errors import InvalidRequestError, SpeechError, UnknownVoiceError
from serve_app.speech.planner import SegmentPlanner, pause_after_s
from serve_app.speech.request import SpeechRequest
from serve_app.speech.text_stream import TextStream
from serve_app.text.lexicon import Entry
from serve_app.text.options import TextOptions


@cache
def catalogue():
    return Catalogue.of(Settings.model_construct())


def planned(text, size=None, **fields):
    """With a `size`, the text arrives so many characters at a time."""

    async def write(text_stream):
        for start in range(0, len(text), size):
            text_stream.add(text[start : start + size])
            await asyncio.sleep(0)
        text_stream.finish()

    async def run():
        text_stream = size and TextStream(Limits(), by_clause=False, pause_s=1000)
        writing = text_stream and asyncio.create_task(write(text_stream))
        opening = text_stream and await text_stream.peek()
        first = text_stream.parsed.plain[opening.start : opening.end] if opening else text
        planner = SegmentPlanner(
            SpeechRequest(first, text_stream=text_stream, **fields), catalogue(), Limits()
        )
        found = []
        while sentence := await planner.text_stream.peek():
            planner.text_stream.take(sentence)
            speaker, _ = planner.choose(sentence)
            found.append((sentence, planner.segment(planner.normalise(sentence, speaker), speaker)))
        if writing:
            await writing
        return found

    return asyncio.run(run())


def words(segment):
    said = (f"/{span.phonemes}/" if span.phonemes else span.spoken for span in segment.spans)
    return " ".join("".join(said).split())


def said(text, **fields):
    return [words(segment) for _, segment in planned(text, **fields)]


def voices(text, size=None, **fields):
    return [segment.voice[0][0] for _, segment in planned(text, size, **fields)]


@pytest.mark.parametrize(
    ("text", "timeline"),
    [
        ("Ready. [pause:1s] Go.", ["Ready.", 1, "Go.", 0.4]),
        ("[PAUSE: 250ms]Hi[pause:1][pause:2s]there [pause]", [0.25, "Hi", 3, "there", 0.7]),
        ('One<break time="0.5s"/>, two<break strength="weak"/>', ["One ,", 0.5, "two", 0.2]),
        ("# Plan\nwe go\n- eat\n- sleep", ["Plan", 0.7, "we go", 0.4, "eat", 0.4, "sleep", 0.4]),
        ("<h1>Plan</h1><ul><li>eat<li>sleep</ul>", ["Plan", 0.7, "eat", 0.4, "sleep", 0.4]),
        (r"One \{pause:500ms\} two {pause:1s} three", ["One", 0.5, "two", 1, "three", 0.4]),
        (r'A \{"word": "cat", "pronounce": "kæt"\} <<d|ˈɔ|ɡ>>', ["A /kæt/ /dˈɔɡ/", 0.4]),
        ("One. [pause:0s] Two.", ["One.", "Two.", 0.4]),
        ("**Stop.** *Now* go.", ["Stop.", 0.4, "Now go.", 0.4]),
        ("Well... maybe.", ["Well... maybe.", 0.4]),
    ],
)
def test_pauses_are_where_the_text_puts_them(text, timeline):
    steps = [
        step
        for sentence, segment in planned(text)
        for step in (
            sentence.pause_before_s,
            words(segment),
            pause_after_s(sentence, 1, has_more=True),
        )
    ]
    assert list(filter(None, steps)) == timeline


@pytest.mark.parametrize(
    ("kind", "text", "reading"),
    [
        ('"characters"', "nasa7", "N.A.S.A seven"),
        ('"digits"', "2024", "two zero two four"),
        ('"telephone"', "12-34", "one two, three four"),
        ('"cardinal"', "1984", "one thousand nine hundred eighty-four"),
        ('"ordinal"', "22", "twenty-second"),
        ('"date" format="dmy"', "3/4/21", "April third, twenty twenty-one"),
        ('"currency"', "$2", "two dollars"),
    ],
)
def test_say_as(kind, text, reading):
    assert said(f"<say-as interpret-as={kind}>{text}</say-as>") == [reading]


def test_an_override_works_after_two_hundred_lines_and_in_any_script():
    text = "A line.\n" * 200 + 'Use [Nginx](/ˈɛnʤɪn ˈɛks/) at <phoneme ph="dɑ">да</phoneme>.'
    assert said(text, voice="af_heart")[200:] == ["Use /ˈɛnʤɪn ˈɛks/ at /dɑ/."]


def test_ssml_changes_voice_language_and_rate_and_brings_them_back():
    text = (
        '<speak>A <prosody rate="50%">b <voice name="bf_emma">c</voice></prosody>'
        '<lang xml:lang="es">3</lang> 3</speak>'
    )
    found = [(words(s), s.voice[0][0], s.speed) for _, s in planned(text, voice="am_puck", speed=2)]
    assert found == [
        ("A", "am_puck", 2),
        ("b", "am_puck", 1),
        ("c", "bf_emma", 1),
        ("tres", "em_alex", 2),
        ("three", "am_puck", 2),
    ]


@pytest.mark.parametrize(
    ("text", "error", "cause"),
    [
        ('Fine. <voice name="nobody">Hi.</voice>', UnknownVoiceError, "nobody"),
        ('Fine. <lang xml:lang="ru">Da.</lang>', InvalidRequestError, "not available"),
        ("Fine. [tsk](/ǃʘ/)", InvalidRequestError, "no sound"),
        ('<sub alias="да">yes</sub>', InvalidRequestError, "cannot read"),
        (" \n\u200b", InvalidRequestError, "nothing to say"),
    ],
)
def test_a_mistake_anywhere_is_found_before_anything_is_said(text, error, cause):
    with pytest.raises(error, match=cause):
        SegmentPlanner(SpeechRequest(text), catalogue(), Limits())


@pytest.mark.parametrize("size", [None, 3])
@pytest.mark.parametrize(
    ("text", "voice"),
    [
        ("Hello.", "af_heart"),
        ("Your table at Chez Marie in San José is booked.", "af_heart"),
        ("Total due: 12 euros", "af_heart"),
        ("No " + "no " * 30, "af_heart"),
        ("Spaghetti alla carbonara, please.", "af_heart"),
        ("Su pedido llegará mañana por la tarde.", "ef_dora"),
        ("Votre commande arrivera demain après-midi.", "ff_siwis"),
        ("Il suo ordine arriverà domani pomeriggio.", "if_sara"),
        ("Seu pedido vai chegar amanhã à tarde.", "pf_dora"),
        ("आपका order कल आएगा।", "hf_alpha"),
        ("请把 PDF 发到我的 email 里。", "zf_xiaoxiao"),
        ("ありがとうございます", "jf_alpha"),
    ],
)
def test_an_openai_voice_follows_the_language(text, voice, size):
    assert voices(text, size, voice="alloy") == [voice]


def test_a_streamed_text_may_open_with_a_word_that_gives_nothing_away():
    assert voices("OK. Su pedido llegará mañana por la tarde. OK.", 3)[1:] == ["ef_dora"] * 2


def test_a_lexicon_matches_whole_words_longest_first_and_yields_to_markup():
    lexicon = (
        *(Entry("sql", "sequel"), Entry("SQL Server", "the server"), Entry("US", "/ʌs/")),
        *(Entry("v2", "version 2"), Entry("Łódź", "Woodge", "en"), Entry("of", "de", "es")),
        *(Entry("да", "yes"), Entry("don", "Donald")),
    )
    text = "SQL Server, Sql's MySQL, US, us, v2 of Łódź, да, don't [sql](/ɛs/)"
    assert said(text, lexicon=lexicon, voice="af_heart") == [
        "the server, sequel's MySQL, /ʌs/, us, version two of Woodge, yes, don't /ɛs/"
    ]
    assert said("去重庆吧", lexicon=(Entry("重庆", "崇庆"),)) == ["去崇庆吧"]


def test_normalisation_can_be_switched_off():
    assert said("Pay $5.", text_options=TextOptions(normalize=False)) == ["Pay $5."]


def test_spans_point_at_what_the_caller_wrote():
    text = "# Pay **$5** to [Zoë](/zˈOi/)"
    ((_, segment),) = planned(text)
    assert [text[span.start : span.end] for span in segment.spans] == ["Pay ", "$5", " to ", "Zoë"]


FRAGMENTS = st.sampled_from(
    [
        *' .,*\n"1好',
        *("Word", "word ", "Dr. ", "$4.", "\n- ", "\n# ", "[pause:1s]", "[a](/ə/)", "<p>", "🚀"),
        *('<prosody rate="2">', "</prosody>", '<say-as interpret-as="ordinal">2</say-as>'),
    ]
)


@settings(derandomize=True, database=None, max_examples=200, deadline=None)
@given(st.lists(FRAGMENTS, max_size=12).map("".join), st.sampled_from([1, 4]))
def test_a_streamed_text_is_read_as_a_whole_one(text, size):
    text = f"好{text}"
    assert planned(text, size) == planned(text)


@settings(derandomize=True, database=None, max_examples=200, deadline=None)
@given(
    st.lists(FRAGMENTS | st.characters()).map("".join),
    st.sampled_from(["en", "zh", "ja", "es", "fr", "hi", "it", "pt"]),
)
def test_no_text_crashes_it(text, language):
    try:
        assert all(segment.spans for _, segment in planned(text, language=language))
    except SpeechError as error:
        assert isinstance(error, InvalidRequestError)


@settings(derandomize=True, database=None, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*".,!?*_`#>-|[]()<&\n", " ", " plum ", " pear\n"])).map("".join))
def test_no_word_is_lost_among_stray_marks(text):
    # What follows a link's label is its address.
    text = "plum " + text.replace("](", "] (").replace("<!--", "")
    assert re.findall("plum|pear", " ".join(said(text))) == re.findall("plum|pear", text)


@pytest.mark.parametrize("size", [None, 3])
@pytest.mark.parametrize("tag", ['lang xml:lang="zh"', 'voice name="zf_xiaoxiao"'])
def test_a_passage_in_another_language_does_not_decide_the_rest(tag, size):
    passage = f"<{tag}>你好</{tag.split()[0]}>"
    assert voices(f"Say {passage} now.", size) == ["af_heart", "zf_xiaoxiao", "af_heart"]
    assert voices(f"{passage} is hello.", size) == ["zf_xiaoxiao", "af_heart"]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Come by 6:00. Due now.", ["Come by six o'clock.", "Due now."]),
        ("Score: 25. Well done.", ["Score: twenty-five.", "Well done."]),
        ("Steps: 1. Go.", ["Steps: one. Go."]),
        ("Press * or dial *67 *now*.", ["Press star or dial star six seven now."]),
        ("We're at 5 Rue de Rivoli, Paris.", ["We're at five Rue de Rivoli, Paris."]),
    ],
)
def test_what_only_looks_like_markup_or_another_language(text, sentences):
    assert said(text) == sentences
