"""Taking the real model through its stages by hand."""

import math

import numpy as np

from engines.contract import Audio, Done, Segment, Span, Started
from engines.kokoro.signals import to_audio
from engines.kokoro.statistics import Statistics
from engines.kokoro.synthesis import KokoroSynthesis
from engines.kokoro.voices import describe, style_vector

TEXT = "Six ships sailed."
THREADS = 1
"""Other tests keep the remaining cores busy, and a runtime's threads spin while they wait."""


def prepare(model, text, voice, speed=1.0):
    tokens = model.tokenizer(model.phonemizer([Span(text, describe(voice[0][0]).language, 0, 0)]))
    return tokens, style_vector(model.files.voices, voice, len(tokens)), speed


def decode(model, text=TEXT, voice=(("af_heart", 1.0),), speed=1.0):
    encoding = model.front.encode(*prepare(model, text, voice, speed))
    return model.front.decode(encoding, model.front.predict_prosody(encoding))


def exact(model, decoding):
    outputs = model.whole_vocoder(decoding.tensors())
    return to_audio(outputs["spectrum"][0]), Statistics.from_tensors(outputs)


def segment(text, voice="af_heart", speed=1.0, phonemes=None):
    return Segment((Span(text, "en-US", 0, len(text), phonemes),), ((voice, 1.0),), speed)


def run(model, segment, budget_s=math.inf):
    synthesis, events = KokoroSynthesis(model, segment), []
    while Done() not in events[-1:]:
        events += synthesis.step(budget_s)
    started, *audio, _ = events
    assert isinstance(started, Started) and all(isinstance(event, Audio) for event in audio)
    return started.resume_token, [event.samples for event in audio]


def spoken(model, segment):
    return np.concatenate(run(model, segment)[1])
