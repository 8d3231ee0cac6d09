import json
from dataclasses import replace

import numpy as np
import pytest

from engines.contract import (
    EngineError,
    EngineOptions,
    Resume,
    UnspeakableError,
)
from engines.kokoro.engine import Kokoro
from engines.kokoro.synthesis import KokoroSynthesis
from tests.support.kokoro import run, segment, spoken
from tests.support.sound import RATE, is_speech, silences_s


def test_a_segment_has_no_silence_at_its_ends_and_no_click(model):
    _, windows = run(model, segment("Fish and chips."), budget_s=0)
    samples = np.concatenate(windows)
    loud = np.flatnonzero(abs(samples) > 0.01)
    assert max(map(len, windows)) <= 0.1 * RATE
    assert loud[0] < 0.15 * RATE and len(samples) - loud[-1] < 0.25 * RATE
    assert samples[0] == samples[-1] == 0 and samples.dtype == np.float32


@pytest.mark.parametrize("text", ["Turn right.", "Thanks.", "Fine.", "Hello.", "Is it?"])
def test_only_background_noise_is_dropped_from_the_start(model, text):
    token, windows = run(model, segment(text))
    fingerprint, (*timing, quiet) = json.loads(token)
    # A token with no count of quiet samples, as an older replica sends, keeps them all.
    untrimmed = json.dumps([fingerprint, timing]).encode()
    whole = spoken(model, replace(segment(text), resume=Resume(untrimmed, 0)))
    trimmed, fade = np.concatenate(windows), RATE // 200
    np.testing.assert_allclose(trimmed[fade:], whole[quiet + fade :], atol=1e-4)
    assert abs(whole[:quiet]).max(initial=0) < 10 ** (-50 / 20)
    assert abs(trimmed[: 2 * fade]).max() >= 10 ** (-50 / 20)


def test_speed_runs_from_a_quarter_to_four(model):
    slow, usual, fast = (spoken(model, segment("Hello.", speed=s)) for s in (0.25, 1, 4))
    assert len(slow) > 2.5 * len(usual) > 4 * len(fast) > 0
    assert is_speech(slow)


@pytest.mark.parametrize("speed", [2.1, 4])
def test_fast_speech_streams(model, speed):
    _, windows = run(model, segment("Fish and chips, and mushy peas.", speed=speed), budget_s=0)
    assert max(map(len, windows)) <= 0.1 * RATE and is_speech(np.concatenate(windows))


def test_given_phonemes_are_said_instead_of_the_text(model):
    phonemes = model.phonemizer(segment("Yes.").spans)
    given = spoken(model, segment("anything else", phonemes=phonemes))
    np.testing.assert_array_equal(given, spoken(model, segment("Yes.")))


def test_text_with_no_sound_is_refused(model):
    with pytest.raises(UnspeakableError):
        run(model, segment("…"))


@pytest.fixture(scope="module")
def unbroken(model):
    original = segment("Pick up where we left off.")
    return original, *run(model, original)


@pytest.mark.parametrize("sample", [1, 7001, 25_000])
def test_a_resumed_segment_goes_on_from_the_very_sample(model, unbroken, sample):
    original, token, windows = unbroken
    rest = spoken(model, replace(original, resume=Resume(token, sample)))
    np.testing.assert_allclose(rest, np.concatenate(windows)[sample:], atol=1e-4)


def test_an_ellipsis_is_a_pause_that_timings_and_a_resume_allow_for(model):
    original = replace(segment("Well... maybe."), timings=True)
    token, windows = run(model, original)
    whole = np.concatenate(windows)
    assert silences_s(whole) == pytest.approx([0.3], abs=0.01)
    synthesis = KokoroSynthesis(model, original)
    well, maybe = next(e.words for _ in range(9) for e in synthesis.step(0))
    assert maybe.start_s - well.end_s >= 0.3
    sample = round((maybe.start_s - 0.2) * RATE)
    rest = spoken(model, replace(original, resume=Resume(token, sample)))
    np.testing.assert_allclose(rest, whole[sample:], atol=1e-4)


def test_the_token_decides_the_timing_and_not_this_replica(model):
    token, windows = run(model, segment("Hello."))
    resumed = replace(segment("Hello.", speed=2), resume=Resume(token, 0))
    assert len(spoken(model, resumed)) == sum(map(len, windows))


def test_a_token_from_another_model_or_text_is_refused(model):
    token, _ = run(model, segment("No."))
    foreign = token.replace(model.files.fingerprint.encode(), b"another")
    for text, offered in (("No.", foreign), ("Not this.", token)):
        with pytest.raises(EngineError, match="another model"):
            run(model, replace(segment(text), resume=Resume(offered, 0)))


@pytest.mark.slow
def test_a_segment_over_the_phoneme_limit_loses_none_and_resumes_in_its_second_part(model):
    long = segment("red green blue " * 36 + "finish", speed=4)
    synthesis = KokoroSynthesis(model, long)
    token = next(e.resume_token for _ in range(9) for e in synthesis.step(0))
    parts = json.loads(token)[1:]
    phonemes = len(model.phonemizer(long.spans))
    assert len(parts) == 2 and sum(len(durations) - 2 for durations, *_ in parts) == phonemes - 1
    samples = sum((stop - start) * 300 - quiet for _, start, stop, quiet in parts)
    tail = spoken(model, replace(long, resume=Resume(token, samples - RATE // 2)))
    assert len(tail) == RATE // 2 and abs(tail).max() > 0.02


def test_a_voice_file_that_is_too_short_is_named(tmp_path):
    (tmp_path / "voices").mkdir()
    (tmp_path / "voices/af_mine.bin").write_bytes(b"0" * 1000)
    with pytest.raises(EngineError, match=r"af_mine\.bin is too short"):
        Kokoro(EngineOptions(("en",), tmp_path, model_dir=tmp_path))
