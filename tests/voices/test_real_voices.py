"""The operator's voices on the real model: in the library, in one process, and on Ray."""

from contextlib import contextmanager

import numpy as np
import psutil
import pytest

from engines.kokoro.calibration.distance import log_mel_distance_db
from engines.kokoro.torch_file import torch_file
from onset_tts import Onset
from tests.support.duplex import audio, duplex
from tests.support.programs import Redis
from tests.support.server import running, wait_until
from tests.support.sound import RATE, from_pcm, is_speech

pytestmark = [pytest.mark.slow, pytest.mark.uses("model")]

VOICES = "/v1/audio/voices"
TEXT = "Your order is on its way."


@pytest.fixture
def published(model_files):
    return lambda name: np.fromfile(model_files.voices / f"{name}.bin", "<f4").reshape(510, 1, 256)


@pytest.fixture
def cache_dir(user_settings, model_files, tmp_path):
    """Has the model and its graphs, but no voice's calibration."""
    (folder := tmp_path / "cache").mkdir()
    for path in user_settings.cache_dir.iterdir():
        if path.name != "corrections":
            (folder / path.name).symlink_to(path)
    return folder


@contextmanager
def serving(folder, cache_dir, *flags, **settings):
    usual = {"languages": "en", "cache_dir": str(cache_dir), "admission": {"wait_s": 100}}
    settings = usual | {"key_limits": {"manage_voices": True}} | settings
    with running(folder, settings, *flags) as server:
        server.wait_for("/health/ready")
        yield server


def sounds_alike(pcm, other):
    """Calibration can move a sentence's trimmed start by a millisecond, but not its end."""
    distances_db = []
    for one, two in zip(sentences_in(pcm), sentences_in(other), strict=True):
        assert is_speech(one) and abs(len(one) - len(two)) < RATE / 100
        length = min(len(one), len(two))
        distances_db.append(log_mel_distance_db(one[-length:], two[-length:]))
    return max(distances_db) < 1


def sentences_in(pcm):
    samples = from_pcm(pcm)
    sounding = np.flatnonzero(samples)
    runs = np.split(sounding, np.flatnonzero(np.diff(sounding) > RATE / 10) + 1)
    return [samples[run[0] : run[-1]] for run in runs]


def calibrations(server):
    children = psutil.Process(server.process.pid).children(recursive=True)
    return [child for child in children if "engines.kokoro.calibrator" in child.cmdline()]


def test_an_uploaded_voice_streams_at_once_and_a_stream_outlives_it(tmp_path, cache_dir, published):
    with serving(tmp_path, cache_dir, voices_dir=str(tmp_path / "voices")) as server:
        george, sky = (torch_file(published(name)) for name in ("bm_george", "af_sky"))
        server.http.put(f"{VOICES}/Narrator?language=en-GB", content=george).raise_for_status()
        with duplex(server, voice="narrator") as wire:
            wire.write(f"{TEXT} {TEXT}")
            first = wire.until("audio.done")
            wait_until(lambda: calibrations(server))
            (calibration,) = calibrations(server)
            wait_until(lambda: calibration.nice() == 19)

            server.http.put(f"{VOICES}/narrator", content=sky).raise_for_status()
            replaced = server.speak(TEXT, voice="narrator").content
            server.http.delete(f"{VOICES}/narrator").raise_for_status()
            rest = wire.say()
        assert server.speak(TEXT, voice="narrator").status_code == 404
        assert len([message for message in first if message["type"] == "bytes"]) > 2
        as_published = server.speak(f"{TEXT} {TEXT}", voice="bm_george").content
        assert sounds_alike(audio(first + rest), as_published)
        assert sounds_alike(replaced, server.speak(TEXT, voice="af_sky").content)
        unfinished = calibrations(server)
    assert not psutil.wait_procs(unfinished, 5)[1]


@pytest.mark.longest
def test_calibration_ends_in_the_background_and_is_kept_for_the_library(
    tmp_path, cache_dir, published, caplog
):
    (folder := tmp_path / "voices").mkdir()
    shift = np.random.default_rng(0).normal(0, 0.1, 256)
    np.save(folder / "Far Away.npy", published("af_heart") + shift)
    with serving(tmp_path, cache_dir, voices_dir=str(folder)) as server:
        before = server.speak(TEXT, voice="far away").content
        wait_until(lambda: "Calibrated the voice Far Away" in server.output, 600)
        after = server.speak(TEXT, voice="far away").content
    assert not sounds_alike(before, after)

    np.save(folder / "near.npy", published("af_heart"))
    with caplog.at_level("INFO"), Onset("en", voices_dir=folder, cache_dir=cache_dir) as onset:
        assert sounds_alike(onset.speak(TEXT, voice="far away", format="pcm"), after)
        assert "Calibrat" not in caplog.text
        near = onset.speak(TEXT, voice="near", format="pcm")
        assert "Calibrated the voice near" in caplog.text
        assert sounds_alike(near, onset.speak(TEXT, voice="af_heart", format="pcm"))


@pytest.mark.longest
def test_on_ray_it_reaches_every_ingress_and_replica_and_survives_a_failover(
    tmp_path, cache_dir, published
):
    settings = {"replicas": 2, "scaling": {"ingress": 2}, "threads": 1}
    with (
        Redis(tmp_path, "appendonly yes") as redis,
        serving(tmp_path, cache_dir, "--ray", redis_url=redis.url, **settings) as server,
    ):
        wait_until(lambda: server.metric("replicas", shard="en") == 2, 120)
        for name in ("af_sky", "am_puck"):
            file = torch_file(published(name))
            server.http.put(f"{VOICES}/mine", content=file).raise_for_status()
            copies = {server.http.post(f"{VOICES}/combine", json="mine").content for _ in range(20)}
            assert copies == {file}
        assert server.output.count("Loaded the voice mine") == 4

        text = f"{TEXT} " * 6
        expected = server.speak(text, voice="am_puck").content
        with duplex(server, voice="mine") as wire:
            wire.write(text)
            heard = wire.until("bytes")
            wait_until(lambda: calibrations(server))
            calibrations(server)[0].parent().kill()
            heard += wire.say()
        assert sounds_alike(audio(heard), expected) and server.metric("failovers_total") >= 1
