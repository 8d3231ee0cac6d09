"""What every engine must do, seen through the real pipeline."""

import asyncio
import os
import re
import sys
import tarfile
from contextlib import ExitStack, aclosing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from engines.contract import Audio, Delivery, Resume, Segment, Span
from serve_app.shards.interface import Claim
from serve_app.speech.errors import InvalidRequestError
from serve_app.speech.events import AudioChunk, Finished
from serve_app.speech.request import SpeechRequest
from tests.support.makers import nemo_signature
from tests.support.platform import platform
from tests.support.server import KEY, ROOT
from tests.support.sound import from_pcm
from tests.support.upstreams import FakeNim, hum

TEXT = "Your table is ready now."
REAL = {"real vllm-omni": "VLLM_OMNI_URL", "real magpie": "MAGPIE_URL"}
REAL |= {"real vibevoice": "VIBEVOICE_URL"}
ENGINES = (
    pytest.param("kokoro", marks=pytest.mark.uses("model")),
    # Their upstream is Onset itself.
    pytest.param("vllm-omni", marks=pytest.mark.uses("embedded_server")),
    pytest.param("vibevoice", marks=pytest.mark.uses("embedded_server")),
    *("piper", "magpie", "nemo", "example"),
)


class StandInMagpie:
    """Takes only the calls that NeMo's own class would. test_nemo.py uses NeMo itself."""

    output_sample_rate = 22_050
    tokenizer = SimpleNamespace(tokenizers={"english_phoneme": None})

    @classmethod
    def restore_from(cls, *arguments, **named):
        nemo_signature("core/classes/modelPT.py", "restore_from").bind(*arguments, **named)
        cls.signature = nemo_signature("collections/tts/models/magpietts.py", "do_tts")
        return {"codecmodel_path": "codec.nemo"} if named.get("return_config") else cls()

    def eval(self):
        return self

    def do_tts(self, *arguments, **named):
        import torch

        given = self.signature.bind(*arguments, **named).arguments
        assert (given["language"], given["speaker_index"]) == ("en", 1)
        audio = torch.tensor(from_pcm(hum(given["transcript"], self.output_sample_rate)))
        return audio[None], torch.tensor([len(audio)])


@pytest.fixture(scope="module", params=[*ENGINES, *(k for k in REAL if REAL[k] in os.environ)])
def shards(request, tmp_path_factory, need):
    name, shard = request.param, {"engine": request.param, "languages": "en"}
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        if name in REAL:
            shard |= {"engine": name.removeprefix("real "), "url": os.environ[REAL[name]]}
        elif name in ("vllm-omni", "vibevoice"):
            onset = request.getfixturevalue("embedded_server")
            shard |= {"url": onset.url, "api_key": KEY, "voices": "af_heart", "timeout_s": 25}
        elif name == "magpie":
            stack.callback((nim := FakeNim().start()).stop)
            shard |= {"url": nim.url}
        elif name == "nemo":
            need("torch", "gpu")
            models = SimpleNamespace(MagpieTTSModel=StandInMagpie)
            patch.setitem(sys.modules, "nemo.collections.tts.models", models)
            utilities = "nemo.collections.tts.parts.utils.tts_dataset_utils"
            patch.setitem(sys.modules, utilities, SimpleNamespace(LANGUAGE_TOKENIZER_MAP={}))
            with tarfile.open(empty := tmp_path_factory.mktemp("nemo") / "magpie.nemo", "w"):
                shard |= {"engine": "magpie", "options": {"model": str(empty)}}
        elif name == "example":
            page = (ROOT / "docs/writing-an-engine.md").read_text()
            blocks = dict(re.findall(r"(?s)```(\w+)\n(.*?)```", page))
            folder = tmp_path_factory.mktemp("example")
            (folder / "beeper.py").write_text(blocks["python"])
            patch.syspath_prepend(folder)
            (shard,) = yaml.safe_load(blocks["yaml"])["shards"].values()
        yield {"only": shard}


@pytest.fixture(scope="module")
def onset(shards):
    with platform(shards) as running:
        yield running


@pytest.fixture(scope="module")
def able(onset):
    return onset.pipeline.catalogue.plans[0].capabilities


@pytest.fixture(scope="module")
def plain(onset):
    return onset.say(TEXT)


def test_it_speaks_at_once_and_to_the_end(onset, plain):
    assert onset.is_ready("only")
    assert isinstance(plain.events[-1], Finished)
    assert 0.8 < plain.duration_s < 4
    assert 0.1 < abs(plain.samples).max() <= 1
    assert abs(plain.samples[:4800]).max() > 0.01


def test_its_speed_changes_one_way_or_the_other(onset, plain):
    assert 0.4 < onset.say(TEXT, speed=2).duration_s / plain.duration_s < 0.8


def test_it_times_each_word_as_written_or_refuses(onset, able):
    text = "It is $4 now."
    if not able.timings:
        with pytest.raises(InvalidRequestError, match="no word timings"):
            onset.say(text, timings=True)
        return
    heard = onset.say(text, timings=True)
    words = heard.starts[0].words
    assert [text[word.start : word.end] for word in words] == ["It", "is", "$4", "now"]
    times_s = [time_s for word in words for time_s in (word.start_s, word.end_s)]
    assert times_s == sorted(times_s) and heard.duration_s / 2 < times_s[-1] < heard.duration_s


def test_it_follows_phonemes_or_refuses(onset, able):
    request = SpeechRequest("Say [Nguyen](/wˈɪn/).")
    if able.phonemes:
        assert "wˈɪn" in onset.run(onset.pipeline.preview(request))[0].phonemes
    else:
        with pytest.raises(InvalidRequestError, match="no phonemes"):
            onset.run(onset.pipeline.preview(request))


def test_a_preview_shows_the_text_rules(onset):
    (segment,) = onset.run(onset.pipeline.preview(SpeechRequest("Pay **$18.40**.")))
    assert segment.spoken == "Pay eighteen dollars and forty cents."


def test_a_prompt_is_cached_apart_only_for_instructions_that_it_follows(onset, able):
    first, again = (onset.say("Hold on.", cache=True) for _ in range(2))
    assert (first.log_fields.cache, again.log_fields.cache, again.events) == (
        "miss",
        "hit",
        first.events,
    )
    cheerful = onset.say("Hold on.", cache=True, delivery=Delivery("Be cheerful."))
    assert cheerful.log_fields.cache == ("miss" if "instructions" in able.delivery else "hit")


def test_it_resumes_from_any_sample_if_it_says_so(onset, able):
    async def run(segment):
        replies = onset.pipeline.shards["only"].synthesise(segment, Claim())
        started, *events = [reply async for reply in replies]
        return started, np.concatenate([e.samples for e in events if isinstance(e, Audio)])

    voice = able.voices[0]
    segment = Segment((Span("Go on.", voice.language, 0, 6),), ((voice.id, 1.0),))
    started, whole = onset.run(run(segment))
    assert whole.dtype == np.float32
    if able.repeatable:
        _, rest = onset.run(run(replace(segment, resume=Resume(started.resume_token, 3001))))
        # A CPU in int8 or bf16 rounds differently in windows of another size.
        np.testing.assert_allclose(rest, whole[3001:], atol=0.05)


def test_a_hang_up_leaves_it_free_for_two_more(onset):
    async def run():
        async with aclosing(onset.pipeline.speak(SpeechRequest(TEXT * 20))) as events:
            while not isinstance(await anext(events), AudioChunk):
                pass
        return await asyncio.gather(onset.hear("One."), onset.hear("Two."))

    assert all(0.2 < heard.duration_s < 2 for heard in onset.run(run()))
