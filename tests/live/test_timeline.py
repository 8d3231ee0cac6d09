import asyncio
import io
from contextlib import aclosing

import av
import pytest

from loadtest.drills.lossy_proxy import LossyProxy
from onset_client import (
    Audio,
    Client,
    Discard,
    SentenceDone,
    SentenceStarted,
    ServerError,
    Timeline,
    Word,
    Words,
)
from tests.support.server import KEY

TWO = "Go up. Stop now."


def record(server, text, **config):
    """The timeline of a whole utterance, and each sentence's audio and word timings."""

    async def run():
        timeline, sentences = Timeline(), []
        async with Client(server.url, KEY, **{"word_timestamps": True, **config}) as client:
            async for event in client.speak(text, timeline):
                match event:
                    case SentenceStarted():
                        sentences.append((bytearray(), []))
                    case Words(words):
                        sentences[-1][1].extend(words)
                    case Audio(data):
                        sentences[-1][0].extend(data)
        return timeline, sentences

    return asyncio.run(run())


def prefixes(timeline):
    """Each text that was heard, in order."""
    times_ms = range(0, int(timeline.duration_ms) + 10, 5)
    return list(dict.fromkeys(timeline.heard(played_ms=ms).text for ms in times_ms))


def texts(heard):
    return [word.text for word in heard.words]


@pytest.mark.parametrize(
    "parts",
    [
        "|**Yes**,| $4.75 👍🏽.| [pause:300ms] Go| on! 🙂",
        "|我们|付|了|15元。|“谢谢”|你！",
        '|<speak><sub alias="web">WW</sub>,|<break time="200ms"/>then| go.</speak>',
    ],
)
def test_the_callers_own_text_is_heard_a_word_at_a_time(embedded_server, parts):
    parts = parts.split("|")
    timeline, _ = record(embedded_server, text := "".join(parts))
    assert prefixes(timeline) == ["".join(parts[: i + 1]) for i in range(len(parts))]
    whole = timeline.heard(played_ms=timeline.duration_ms)
    assert whole.is_complete and len(whole.words) == len(parts) - 1
    assert all(text[word.start : word.end] == word.text for word in whole.words)


@pytest.mark.parametrize(
    ("config", "bytes_per_ms", "header_bytes"),
    [
        ({"response_format": "pcm", "sample_rate": 44_100}, 88.2, 0),
        ({"response_format": "pcm_f32", "frame_ms": 100}, 96, 0),
        ({"response_format": "mulaw", "frame_ms": 500, "final_pause_ms": 0}, 8, 0),
        ({"response_format": "alaw", "stream_audio": False}, 8, 0),
        ({"response_format": "wav", "sample_rate": 8000}, 16, 44),
    ],
)
def test_a_later_sentence_starts_after_all_earlier_audio(
    embedded_server, config, bytes_per_ms, header_bytes
):
    timeline, sentences = record(embedded_server, TWO, cache=True, **config)
    first_ms, second_ms = ((len(audio) - header_bytes) / bytes_per_ms for audio, _ in sentences)
    assert timeline.duration_ms == pytest.approx(first_ms + second_ms)
    assert first_ms % config.get("frame_ms", first_ms) == 0
    stop = sentences[1][1][0]
    in_pause, before, after = (
        timeline.heard(played_ms=first_ms + ms)
        for ms in (-50, 1000 * stop.end_s - 2, 1000 * stop.end_s)
    )
    assert (in_pause.text, in_pause.cut_word) == ("Go up.", None)
    assert (before.text, texts(before), before.cut_word) == ("Go up.", ["Go", "up"], stop)
    assert (after.text, after.is_complete) == ("Go up. Stop", False)
    assert timeline.heard(played_ms=int(timeline.duration_ms)).is_complete


@pytest.mark.parametrize("format", ["opus", "flac"])
def test_compressed_audio_is_timed_by_the_server(embedded_server, format):
    timeline, sentences = record(embedded_server, TWO, cache=True, response_format=format)
    decoded_s = 0
    for audio, _ in sentences:
        with av.open(io.BytesIO(audio)) as file:
            decoded_s += sum(frame.samples / frame.sample_rate for frame in file.decode(audio=0))
    assert timeline.duration_ms == pytest.approx(1000 * decoded_s, abs=2)
    assert prefixes(timeline) == ["", "Go", "Go up.", "Go up. Stop", TWO]


def test_an_unsplit_utterance_is_heard_a_word_at_a_time(embedded_server):
    timeline, sentences = record(embedded_server, TWO, cache=True, split_granularity="none")
    assert len(sentences) == 1
    assert prefixes(timeline) == ["", "Go", "Go up.", "Go up. Stop", TWO]


@pytest.mark.parametrize("are_asked_for", [False, True])
def test_without_timings_whole_sentences_are_heard(embedded_server, are_asked_for):
    """If they are asked for, this voice sends an empty list, as a fallback voice may."""
    timeline, sentences = record(embedded_server, TWO, voice="hum", word_timestamps=are_asked_for)
    first_ms = len(sentences[0][0]) / 48
    heard = [timeline.heard(played_ms=ms) for ms in (first_ms - 2, first_ms, 10**9)]
    assert [(one.text, one.words) for one in heard] == [("", ()), ("Go up.", ()), (TWO, ())]


