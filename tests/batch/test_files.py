import pytest

from serve_app.cli.batch.items import read_items
from serve_app.settings import SettingsError
from serve_app.settings.documents import document_text
from serve_app.speech.rows import Sound

SRT = (
    "1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\an8}Hello,\r\n<i>you</i> & me.\r\n \r\n"
    "2\r\n00:00:03,000 --> 00:00:04,000\r\n42\r\n"
)
VTT = (
    "WEBVTT\n\nNOTE a remark\n\nintro\n00:01.000 --> 00:02.000 align:start\n"
    "<v Jo>Hello, <00:01.500>you &amp; me.\n\n00:03.000 --> 00:04.000\n42\n"
)


@pytest.fixture
def read(tmp_path):
    def items(name, content, **options):
        (tmp_path / name).write_bytes(content.encode())
        return read_items(tmp_path / name, Sound(), **options)

    return items


def texts(items):
    return [item.request.text for item in items]


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("a.csv", ',name,text\n0,a,"""Hi,"" she said"\n1,007,No\n', "row 3"),
        ("a.tsv", 'name\ttext\n"a"\t"Hi," she said\n007\tNo\n', "row 3"),
        ("a.txt", 'Title\n\nName\tText\tNotes\na\t"Hi," she said\n007\tNo\n', "row 5"),
        ("a.txt", 'id,text\na,"""Hi,"" she said"\n007,No\n', "row 3"),
        (
            "a.json",
            '[\n\t{"id": "a",\n\t"text": "\\"Hi,\\" she said"},\n\t{"id": "007", "text": "No"}]\n',
            "line 4",
        ),
        (
            "a.json",
            '[{"id":"a","text":"\\"Hi,\\" she said"},{"id":"007","text":"No"}]',
            "line 1, item 2",
        ),
        ("a.json", '{"id":"a","text":"\\"Hi,\\" she said"}\n\n{"id":"007","text":"No"}', "line 3"),
        (
            "a.yaml",
            "- &a {name: a, text: '\"Hi,\" she said', voice: ~}\n- <<: *a\n  name: 007\n  text: No",
            "line 2",
        ),
    ],
)
def test_every_format_gives_the_same_items_and_their_places(read, name, content, place):
    items = read(name, content)
    assert [(item.file, item.request.text, item.request.voice) for item in items] == [
        ("a.wav", '"Hi," she said', None),
        ("007.wav", "No", None),
    ]
    assert items[1].place == place


@pytest.mark.parametrize(
    ("name", "content", "warning"),
    [
        ("a.txt", "One\n---\n\nTwo\n", ""),
        ("a.csv", "text,speed\nOne,1\n---\n,\nTwo,1\n", ""),
        ("a.csv", "text,speed\nOne,1\n\ufefftext,speed\nTwo,1\n", "Skipping row 3"),
        ("a.csv", "text\nOne\ntext\nTwo\n", "Skipping row 3"),
        ("a.csv", "text,speed\nOne,1\n ,1\nTwo,1\n", "Skipping row 3"),
        ("a.jsonl", '"One"\n{"text": ""}\n"Two"', "Skipping line 2"),
    ],
)
def test_a_skipped_row_keeps_its_number_so_later_files_keep_their_names(
    read, capsys, name, content, warning
):
    assert [item.file for item in read(name, content)] == ["0001-one.wav", "0003-two.wav"]
    said = capsys.readouterr().err
    assert warning in said if warning else not said


@pytest.mark.parametrize(
    ("field", "cells", "value"),
    [
        (
            "sample_rate",
            ["16,000", "16.000", "16 000", "16k", "16 kHz", "16000Hz", "16000.0"],
            16e3,
        ),
        ("sample_rate", ["44.1k", "44,1 kHz", "４４１００"], 44_100),
        ("speed", ["1.2x", "1,2", "1.2 ×", "１．２"], 1.2),
        ("format", [".mp3", " MP3"], "mp3"),
        ("loudness", ["-16", "−16 LUFS", "-16,0"], -16),
        ("volume", ["0,5", ".5x"], 0.5),
    ],
)
def test_a_cell_reads_as_people_type_it(read, field, cells, value):
    items = read("a.tsv", f"text\t{field}\n" + "".join(f"Hi\t{cell}\n" for cell in cells))
    assert [getattr(item.request, field) for item in items] == [value] * len(cells)


def test_what_could_be_read_two_ways_gets_a_warning(read, capsys):
    assert read("a.csv", "text;speed\nHi;1,234")[0].request.speed == 1.234
    assert "row 2: Reading the speed 1,234 as 1.234" in capsys.readouterr().err
    prose = ["Text, voice, and more", "Text\tme later"]
    assert texts(read("a.txt", "\n".join(prose))) == prose
    assert "line 2 has a tab" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "content"), [("a.SRT", SRT), ("a.vtt", VTT)])
def test_only_the_text_of_subtitles_is_spoken(read, name, content):
    assert texts(read(name, content)) == ["Hello, you & me.", "42"]
    assert texts(read(name, content, whole=True)) == [document_text(content, name)]
    assert document_text(content, name) == "Hello, you & me.\n42"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.rtf", "{\\rtf1 Hi}", "an RTF document"),
        ("a.txt", "{\\rtf1 Hi}", "an RTF document"),
        ("a.docx", "PK\0", "a Word document"),
        ("a.srt", "Hello.", "not valid SRT"),
        ("a.vtt", VTT.replace("00:03.000", "00:03,000"), "only 1 of its cues"),
    ],
)
@pytest.mark.parametrize("whole", [False, True])
def test_a_format_that_cannot_be_read_is_named(read, name, content, message, whole):
    with pytest.raises(SettingsError, match=message):
        read(name, content, whole=whole)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", 'text\tname\n"Hi\ta\nHo\tb\n', "line 2: a quote is not closed"),
        ("a.csv", "text,name,\nHi, you,a\n", "row 2: a cell has no column"),
        ("a.csv", "text,loudness\nHi,16\n", "row 2: loudness: .* -12"),
        ("a.csv", "text,speed\nHi,N/A\n", "row 2: speed: .*'N/A'"),
        ("a.json", '{"hold": "Please hold."}', "must be a list"),
        ("a.json", "[" * 100_000, "not JSON"),
        ("a.jsonl", '{"text": "Hi"\n{"text": "Ho"}\n', "line 1 is not JSON"),
        ("a.jsonl", '"Hi"\n{"text": NaN}\n', "line 2 is not JSON"),
        ("a.jsonl", '"Hi"\n{"txt": "Ho"}\n', "line 2 has no text, only 'txt'"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named_with_its_place(read, name, content, message):
    with pytest.raises(SettingsError, match=message):
        read(name, content)
