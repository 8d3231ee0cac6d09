import pytest

from serve_app.settings import Settings, SettingsError
from serve_app.speech.catalogue import Catalogue
from serve_app.text.lexicon import Entry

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
        ("a.yaml", "- SQL\n", "`word: pronunciation` lines"),
        ("a.yaml", "SQL: a\nSQL: b\n", "'SQL' twice"),
    ],
)
def test_a_mistake_is_named_with_its_place(read, name, content, cause):
    with pytest.raises(SettingsError, match=cause):
        read(name, content)


def test_another_encoding_is_named(read):
    with pytest.raises(SettingsError, match="not UTF-8"):
        read("a.csv", "word,say\ncafé,coffee\n", "cp1252")
