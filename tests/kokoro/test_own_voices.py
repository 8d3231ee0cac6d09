"""An operator's own voice files, which are calibrated once and then stream."""

import logging
import shutil
from dataclasses import replace

import numpy as np
import pytest

from engines.contract import EngineOptions
from engines.kokoro.calibration.distance import log_mel_distance_db
from engines.kokoro.corrections import Corrections
from engines.kokoro.engine import Kokoro
from engines.kokoro.model import Model
from tests.support.kokoro import decode, exact, run, segment
from tests.support.sound import RATE, is_speech

pytestmark = [pytest.mark.slow, pytest.mark.uses("model")]

MINE = (("af_mine", 1.0),)


@pytest.fixture(scope="module")
def options(model_files, user_settings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    voices = shutil.copytree(model_files.voices, folder / "voices")
    for path in (model_files.graph.parent, model_files.tokenizer):
        (folder / path.name).symlink_to(path)
    heart, fenrir = (np.fromfile(voices / f"{n}.bin", "<f4") for n in ("af_heart", "am_fenrir"))
    (1.5 * heart - 0.5 * fenrir).tofile(voices / "af_mine.bin")
    (np.nan * heart).tofile(voices / "af_damaged.bin")
    return EngineOptions(("en",), user_settings.cache_dir, folder)


@pytest.fixture(scope="module")
def own(options):
    return Model(options)


def test_it_is_offered_and_streams(options, own):
    assert "af_mine" in [voice.id for voice in Kokoro(options).capabilities.voices]
    _, windows = run(own, segment("Your order is on its way.", "af_mine"), budget_s=0)
    assert max(map(len, windows)) <= 0.2 * RATE and is_speech(np.concatenate(windows))


def test_its_correction_brings_it_nearer_to_the_published_vocoder(own):
    decoding = decode(own, "Could you spell your surname for me?", MINE)
    reference, _ = exact(own, decoding)

    def distance_db(correction):
        stream, windows = own.stages.open(decoding, 0, decoding.frames, correction), []
        while stream.frames_left:
            windows.append(stream.advance(1))
        return log_mel_distance_db(reference, np.concatenate(windows))

    assert distance_db(own.corrections(MINE)) < min(1.5, distance_db(None))


def test_a_blend_takes_its_share_of_the_correction(own):
    blend = (("af_mine", 0.25), ("af_heart", 0.75))
    np.testing.assert_array_equal(own.corrections(blend), own.corrections(MINE) / 4)
    assert own.corrections((("af_heart", 1.0),)) is None


@pytest.mark.longest
def test_a_damaged_calibration_is_made_again(options, own, tmp_path):
    (tmp_path / "graphs").symlink_to(options.cache_dir / "graphs")
    shutil.copytree(options.cache_dir / "corrections", tmp_path / "corrections")
    for file in tmp_path.glob("corrections/*/af_mine-*/*.npy"):
        file.write_bytes(file.read_bytes()[:200])
    elsewhere = replace(options, cache_dir=tmp_path)
    again = Corrections(own.files, elsewhere, own.tokenizer, own.phonemizer)
    np.testing.assert_allclose(again(MINE), own.corrections(MINE), atol=1e-4)


def test_it_is_calibrated_once_and_a_damaged_one_is_named(options, own, caplog):
    with caplog.at_level(logging.INFO):
        again = Corrections(own.files, options, own.tokenizer, own.phonemizer)
    np.testing.assert_array_equal(again(MINE), own.corrections(MINE))
    assert "af_mine" not in caplog.text and "af_damaged cannot speak" in caplog.text
