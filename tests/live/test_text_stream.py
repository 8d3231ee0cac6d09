import asyncio
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serve_app.settings import Limits
from serve_app.speech.errors import TooLargeError
from serve_app.speech.text_stream import TextStream
from serve_app.text.options import TextOptions
from serve_app.text.sentence import Sentence
from serve_app.text.splitting import split


def released(deltas, by_clause=True):
    """The pieces that each delta lets go, and last those that the end does."""

    async def run():
        text_stream, steps = (
            TextStream(Limits(), TextOptions(markdown=False), by_clause=by_clause, pause_s=1000),
            [],
        )

        async def take_all():
            while sentence := await text_stream.peek():
                text_stream.take(sentence)
                steps[-1].append(Sentence(sentence.start, sentence.end, sentence.boundary))

        taking = asyncio.create_task(take_all())
        for delta in (*deltas, None):
            steps.append([])
            text_stream.finish() if delta is None else text_stream.add(delta)
            await asyncio.sleep(0)
        await taking
        return steps

    return asyncio.run(run())


def texts(*deltas):
    return [["".join(deltas)[p.start : p.end] for p in step] for step in released(deltas)]


@pytest.mark.parametrize(
    ("deltas", "expected"),
    [
        (
            ["It costs $4.", "75 at shop.", "example.org today."],
            [[], [], [], ["It costs $4.75 at shop.example.org today."]],
        ),
        (["We opened in 2019.", " C"], [[], ["We opened in 2019."], ["C"]]),
        (["(Mind the step.", ") Welcome."], [[], ["(Mind the step.)"], ["Welcome."]]),
        (["好的。", "我马上"], [[], ["好的。"], ["我马上"]]),
        (["Call Dr.", " The", "a now."], [[], [], [], ["Call Dr. Thea now."]]),
        (["Call the Dr.", " The", " end."], [[], [], ["Call the Dr."], ["The end."]]),
        (
            ["Bring tape etc.", " Then call Dr. Osei."],
            [[], ["Bring tape etc."], ["Then call Dr. Osei."]],
        ),
        (["It is 1,", "000, or", " so."], [[], ["It is 1,000,"], [], ["or so."]]),
        (["To do\n", "1", ". Wash"], [[], [], ["To do"], ["1. Wash"]]),
    ],
)
def test_a_piece_goes_as_soon_as_nothing_could_change_it(deltas, expected):
    assert texts(*deltas) == expected


def test_only_the_opening_is_cut_at_its_clauses():
    text = "Sure, I can help you with that today, Sam. First, open it, and wait. Done."
    assert [piece for step in texts(text) for piece in step] == [
        "Sure,",
        "I can help you with that today,",
        "Sam.",
        "First, open it, and wait.",
        "Done.",
    ]


@pytest.mark.parametrize(
    "marked",
    [
        "I have looked into your account| and it seems the very last payment did not go through.",
        "The new rules will apply to all the customers| in the northern region from next month on.",
        "今天下午我们一起去城外那条很长的|河边散步然后回家吃饭看电视睡觉",
    ],
)
def test_an_opening_with_no_punctuation_goes_by_its_thirteenth_word(marked):
    deltas = re.findall(r"\s*[a-zA-Z.]+|..", marked.replace("|", ""))
    assert texts(*deltas)[12] == [marked.split("|")[0]]


@pytest.mark.parametrize(
    "marked",
    [
        "Your parcel left our warehouse in Leeds this morning| and",
        "Keep the small button on the back pressed down| until",
        "The first payment went through on Monday as usual| but you",
    ],
)
def test_a_long_opening_goes_as_soon_as_a_new_phrase_begins(marked):
    *before, last, _ = texts(*re.findall(r"\s*\S+", marked.replace("|", "")))
    assert last == [marked.split("|")[0]] and not any(before)


def test_a_word_that_only_begins_like_a_conjunction_is_no_place_to_cut():
    text = "You will need to press the big red button twice."
    assert texts(*text)[-1] == [text]


FRAGMENTS = st.sampled_from(
    [
        *" .,!?\"'()\n\r。，”…—-:\u0301",
        *("Dr", "Dr. ", "a", "The", "The ", "A. ", "etc. ", "No. ", "3", "12", "1. ", "好", "的"),
        *(
            "and ",
            "but",
            "word " * 4,
            "word " * 5,
            "word " * 35,
            "河" * 20,
            "河" * 70,
            "7" * 60,
            "." * 40,
            "x" * 150,
        ),
    ]
)


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(st.lists(FRAGMENTS, max_size=25).map("".join), st.sampled_from([1, 2, 3, 7, 50]))
def test_how_the_text_is_chopped_never_changes_the_pieces(text, size):
    deltas = [text[i : i + size] for i in range(0, len(text), size)]

    def flat(deltas, by_clause):
        return [piece for step in released(deltas, by_clause) for piece in step]

    pieces = flat(deltas, True)
    assert pieces == flat([text], True)
    assert flat(deltas, False) == list(split(text))
    said = "".join(text[piece.start : piece.end] for piece in pieces)
    assert list(filter(str.isalnum, said)) == list(filter(str.isalnum, text))


