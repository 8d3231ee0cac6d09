import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serve_app.cli.book.model import Block, Chapter, Kind, chapters_of
from serve_app.cli.book.pieces import Divider
from serve_app.cli.book.plain_text import read_plain_text
from serve_app.cli.book.reading import read_book
from serve_app.cli.book.speakers import read_speakers
from serve_app.cli.common import CommandError
from serve_app.settings import Limits
from serve_app.speech.text_stream import TextStream
from serve_app.text.options import ALL_ON
from tests.support.books import PNG, page, simple_epub, write_epub

GUTENBERG = """Title: The Well
Author: Ann Lee

*** START OF THE PROJECT GUTENBERG EBOOK THE WELL ***

To my sister.

Contents

 CHAPTER I.     Down
 CHAPTER II.    Up Again

CHAPTER I.
Down

She had read as far as the middle of the book, which is to say that
Chapter 3 was behind her, when the lamp went out.

      *      *      *

Part two of her plan was simple.

CHAPTER II.

The Way to the Top.

Morning came.

*** END OF THE PROJECT GUTENBERG EBOOK THE WELL ***

Chapter 1. General terms
"""


def read(tmp_path, name, text, depth=None):
    (tmp_path / name).write_bytes(text.encode())
    return read_book(tmp_path / name, depth, ALL_ON)[0]


def outline(book):
    """Each spoken chapter's title and texts. A scene break is an empty text."""
    chapters = [chapter for chapter in chapters_of(book) if not chapter.is_extra]
    return [(chapter.title, [block.text for block in chapter.blocks]) for chapter in chapters]


def letters(text):
    return "".join(filter(str.isalnum, text))


@pytest.mark.parametrize("saved", [GUTENBERG, "\ufeff" + GUTENBERG.replace("\n", "\r\n")])
def test_a_gutenberg_text_has_its_chapters_but_not_its_contents_list_or_licence(tmp_path, saved):
    book = read(tmp_path, "a.txt", saved)
    assert (book.title, book.author) == ("The Well", "Ann Lee")
    assert [(chapter.title, chapter.is_extra) for chapter in chapters_of(book)] == [
        ("Project Gutenberg's notice", True),
        ("The Well", False),
        ("Contents", True),
        ("CHAPTER I. Down", False),
        ("CHAPTER II. The Way to the Top.", False),
        ("Project Gutenberg's notice", True),
    ]
    assert outline(book)[1][1][2:] == ["", "Part two of her plan was simple."]


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        (
            "第一章 出发\n　　天亮了。\n第一章的事他忘了。\n第二章归来\n天黑了。",
            "第一章 出发|第二章归来",
        ),
        ("目录\n第1章 甲\n第2章 乙\n\n第1章 甲\n好。\n第2章 乙\n行。", "第1章 甲|第2章 乙"),
        ("I\n\nIt began.\n\nII.\n\nIt ended.", "I|II."),
        ("Chapter One\nIt began.\nChapter Twenty-Two\nEnd.", "Chapter One|Chapter Twenty-Two"),
        ("Prologue\n\nOh.\n\nchapter 1: Go\n\nWe did.", "Prologue|chapter 1: Go"),
        (
            "BOOK I\n\nCHAPTER I\n\nGo.\n\nBOOK II\n\nCHAPTER I\n\nStop.",
            "BOOK I|CHAPTER I|BOOK II|CHAPTER I",
        ),
        (
            "CONTENTS\n\n I. GO    1\n\nII. STOP    9\n\nCHAPTER I\n\nGo.\n\nCHAPTER II\n\nStop.",
            "CHAPTER I|CHAPTER II",
        ),
    ],
)
def test_headings_are_found_as_people_write_them(text, titles):
    assert "|".join(title for title, _ in outline(read_plain_text(text))) == titles


def test_each_line_of_a_chinese_text_is_a_paragraph():
    book = read_plain_text("小明：“你好。”\n他走\n了。")
    assert [block.text for block in book.blocks] == ["小明：“你好。”", "他走\n了。"]


LINES = [
    *("", "", "Contents", "CHAPTER I.", "CHAPTER II. Up", "BOOK I", "IV", "第一章 甲", "* * *"),
    *("Preface", "A Title", "It rained.", "1. Go    12", "- item", "CHAPTER I. Down     3"),
    "*** START OF THE PROJECT GUTENBERG EBOOK",
    "*** END OF THE PROJECT GUTENBERG EBOOK",
]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(LINES), max_size=25).map("\n".join))
def test_no_text_is_lost_or_reordered(text):
    chapters = chapters_of(read_plain_text(text), with_extras=True)
    assert letters("".join(b.text for c in chapters for b in c.blocks)) == letters(text)


