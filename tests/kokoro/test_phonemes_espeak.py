import shutil
from concurrent.futures import ThreadPoolExecutor

import espeakng_loader
import pytest

from engines.contract import EngineError
from engines.espeak import Espeak
from engines.kokoro.phonemes import Phonemizer


def copy_english_data(folder):
    other_languages = shutil.ignore_patterns("[!e]*_dict")
    return shutil.copytree(espeakng_loader.get_data_path(), folder, ignore=other_languages)


def test_parallel_requests_do_not_mix():
    espeak = Espeak()
    jobs = [
        ("The tide is out, so we walk.", "en-us"),
        ("Rather a lot of water, I fear.", "en"),
        ("El perro corre, y salta.", "es"),
        ("Bonjour, tout le monde.", "fr"),
    ] * 25
    serial = [espeak.ipa(*job) for job in jobs]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda job: espeak.ipa(*job), jobs)) == serial


def test_another_language_in_between_changes_nothing():
    espeak = Espeak()
    first = espeak.ipa("general", "en-us")
    assert Espeak().ipa("general", "es") != first
    assert espeak.ipa("general", "en-us") == first


def test_a_wrong_data_path_fails_at_start_up(monkeypatch, tmp_path):
    monkeypatch.setenv("ESPEAK_DATA_PATH", str(tmp_path / "missing"))
    with pytest.raises(EngineError, match="ESPEAK_DATA_PATH"):
        Phonemizer(["en"], tmp_path)


def test_damaged_data_fails_at_start_up_and_harms_nobody_else(monkeypatch, tmp_path):
    working = Espeak()
    (copy_english_data(tmp_path / "espeak-ng-data") / "phondata").write_bytes(bytes(64))
    monkeypatch.setenv("ESPEAK_DATA_PATH", str(tmp_path))
    with pytest.raises(EngineError, match="version"):
        Espeak()
    assert working.ipa("cat", "en-us") == "kˈæt"


def test_data_in_a_very_deep_folder_works(monkeypatch, tmp_path):
    folder = copy_english_data(tmp_path / ("deep" * 40) / ("er" * 40))
    monkeypatch.setenv("ESPEAK_DATA_PATH", str(folder))
    assert Espeak().ipa("cat", "en-us") == "kˈæt"