def test_a_pause_flushes_unless_the_listener_has_plenty_left():
    async def run():
        text_stream = TextStream(Limits(), pause_s=0.01)
        text_stream.add("It is ready.")
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(text_stream.peek(slack_s=60), 0.1)
        assert (await text_stream.peek()).end == 12

    asyncio.run(run())


@pytest.mark.parametrize(
    "marked",
    [
        *("Your total is |$1,", "Your total is |$45.", "Take the |pres", "It is |$2.5 mil"),
        *("It costs |5 ", "Pay |EUR 1 20", "Call |(555) 12", "Ask |Dr. Sm", "Ask |Dr.", "At |5:"),
        *(
            "See |www.example.",
            "Open |https:",
            "I |don'",
            "A |well-",
            "好的，|我去银",
            "好，|共1,2",
        ),
        *("Hello there.|", "Sure,|", "Is it 5?|", "Up 50%.|", 'He said "go."|', "你好。|"),
    ],
)
def test_a_pause_keeps_back_a_word_or_amount_that_may_be_unfinished(marked, monkeypatch):
    monkeypatch.setattr("serve_app.speech.text_stream.UNFINISHED_S", 1000)

    async def run():
        text_stream = TextStream(Limits(), by_clause=False, pause_s=0)
        text_stream.add(marked.replace("|", ""))
        text_stream.take(sentence := await asyncio.wait_for(text_stream.peek(), 10))
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(text_stream.peek(), 0.01)
        return text_stream.parsed.plain[: sentence.end]

    assert asyncio.run(run()) == marked.split("|")[0].strip()


@pytest.mark.parametrize("text", ["It costs $4.", "Use `ls", "So *very"])
def test_a_much_longer_silence_releases_it(text, monkeypatch):
    monkeypatch.setattr("serve_app.speech.text_stream.UNFINISHED_S", 0.05)

    async def run():
        text_stream = TextStream(Limits(), pause_s=0)
        text_stream.add(text)
        text_stream.take(await text_stream.peek())
        return text_stream.written(await asyncio.wait_for(text_stream.peek(), 10))[1]

    assert asyncio.run(run()) == len(text)


def test_a_tool_call_that_is_still_arriving_does_not_hold_up_the_words_before_it():
    async def run():
        text_stream = TextStream(Limits(), pause_s=0.5)
        text_stream.add("Let me check.<tool_call>")
        waiting = asyncio.create_task(text_stream.peek())
        async with asyncio.timeout(10):
            while not waiting.done():
                await asyncio.sleep(0.01)
                text_stream.add("x")
        return waiting.result().end

    assert asyncio.run(run()) == len("Let me check.")


def test_text_over_the_limit_is_an_error_and_is_not_kept():
    text_stream = TextStream(Limits(text_chars=5))
    text_stream.add("Hi. ")
    text_stream.add("There")
    with pytest.raises(TooLargeError):
        asyncio.run(text_stream.peek())
    assert text_stream.text == "Hi. "


def flushed(*pieces, force=True):
    """The sentences that are ready after each piece has been added and flushed, all at once."""

    async def run():
        text_stream, said = TextStream(Limits(), by_clause=False, pause_s=1000), []
        for piece in pieces:
            text_stream.add(piece)
            text_stream.flush(force=force)

        async def take_all():
            while sentence := await text_stream.peek():
                text_stream.take(sentence)
                said.append(text_stream.parsed.plain[sentence.start : sentence.end])

        taking = asyncio.create_task(take_all())
        for _ in range(50):
            await asyncio.sleep(0)
        taking.cancel()
        return said

    return asyncio.run(run())


def test_each_flush_ends_a_sentence_with_no_wait():
    assert flushed("It is $4.", "", "Then one. And two") == ["It is $4.", "Then one.", "And two"]
    assert flushed("<think>Not this. ", "Nor this.</think>This.") == ["This."]


def test_a_flush_that_is_not_forced_waits_for_open_markup():
    assert flushed("Say <spell>A. ", force=False) == []
    assert len(flushed("Say <spell>A. ", "B</spell>.", force=False)) == 1