MARKDOWN = """---
title: "Tea: A History"
author: [Ann Lee, Bo Chen]
lang: en-GB
cover: cover.png
---
# Tea: A History

## The *Leaf* {#leaf}

Green.
<!-- a note

# to myself -->

### Picking

```sh
# not a heading
```

The Cup
-------

Hot.

---

Cold.
"""


def test_markdown_has_front_matter_and_chapters_at_the_level_that_repeats(tmp_path):
    (tmp_path / "cover.png").write_bytes(PNG)
    book = read(tmp_path, "a.md", MARKDOWN)
    assert (book.title, book.author, book.language) == (
        "Tea: A History",
        "Ann Lee, Bo Chen",
        "en-GB",
    )
    assert book.cover == PNG
    code = "```sh\n# not a heading\n```"
    assert outline(book) == [
        ("The Leaf", ["Tea: A History", "The *Leaf*", "Green.", "Picking", code]),
        ("The Cup", ["The Cup", "Hot.", "", "Cold."]),
    ]
    deeper = outline(read(tmp_path, "a.md", MARKDOWN, depth=3))
    assert [title for title, _ in deeper] == ["The Leaf", "Picking", "The Cup"]


def test_the_headings_inside_a_part_are_chapters(tmp_path):
    book = read(tmp_path, "a.md", "# Part One\n## Go\nA.\n### Far\nB.\n# Part Two\n## Stop\nC.")
    assert [title for title, _ in outline(book)] == ["Part One", "Go", "Part Two", "Stop"]


ENTRIES = [("One", "text/a%20b.xhtml"), ("Two &amp; more", "text/a%20b.xhtml#two")]
NAV = "".join(f'<li><a href="{href}"><b>{title}</b></a></li>' for title, href in ENTRIES)
NAV = (
    f'<nav epub:type="toc"><ol>{NAV}</ol></nav><nav><ol><li><a href="c.xhtml">9</a></li></ol></nav>'
)
NCX = "".join(
    f'<navPoint><navLabel><text>{title}</text></navLabel><content src="{href}"/></navPoint>'
    for title, href in ENTRIES
)


@pytest.mark.parametrize(
    ("contents", "kind", "cover"),
    [
        (page(NAV), 'properties="nav"', 'properties="cover-image"'),
        (f"<ncx><navMap>{NCX}</navMap></ncx>", 'media-type="application/x-dtbncx+xml"', ""),
    ],
    ids=["EPUB 3", "EPUB 2"],
)
def test_an_epub_is_read_in_spine_order_with_the_titles_of_its_contents(
    tmp_path, contents, kind, cover
):
    first = (
        '<h1>I</h1><p><span>I</span>t was\n  late<a epub:type="noteref" href="n.xhtml#1">1</a>, at'
        ' 10<sup><a href="#x">2</a></sup>.<span class="pagenum">[Pg 7]</span></p><hr/>'
        '<p>See <a href="#two">2</a>&nbsp;m<sup>2</sup><br/><ruby>猫<rt>ねこ</rt></ruby></p>'
        '<h1>II<a id="two"/></h1><p>Dawn.<p>Noon.'
    )
    files = {
        "c.xhtml": page("<p><![CDATA[Dusk.]]></p>"),
        "n.xhtml": page("<p>A note.</p>"),
        "text/a b.xhtml": page(first),
        "toc": contents,
        "c.png": PNG,
    }
    manifest = (
        '<item id="c" href="c.xhtml"/><item id="n" href="n.xhtml"/>'
        f'<item id="a" href="text/a%20b.xhtml"/><item id="t" href="toc" {kind}/>'
        f'<item id="i" href="c.png" {cover}/>'
    )
    spine = '<itemref idref="a"/><itemref idref="n" linear="no"/><itemref idref="c"/>'
    metadata = (
        "<dc:title>Day</dc:title><dc:creator>Ann</dc:creator><dc:language>en-GB</dc:language>"
        + ("" if cover else '<meta name="cover" content="i"/>')
    )
    path = write_epub(tmp_path / "a.epub", files, manifest, spine, metadata)
    book, options = read_book(path, None, ALL_ON)
    assert (book.title, book.author, book.language, book.cover) == ("Day", "Ann", "en-GB", PNG)
    assert outline(book) == [
        ("One", ["I", "It was late, at 10.", "", "See 2 m2\n猫"]),
        ("Two & more", ["II", "Dawn.", "Noon.", "Dusk."]),
    ]
    assert [c.title for c in chapters_of(book) if c.is_extra] == ["A note."]
    prose = "<think> [laughs] *sighs* <!-- ~~no~~ [pause]"
    assert TextStream.of(prose, Limits(), options).parsed.plain == prose


def test_an_epub_with_no_contents_is_divided_at_its_headings(tmp_path):
    path = simple_epub(tmp_path / "a.epub", "<h2>A</h2>Go.<h2>B</h2>", "<p>Stop.</p>")
    assert outline(read_book(path, None, ALL_ON)[0]) == [("A", ["A", "Go."]), ("B", ["B", "Stop."])]


