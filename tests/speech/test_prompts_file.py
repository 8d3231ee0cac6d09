import pytest

from serve_app.settings import CacheSettings, Settings, SettingsError
from serve_app.shards.plan import plan_shards
from serve_app.speech.cache.prerender import listed_prompts
from serve_app.speech.catalogue import Catalogue

TABLE = 'text,voice,speed\n"Hold on, please.",af_sky,1.5\n请稍等。,,\n'
EXPECTED = [("Hold on, please.", "af_sky", 1.5), ("请稍等。", None, 1)]


@pytest.fixture
def listed(tmp_path):
    def read(name, content, formats="pcm"):
        (path := tmp_path / name).write_bytes(content.encode() if type(content) is str else content)
        settings = Settings.model_construct(cache=CacheSettings(prompts=path, formats=formats))
        return listed_prompts(settings, Catalogue(plan_shards(settings), {}))

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", TABLE),
        ("P.CSV", "\ufeff" + TABLE.replace("\n", "\r\n")),
        ("p.csv", f"Our prompts\n\n{TABLE},,\n\n"),
        ("p.csv", "Speed; TEXT; Voice\n1,5;Hold on, please.;af_sky\n;请稍等。\n"),
        ("p.tsv", "input\tvoice\tspeed\nHold on, please.\taf_sky\t1.5\n请稍等。\t\t\n"),
        ("p.txt", "text\tvoice\tspeed\nHold on, please.\taf_sky\t1.5x\n请稍等。\n"),
        ("p.csv", ',text,speaker,speed,colour\n0,"Hold on, please.",af_sky,1.5,red\n1,请稍等。\n'),
        ("p.json", '[{"text": "Hold on, please.", "voice": "af_sky", "speed": 1.5}, "请稍等。"]'),
        ("p.jsonl", '{"text": "Hold on, please.", "voice": "af_sky", "speed": 1.5}\n"请稍等。"'),
        ("p.yaml", "- {text: 'Hold on, please.', voice: af_sky, speed: 1.5}\n-\n- 请稍等。\n"),
    ],
)
def test_a_table_gives_the_same_prompts_however_it_was_saved(listed, name, content):
    assert [(p.text, p.voice, p.speed) for p in listed(name, content)] == EXPECTED


def test_a_prompt_has_its_own_loudness_and_volume(listed):
    (prompt,) = listed("p.yaml", "- {text: No, loudness: -16 LUFS, volume: 0.5, format: m4a}")
    assert (prompt.text, prompt.loudness, prompt.volume, prompt.format) == ("No", -16, 0.5, "m4a")


def test_a_text_file_has_a_prompt_a_line_in_each_format(listed):
    prompts = listed("p.txt", "\ufeffOne, two.\r\n\r\n Three. \r\nThree.", "MP3,ulaw")
    assert [(p.text, p.format, p.sample_rate) for p in prompts] == [
        (text, *form)
        for text in ("One, two.", "Three.")
        for form in (("mp3", 24_000), ("mulaw", 8_000))
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.txt", "\n", "no prompts"),
        ("p.txt", "Café".encode("cp1252"), "not UTF-8"),
        ("p.txt", "Hi".encode("utf-16-le"), "not UTF-8"),
        ("p.txt", "Hi.\n...\n", "line 2: The text has nothing to say"),
        ("p.txt", "word " * 1000, "line 1: a prompt may take up to 120 s"),
        ("p.txt", "Hi.\n" * 10_001, "over 10,000 prompts"),
        ("p.csv", "Hi.,af_sky", "a column named text"),
        ("p.csv", "text,voice\nHold on, please.,af_sky", "row 2: a cell has no column"),
        ("p.csv", "text,input\na,b", "two columns for text"),
        ("p.csv", "text,voice\nHi.,bella", "row 2: There is no voice"),
        ("p.csv", "text,vioce\nHi.,af_sky", "row 2: vioce: it is not one of"),
        ("p.csv", 'text\n"Hi.\nBye.\n', "line 2: a quote is not closed"),
        ("p.csv", "text,format\nHi.,mid", "row 2: format: 'mid' is not one of"),
        ("p.yaml", "text: Hi.", "must be a list"),
        ("p.yaml", "- Hi.\n- Note: hold on", "line 2 has no text, only 'note'"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_mistake_is_named_with_its_place(listed, name, content, message):
    with pytest.raises(SettingsError, match=message):
        listed(name, content)
