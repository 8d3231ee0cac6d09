"""The in-process Magpie on the real NeMo package, with tiny checkpoints of random weights."""

import hashlib
import importlib.util
import logging
from dataclasses import replace

import numpy as np
import pytest

from engines.contract import Audio, Done, EngineError, EngineOptions, Segment, Span
from engines.download import Pin
from engines.magpie import checkpoint
from engines.magpie.nemo import NemoMagpie
from tests.support.platform import platform

pytestmark = [
    pytest.mark.slow,
    pytest.mark.longest,
    pytest.mark.skipif(
        not importlib.util.find_spec("nemo"),
        reason="needs NeMo: in a copy of the environment, after `make extras`, run "
        "`pip install --no-deps --requirement tests/engines/requirements-nemo.txt`",
    ),
]

SPEAKERS = {"Aria": 0, "Jason": 1, "John": 2, "Leo": 3, "Sofia": 4}
TOKENIZERS = {
    "it": "italian_chartokenizer",
    "vi": "vietnamese_chartokenizer",
    "hi": "hindi_phoneme",
    "fr": "french_chartokenizer",
}
"""As the published checkpoint names them."""


def pinned(published, path):
    content = path.read_bytes()
    return replace(published, pin=Pin(hashlib.sha256(content).hexdigest(), len(content)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A `model_dir` whose tiny checkpoints are pinned in place of the published ones."""
    from tests.support.nemo import save_codec, save_magpie

    folder = tmp_path_factory.mktemp("magpie")
    magpie, codec = (folder / one.file_name for one in (checkpoint.MAGPIE, checkpoint.CODEC))
    save_codec(codec)
    kinds = {magpie: SPEAKERS, folder / "early.nemo": None, folder / "tuned.nemo": {"Sofia": 3}}
    for path, speakers in kinds.items():
        save_magpie(path, codec, checkpoint.CODEC.repository, TOKENIZERS.values(), speakers)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoint, "MAGPIE", pinned(checkpoint.MAGPIE, magpie))
        patch.setattr(checkpoint, "CODEC", pinned(checkpoint.CODEC, codec))
        # Any attempt to download then fails.
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        patch.setenv("HF_HUB_OFFLINE", "1")
        yield folder


def loaded(folder, languages=("en",), **own):
    engine = NemoMagpie(EngineOptions(languages, folder / "cache", folder, device="cpu", own=own))
    engine.load()
    return engine


@pytest.fixture(scope="module")
def engine(folder):
    return loaded(folder, ("en", *TOKENIZERS))


def batch_for(engine, voice="sofia", language="en", text="Hello there."):
    """Speaks the text, and returns what NeMo gave its decoder."""
    model, batches, events = engine._model, [], []
    generate = model.generate_speech
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            model, "generate_speech", lambda b, **k: batches.append(b) or generate(b, **k)
        )
        synthesis = engine.open(Segment((Span(text, language, 0, len(text)),), ((voice, 1.0),)))
        while Done() not in events:
            events += synthesis.step(1)
    (samples,) = (event.samples for event in events if isinstance(event, Audio))
    assert samples.dtype == np.float32 and samples.ndim == 1 and 0 < abs(samples).max() <= 1
    return batches[0]


@pytest.mark.parametrize("name", SPEAKERS)
def test_each_voice_is_the_speaker_of_that_name(engine, name):
    assert batch_for(engine, name.lower())["speaker_indices"] == SPEAKERS[name]


@pytest.mark.parametrize(("file", "index"), [("early.nemo", 1), ("tuned.nemo", 3)])
def test_another_checkpoint_keeps_its_own_order_of_speakers(folder, file, index):
    assert batch_for(loaded(folder, model=str(folder / file)))["speaker_indices"] == index


@pytest.mark.parametrize(
    ("language", "text"),
    [("it", "È già qui."), ("vi", "Xin chào bạn."), ("hi", "नमस्ते।"), ("fr", "Déjà là.")],
)
def test_each_language_is_read_by_its_own_tokenizer(engine, language, text):
    first_byte = engine._model.tokenizer.tokenizer_offsets[TOKENIZERS[language]] + 3
    tokens = batch_for(engine, language=language, text=text)["text"][0].tolist()
    assert tokens[: len(text.encode())] == [first_byte + byte for byte in text.encode()]


def test_a_language_that_the_checkpoint_lacks_is_refused_at_the_start(folder):
    with pytest.raises(EngineError, match="no tokenizer for de"):
        loaded(folder, ("en", "de"))


def test_a_file_that_is_not_the_pinned_one_is_refused(folder, tmp_path):
    (tmp_path / checkpoint.MAGPIE.file_name).symlink_to(folder / "early.nemo")
    with pytest.raises(EngineError, match="instead of"):
        loaded(tmp_path)


def test_a_word_in_the_dictionary_is_always_read_from_it(engine):
    (hello,) = {
        tuple(engine._model.tokenizer.encode("Hello", "english_phoneme")) for _ in range(99)
    }
    assert tuple(batch_for(engine, text="Hello")["text"][0].tolist()[:-1]) == hello


def test_it_speaks_through_the_pipeline_and_nemo_logs_none_of_the_text(folder, caplog, monkeypatch):
    monkeypatch.setattr(logger := logging.getLogger("nemo_logger"), "handlers", [caplog.handler])
    logger.setLevel(logging.INFO)
    shard = {"engine": "magpie", "languages": "en,it", "model_dir": folder}
    with platform({"magpie": shard}, cache_dir=folder / "cache", device="cpu") as onset:
        heard = onset.say("My secret is here. So it ends.", voice="leo")
    assert len(heard.starts) == 2 and abs(heard.samples).max() > 0.01
    assert [record.message for record in caplog.records if record.name == logger.name] == []