def test_compressed_audio_without_timings_is_a_clear_error(embedded_server):
    with pytest.raises(ValueError, match="word_timestamps=True"):
        record(embedded_server, TWO, voice="hum", word_timestamps=False, response_format="mp3")


def test_it_answers_during_an_utterance_and_after_an_interruption(embedded_server):
    async def tokens():
        yield "Go up. Stop"
        await asyncio.Event().wait()

    async def run():
        async with Client(embedded_server.url, KEY, word_timestamps=True) as client:
            assert timeline.heard(played_ms=500).text == ""
            async with aclosing(client.speak(tokens(), timeline)) as events:
                async for event in events:
                    if isinstance(event, Words):
                        assert timeline.heard(played_ms=10**9).text == ""
                    if isinstance(event, SentenceDone):
                        break
            with pytest.raises(ValueError, match="new one"):
                await anext(client.speak("Again.", timeline))

    timeline = Timeline()
    asyncio.run(run())
    assert prefixes(timeline) == ["", "Go", "Go up."]
    assert not timeline.heard(played_ms=10**9).is_complete


def test_an_utterance_that_failed_is_not_complete(embedded_server):
    async def run():
        async with Client(embedded_server.url, KEY, voice="hum") as client:
            return [event async for event in client.speak("Go up. Now crash.", timeline)]

    timeline = Timeline()
    with pytest.raises(ServerError):
        asyncio.run(run())
    heard = timeline.heard(played_ms=10**9)
    assert (heard.text, heard.is_complete) == ("Go up.", False)


def test_after_a_reconnection_the_repeated_audio_counts_and_its_words_do_not(embedded_server):
    # The pause is too much audio to have arrived by the time that the connection is cut.
    text = "Go. Stop right now. [pause:30s]"

    async def run(link):
        sent_ms, resumed_ms, words = 0, None, []
        async with link.listening() as url, Client(url, KEY, word_timestamps=True) as client:
            async for event in client.speak(text, timeline):
                match event:
                    case Words():
                        words = event.words
                    case Audio(data):
                        sent_ms += len(data) / 48
                        if words[0].text == "Stop" and link.connections == 1:
                            link.cut()
                    case Discard():
                        resumed_ms = sent_ms
        return sent_ms, resumed_ms, words

    timeline = Timeline()
    sent_ms, resumed_ms, words = asyncio.run(run(LossyProxy(embedded_server.url)))
    assert timeline.duration_ms == pytest.approx(sent_ms)
    heard = timeline.heard(played_ms=resumed_ms + 1000 * words[2].end_s)
    assert (heard.text, texts(heard)) == (text, ["Go", "Stop", "right", "now"])
    assert prefixes(timeline) == ["", "Go.", "Go. Stop", "Go. Stop right", text]


@pytest.mark.parametrize(
    ("dropped_at_ms", "resumed_ms", "heard_by_then"),
    [(None, 3500, "A. B C"), (2200, 2200, "A. B"), (400, 1000, "A.")],
)
def test_after_a_discard_only_what_the_player_played_counts(
    dropped_at_ms, resumed_ms, heard_by_then
):
    """Each word lasts a second, and the connection is lost in the middle of "D"."""
    timeline, text = Timeline(), "A. B C D."
    first = [SentenceStarted("A.", 0, 2, 8000), Words((Word("A", 0, 1, 0, 1),))]
    words = tuple(Word(text[3 + 2 * i], 3 + 2 * i, 4 + 2 * i, i, i + 1) for i in range(3))
    second = [SentenceStarted("B C D.", 3, 9, 8000), Words(words)]
    for event in (*first, Audio(b"", 1.0), SentenceDone(), *second, Audio(b"", 2.5), Discard()):
        timeline._record(event, text)
    if dropped_at_ms:
        timeline.drop_unplayed(played_ms=dropped_at_ms)
    assert timeline.heard(played_ms=10**9).text == heard_by_then
    for event in (*second, Audio(b"", 3.0), SentenceDone()):
        timeline._record(event, text)
    heard = [timeline.heard(played_ms=resumed_ms + ms) for ms in (500, 2500, 3000)]
    assert [one.text for one in heard] == [heard_by_then, "A. B C", text]
    assert (heard[1].cut_word, heard[2].cut_word) == (words[2], None)
    assert texts(heard[2]) == ["A", "B", "C", "D"]
    with pytest.raises(ValueError, match="on a Discard"):
        timeline.drop_unplayed(played_ms=0)


@pytest.mark.parametrize("played_ms", [-1, float("nan")])
def test_an_impossible_position_is_refused(played_ms):
    with pytest.raises(ValueError, match="0 or more"):
        Timeline().heard(played_ms=played_ms)
