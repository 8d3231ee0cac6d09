import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serve_app.text.boundaries import Boundary
from serve_app.text.splitting import split, split_next
from tests.support.growth import in_linear_time


def pieces(text):
    return [text[piece.start : piece.end] for piece in split(text)]


def letters(text):
    return [character for character in text if character.isalnum()]


@pytest.mark.parametrize(
    "marked",
    [
        "One. |Two! |Three? |Four",
        "all in lower case. |still two.",
        "Nr. 5 kommt am 3. Oktober, d. h. bald, z. B. morgen bzw. heute. |I am 35. |Go.",
        "Pack rope, tape, etc. |Then call Dr. Osei.",
        "Bring pens, paper, etc. and a map, e.g. This one.",
        "J. K. Rowling met Mrs. Lee at 5 p.m. Tuesday in the U.S. |They had tea.",
        "It costs $4.75 at shop.example.org today. |See No. 5 or .5 of it.",
        "No. 5 left St. Louis at 9 a.m. Tuesday with approx. 5 bags. |It's 2 a.m. |Go to bed.",
        "Come by 6 p.m. |Dinner is at 7 p.m. Eastern, or 9 a.m. Jan. 5 at 2 p.m. ET.",
        "At 5 p.m. John took the 8:15 p.m. Amtrak train.",
        "The mtg. is at 77 Mass. Ave. if the temp. is 20 deg. or more.",
        "DUE JAN. 15 2020 AT 9 ELM ST. IN APT. 4. |SEE DR. LEE ON OAK AVE. |THANK YOU.",
        "It is due jan. 15, dep. 0745. |She took the SAT. |Scores rose.",
        "We opened in 2019. |Come by.",
        "I said no. |Bob agreed.",
        "(Mind the step.) |Welcome.",
        'He said "Go." |"Why?" she asked.',
        "Well... maybe. |Wait… |What?!",
        "Done. |-7 is cold. |$5 is cheap.",
        "**Stop.** |Go on. !!! ...",
        "好的。|我马上来！|真的吗？|对",
        "他说：“走吧。”|“去哪儿？”|我问。",
        '"好。"|他走了。|"再见。"',
        "圆周率是３．１４。|好!|是吗?|嗯……也许。",
        "यह ठीक है। |चलो।",
        "Wait 5 min. and stir. |Add 2 tsp. |Bob will come in. |then go.",
        "La Sra. Ruiz y la Dra. Paz viven en la Av. Sol, núm. 4. |Vamos.",
        "Mme. Roux et M. Petit, av. Foch. |Voilà.",
        "Il Sig. Neri e la Dott.ssa Riva, ecc. sono qui. |Bene.",
        "डॉ. शर्मा और प्रो. के. एल. राव आए हैं. |चलो।",
        "A line that is\nwrapped by the\r\nEditor goes on.\r\n|Next.",
        "Shopping\n|Milk and eggs\n|- bread\n|1. Wash it.\n|2. Dry it.",
    ],
)
def test_text_is_cut_at_sentence_ends_only(marked):
    assert pieces(marked.replace("|", "")) == [part.strip() for part in marked.split("|")]


@pytest.mark.parametrize(
    "text",
    [
        "Come at 5 p.m. Monday or 6 p.m. Money is due.",
        "On Sat. Theo came at 5 ft. Then left.",
        "SEE DR. THEO ON ELM ST. THE SAT. Then go.",
        "Wait 5 min. and 2 hrs. Bob is No. 4 est. 1990. Go.",
    ],
)
def test_a_cut_after_an_abbreviation_does_not_depend_on_how_the_text_arrives(text):
    for length in range(len(text)):
        assert split_next(text[:length], 0, is_whole=False) in (None, split_next(text, 0))


def test_each_piece_says_what_follows_it():
    text = "Title\r\n\r\nOne. " + "word " * 30 + "pause, " + "word " * 80 + "end."
    assert [piece.boundary for piece in split(text)] == [
        Boundary.PARAGRAPH,
        Boundary.SENTENCE,
        Boundary.CLAUSE,
        Boundary.WORD,
        Boundary.SENTENCE,
    ]


def test_a_long_sentence_is_cut_at_a_clause_near_its_middle():
    first, second = "Well, " + "one " * 28 + "1,000 at 3:30,", "two " * 30 + "stop, okay."
    assert pieces(f"{first} {second}") == [first, second]
    clause = "今天我们去河边散步" * 4
    assert pieces(f"{clause}，{clause}。") == [f"{clause}，", f"{clause}。"]


def test_text_without_punctuation_is_cut_between_words():
    text = "red green blue " * 60 + "finish"
    assert " ".join(pieces(text)) == text
    assert all(len(piece) <= 325 for piece in pieces(text))


def test_chinese_without_punctuation_keeps_its_latin_words_whole():
    text = "今天我们发email" * 60
    assert "".join(pieces(text)) == text
    assert sum(piece.count("email") for piece in pieces(text)) == 60
    assert max(map(len, pieces("河" * 500))) <= 98


def test_the_last_of_many_chinese_sentences_is_kept():
    sentences = ["今天我们去河边散步。"] * 40 + ["到此结束。"]
    assert pieces("".join(sentences)) == sentences


@pytest.mark.parametrize("text", ["", " \n", "...", "\ufeff\x00", "🚀 — ！", "❤️"])
def test_nothing_speakable_gives_no_pieces(text):
    assert pieces(text) == []


def test_byte_order_marks_and_control_characters_are_left_out():
    assert pieces("\ufeffHi.\x00Bye.\x1a") == ["Hi.", "Bye."]


@pytest.mark.parametrize(
    "unit", [".", " ", "7", "a", "\n", ")", "河", "\u0301", "a.", ". ", "A. ", "a, ", '好。"']
)
def test_hostile_text_is_split_quickly_into_short_pieces(unit):
    def text(chars):
        return "x" + unit * (chars // len(unit)) + "y"

    parts = in_linear_time(lambda chars: pieces(text(chars)), 100_000)
    assert letters("".join(parts)) == letters(text(100_000))
    assert max(map(len, parts)) < 400


FRAGMENTS = st.sampled_from(
    [
        *" .,!?\"'()\n\r。，”…—-\u0301\ufeff",
        "Dr",
        "a",
        "The",
        "3",
        "好",
        "word " * 35,
        "河" * 70,
        "." * 200,
    ]
)


@settings(derandomize=True, database=None, max_examples=200, deadline=None)
@given(st.lists(FRAGMENTS | st.text(st.characters(max_codepoint=0x52F), max_size=4)).map("".join))
def test_no_letter_is_lost_and_no_piece_is_silent(text):
    parts = pieces(text)
    assert letters("".join(parts)) == letters(text)
    assert all(letters(part) for part in parts)
    offsets = [offset for piece in split(text) for offset in (piece.start, piece.end)]
    assert offsets == sorted(offsets)
