"""Piper with real voices, beside the piper-tts package."""

import json
import shutil

import numpy as np
import pytest
import soxr

from engines.contract import Audio, Done, EngineError, EngineOptions, Segment, Span
from engines.piper.engine import Piper
from engines.piper.voices import DEFAULT_VOICES, locate
from tests.support.platform import platform

LJ, CORI = "en_US-ljspeech-medium", "en_GB-cori-high"
TEXT = "She opened the old letter slowly, and I asked: is it any use?"


def loaded(settings, voices, **options):
    quiet = {"noise_scale": 0, "noise_w": 0}
    engine = Piper(EngineOptions(("en",), settings.cache_dir, voices=voices, own=quiet, **options))
    engine.load()
    return engine


def windows(engine, voice, text=TEXT, budget_s=0.3):
    synthesis = engine.open(Segment((Span(text, "en", 0, len(text)),), ((voice, 1.0),)))
    events = []
    while Done() not in events[-1:]:
        events += synthesis.step(budget_s)
    return [event.samples for event in events if isinstance(event, Audio)]


def by_the_package(graph, **options):
    from piper import PiperVoice, SynthesisConfig

    config = SynthesisConfig(noise_scale=0, noise_w_scale=0, normalize_audio=False, **options)
    (chunk,) = PiperVoice.load(graph).synthesize(TEXT, config)
    return chunk.audio_float_array


@pytest.fixture(scope="module")
def lj_files(user_settings):
    return locate(LJ, EngineOptions(("en",), user_settings.cache_dir))


@pytest.mark.parametrize("voice", [LJ, pytest.param(CORI, marks=pytest.mark.slow)])
def test_with_the_noise_off_its_windows_are_the_packages_audio(user_settings, need, voice):
    need("piper", "bench")
    made = windows(loaded(user_settings, (voice,)), voice, budget_s=0)
    assert len(made) > 5
    whole = by_the_package(user_settings.cache_dir / "piper" / f"{voice}.onnx")
    np.testing.assert_allclose(np.concatenate(made), whole, atol=1e-5)


@pytest.mark.slow
def test_whisper_reads_it_back_and_a_long_run_of_words_loses_none(recogniser):
    text = "Your table for four is ready. Please come to the front desk."
    with platform({"piper": {"engine": "piper", "languages": "en"}}) as onset:
        heard = recogniser.transcribe(onset.say(text).samples, 24_000, "en")
        numbers = " ".join(["777,777"] * 12)
        words = [w for start in onset.say(numbers, timings=True).starts for w in start.words]
    assert recogniser.english_words(heard) == recogniser.english_words(text)
    assert [numbers[word.start : word.end] for word in words] == numbers.split()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_each_speaker_of_a_16_khz_voice_matches_the_package(
    user_settings, need, lj_files, tmp_path
):
    """The model is Piper's own class with random weights, for want of a published one here."""
    need("piper", "bench")
    need("torch", "gpu")
    import torch
    from piper.train.vits.models import SynthesizerTrn

    torch.manual_seed(0)
    sizes = (256, 513, 32, 32, 32, 64, 2, 2, 3, 0.0, "2", (3, 5, 7), ((1, 2), (2, 6), (3, 12)))
    model = SynthesizerTrn(*sizes, (8, 8, 4), 64, (16, 16, 8), n_speakers=3, gin_channels=16).eval()
    model.dec.remove_weight_norm()
    model.forward = lambda ids, lengths, s, sid: model.infer(
        ids, lengths, sid=sid, noise_scale=s[0], length_scale=s[1], noise_scale_w=s[2]
    )[0].unsqueeze(1)
    torch.onnx.export(
        model,
        (torch.ones(1, 50).long(), torch.tensor([50]), torch.ones(3), torch.tensor([0])),
        graph := tmp_path / "en_GB-choir-low.onnx",
        opset_version=15,
        input_names=["input", "input_lengths", "scales", "sid"],
        output_names=["output"],
        dynamic_axes={"input": {1: "phonemes"}},
        dynamo=False,
    )
    speakers = {"num_speakers": 3, "speaker_id_map": {"Ann": 0, "Bob": 1, "Cy": 2}}
    described = json.loads(lj_files[1].read_bytes()) | speakers | {"audio": {"sample_rate": 16_000}}
    graph.with_suffix(".onnx.json").write_text(json.dumps(described))

    names = ("en_GB-choir-low", "en_GB-choir-low:bob", "en_GB-choir-low:2")
    engine = loaded(user_settings, names, model_dir=tmp_path)
    made = [np.concatenate(windows(engine, name, budget_s=0)) for name in names]
    assert len({one.tobytes() for one in made}) == 3
    for speaker, samples in enumerate(made):
        whole = soxr.resample(by_the_package(graph, speaker_id=speaker), 16_000, 22_050)
        np.testing.assert_allclose(samples, whole, atol=1e-5)


def test_every_default_is_a_published_voice(lj_files):
    published = json.loads(lj_files[0].with_name("voices.json").read_bytes())
    assert set(DEFAULT_VOICES.values()) <= published.keys()


@pytest.mark.parametrize(
    ("voice", "message"),
    [
        ("thorsten", "is not like de_DE-thorsten-medium"),
        ("en_US-ljspech-medium", f"Did you mean {LJ}?"),
        (f"{LJ}:anna", "no speaker anna"),
    ],
)
def test_a_wrong_name_is_explained(user_settings, lj_files, voice, message):
    with pytest.raises(EngineError, match=message):
        loaded(user_settings, (voice,))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "\ufeff" + text.replace("\n", "\r\n"), "Cannot use"),
        (lambda text: text.replace('"espeak",', '"pinyin",'), "needs pinyin phonemes"),
        (lambda text: text[:100], "not a Piper voice's"),
    ],
)
def test_a_voice_of_ones_own_that_is_damaged_is_explained(
    user_settings, lj_files, tmp_path, change, message
):
    described = shutil.copy(lj_files[1], tmp_path)
    with pytest.raises(EngineError, match="is missing"):
        loaded(user_settings, (LJ,), model_dir=tmp_path)
    (tmp_path / lj_files[0].name).write_text("version https://git-lfs")
    (tmp_path / described).write_bytes(change(lj_files[1].read_text()).encode())
    with pytest.raises(EngineError, match=message):
        loaded(user_settings, (LJ,), model_dir=tmp_path)
