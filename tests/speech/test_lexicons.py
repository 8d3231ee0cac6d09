from unicodedata import normalize

import pytest

from serve_app.settings import Settings, SettingsError
from serve_app.speech.catalogue import Catalogue
from serve_app.text.lexicon import Entry, Lexicon

ENTRIES = (Entry("Nginx", "/ˈɛnʤɪn ˈɛks/"), Entry("no", "007", "en-GB"))


@pytest.fixture
def read(tmp_path):
    def entries(name, content, encoding="utf-8"):
        (path := tmp_path / name).write_bytes(content.encode(encoding))
        return Catalogue.of(Settings.model_construct(lexicon=path)).lexicon.entries

    return entries


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "word,say,language\nNginx,/ˈɛnʤɪn ˈɛks/,\nno,007,en-GB\n"),
        (
            "a.CSV",
            "\ufeffOur words;;;\r\n\r\nWord;IPA;Say as;Lang;\r\n"
            " Nginx ;ˈɛnʤɪn ˈɛks\r\n;;\r\nno;;007;EN_gb",
        ),
        (
            "a.txt",
            "Term\tPronunciation\tLanguage\tNotes\nNginx\t/ˈɛnʤɪn ˈɛks/\t\tweb\nno\t007\tBritish",
        ),
        ("a.csv", ',word,say,lang,owner\n0,"Nginx" ,/ˈɛnʤɪn ˈɛks/,,Jo\n---\n1,no,007,en-GB,\n'),
        ("a.json", '{\n\t"Nginx": "/ˈɛnʤɪn ˈɛks/",\n\t"no": {"say": "007", "lang": "en-GB"}\n}'),
        ("a.json", '{"Nginx": "/ˈɛnʤɪn ˈɛks/", "no": {"say": 007, "lang": "en-GB"},}'),
        (
            "a.jsonl",
            '{"word": "Nginx", "ipa": "ˈɛnʤɪn ˈɛks", "language": null}\n'
            '{"word": "no", "say": "007", "language": "en-GB"}\n',
        ),
        ("a.yaml", "---\nNginx: /ˈɛnʤɪn ˈɛks/\n---\nno: {say: 007, language: en-GB}\n---\n"),
        ("a.yaml", "\ufeffNginx: /ˈɛnʤɪn ˈɛks/\r\nno: {say: 007, language: en-GB}\r\n"),
        ("a.yml", "- {Word: Nginx, ipa: /ˈɛnʤɪn ˈɛks/}\n-\n- {word: no, say: 007, lang: en-gb}\n"),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(read, name, content):
    assert read(name, content) == ENTRIES


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "SQL,sequel\n", "header row with a column named word"),
        ("a.csv", "word,sya\nSQL,sequel\n", "row 2: sya: it is not one of word, say"),
        ("a.csv", "word,say\nSQL\n", "row 2: give 'SQL' either say or ipa"),
        ("a.csv", "word,say\nSQL,a\nSQL,b\n", "row 3: 'SQL' already has another"),
        ("a.csv", "word,say,language\nSQL,a,Klingonese\n", "row 2: language: 'Klingonese'"),
        ("a.csv", "word,ipa\ntsk,ʘ\n", "row 2: The voice af_heart has no sound 'ʘ'"),
        ("a.csv", 'word,say\nSQL,"sequel\nGIF,jiff\n', "line 2: a quote is not closed"),
        ("a.csv", 'word,say\nSQL,"sequel\nGIF,"jiff"\n', "line 2: a quote is not closed"),
        ("a.csv", "word,say\n,sequel\n", "no row with a word"),
        ("a.json", '{\n"SQL": "a",\n"GIF": ""\n}', "line 3: give 'GIF' either"),
        ("a.json", '{"SQL": "a", "SQL": "b"}', "'SQL' twice"),
        ("a.yaml", "SQL: a\n\nGIF:\n", "line 3: give 'GIF' either"),
        ("a.yaml", "- SQL\n", "`word: pronunciation` lines"),
        ("a.yaml", "SQL: a\nSQL: b\n", "'SQL' twice"),
    ],
)
def test_a_mistake_is_named_with_its_place(read, name, content, cause):
    with pytest.raises(SettingsError, match=cause):
        read(name, content)


def test_words_that_a_parser_could_take_for_something_else_stay_text(read):
    assert read("a.json", '{"\\ud83d\\ude00": 1.50}') == (Entry("😀", "1.50"),)
    assert read("a.yaml", "NULL: null") == (Entry("NULL", "null"),)
    assert read("a.csv", "word,say\ntext,spoken\n***,stars") == (
        Entry("text", "spoken"),
        Entry("***", "stars"),
    )


@pytest.mark.parametrize("word", ["café", "Élan", "ガス"])
@pytest.mark.parametrize(("in_entry", "in_text"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_an_accent_matches_whether_or_not_it_is_a_character_of_its_own(word, in_entry, in_text):
    text = normalize(in_text, f"a {word} b")
    lexicon = Lexicon([Entry(normalize(in_entry, word), "x")])
    (found,) = lexicon.find(text, 0, len(text), "en")
    assert (found.start, found.end, found.pronunciation.text) == (2, len(text) - 2, "x")


def test_a_word_does_not_match_one_that_has_an_accent_more():
    text = normalize("NFD", "café ガ")
    assert not list(Lexicon([Entry("cafe", "x"), Entry("カ", "x")]).find(text, 0, len(text), "ja"))


def test_another_encoding_is_named(read):
    with pytest.raises(SettingsError, match="not UTF-8"):
        read("a.csv", "word,say\ncafé,coffee\n", "cp1252")


def test_jsons_literals_are_words_as_in_yaml(read):
    assert read("a.json", '{"nil": null, "T": true}') == (Entry("nil", "null"), Entry("T", "true"))