def encryption(algorithm):
    return {"/META-INF/encryption.xml": f'<e><EncryptionMethod Algorithm="{algorithm}"/></e>'}


def test_an_obfuscated_font_is_not_taken_for_drm(tmp_path):
    fonts = encryption("http://www.idpf.org/2008/embedding")
    book = read_book(simple_epub(tmp_path / "a.epub", "Go.", others=fonts), None, ALL_ON)[0]
    assert outline(book)[0][1] == ["Go."]


@pytest.mark.parametrize(
    ("body", "others", "cut", "message"),
    [
        ("Go.", encryption("http://www.w3.org/2001/04/xmlenc#aes128-cbc"), None, "DRM"),
        ("Go.", {}, -30, "is damaged"),
        ("a" * 2_000_000, {}, None, "zip bomb"),
        ('<!DOCTYPE x [<!ENTITY a "b">]>&a;', {}, None, "XML entity"),
    ],
    ids=["DRM", "cut short", "bomb", "entity"],
)
def test_a_bad_epub_is_refused_with_its_cause(tmp_path, body, others, cut, message):
    path = simple_epub(tmp_path / "a.epub", body, others=others)
    path.write_bytes(path.read_bytes()[:cut])
    with pytest.raises(CommandError, match=message):
        read_book(path, None, ALL_ON)


def pieces(*texts, voices=None, limit_chars=100_000):
    blocks = [Block(Kind.PARAGRAPH, text) if text else Block(Kind.SCENE_BREAK) for text in texts]
    return Divider(voices or {}, limit_chars, 2, 1, True).pieces(Chapter("", blocks))


@pytest.mark.parametrize(
    "text",
    ["It rained all day. " * 300, "天亮了。" * 500, "x" * 3000, "Go [pause:60s] on. " * 100],
    ids=["sentences", "Chinese", "one word", "pauses"],
)
@pytest.mark.parametrize("limit_chars", [200, 100_000])
def test_a_long_paragraph_is_cut_into_pieces_that_a_request_may_hold(text, limit_chars):
    own = pieces(text, limit_chars=limit_chars)
    assert "".join(piece.text for piece in own).replace(" ", "") == text.replace(" ", "")
    for piece in own:
        assert len(piece.text) <= min(limit_chars, 1000) and piece.text[-1] in ".。x]"
        TextStream.of(piece.text, Limits(), ALL_ON)


def test_a_voice_tag_lasts_across_pieces():
    own = pieces('<voice name="b">One.', "", "Two.</voice> Three.", "", "Four.")
    assert [re.sub("<.*?>", "|", piece.text) for piece in own] == [
        "|One.",
        "|Two.| Three.",
        "Four.",
    ]


def test_a_lone_roman_numeral_in_a_heading_is_said_as_a_number():
    headings = [Block(Kind.HEADING, text) for text in ("IV.", "I Am Born", "L. M. Alcott")]
    (piece,) = Divider({}, 1000, 2, 1, True).pieces(Chapter("", headings))
    assert piece.text == "4.\n\nI Am Born\n\nL. M. Alcott"


def test_dialogue_goes_to_its_speakers_and_the_rest_to_the_narrator():
    voices = read_speakers(None, ["alice=a", "Mr. Bob=b", "小明=c"])
    own = pieces(
        "**ALICE:** Is it\nlate?\nMr. Bob (softly): 10:30.\nCarol: No.",
        "She left.",
        "小明：你好。",
        "Alice:",
        "Bye.",
        "The end.",
        voices=voices,
    )
    assert [(piece.speaker, piece.text) for piece in own] == [
        ("alice", "Is it\nlate?"),
        (None, "(softly)"),
        ("mr. bob", "10:30."),
        (None, "Carol: No.\n\nShe left."),
        ("小明", "你好。"),
        ("alice", "Bye."),
        (None, "The end."),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yaml", "Alice: af_bella\nNo: am_adam\n"),
        ("a.json", '{"Alice": "af_bella", "No": "am_adam"}'),
        ("a.csv", "\ufeffCast\r\nCharacter;Voice\r\nAlice; af_bella\r\n\r\nNo;am_adam\r\n"),
    ],
)
def test_a_map_of_speakers_is_read_as_it_is_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_speakers(tmp_path / name, []) == {"alice": "af_bella", "no": "am_adam"}


def test_a_lone_top_heading_is_no_chapter_even_if_the_title_differs(tmp_path):
    text = "---\ntitle: The Lamp, a Tale\n---\n# The Lamp\n\n## One\n\nGo.\n\n## Two\n\nStop.\n"
    assert [title for title, _ in outline(read(tmp_path, "a.md", text))] == ["One", "Two"]
