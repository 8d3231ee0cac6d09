"""Draws a deployment, its callers and its faults from a seed."""

import math
import random
from dataclasses import dataclass
from functools import cache

from serve_app.settings import Settings
from tests.simulation.clients import Client
from tests.simulation.model import LETTER_S, Model

KEY_STREAMS = 3
RTF = 0.07
"""The model's real-time factor at a slowness of 1."""
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstw" for vowel in "aeiou"]


@dataclass(frozen=True)
class Fault:
    at_s: float
    kind: str
    """"kill", "freeze" or "hang"."""
    for_s: float


@dataclass(frozen=True)
class Scenario:
    seed: int
    replicas: int
    """0 is the embedded server."""
    slowness: float
    """1 is two Zen 5 cores, and 5 is the slowest machine that Onset was measured on."""
    settings: Settings
    clients: list[Client]
    faults: list[Fault]


def draw(seed, replicas=None):
    rng = random.Random(seed)
    is_large = replicas is not None
    replicas = replicas if is_large else rng.choice([0, 0, 1, 2, 2, 3])
    slowness = rng.uniform(1, 5) if replicas < 2 else rng.uniform(2, 4)
    span_s = 30 if is_large else rng.choice([0.1, 3, 8])
    room = max(replicas, 1) / (RTF * slowness)
    count = round(room * (2.5 if is_large else rng.uniform(0.4, 1.6))) + 1
    clients = [_client(rng, str(i), rng.uniform(0, span_s)) for i in range(count)]

    failures = max(replicas // 10, 1) if replicas > 1 else rng.random() < 0.15
    faults = [_fault(rng, span_s, replicas) for _ in range(failures)]
    settings = settings_with(spare_replicas=failures if replicas > 1 else 0)
    return Scenario(seed, replicas, slowness, settings, clients, faults)


@cache
def settings_with(spare_replicas):
    return Settings(
        shards={"sim": {"engine": f"{Model.__module__}:Model", "languages": "de"}},
        named_keys={"limited": {"key": "limited", "streams": KEY_STREAMS}},
        admission={"spare_replicas": spare_replicas},
        liveness={"hang_s": 6},
    )


def _fault(rng, span_s, replicas):
    kind = rng.choice(["kill", "kill", "freeze", "freeze", "hang"]) if replicas else "hang"
    return Fault(rng.uniform(0.1, span_s + 2), kind, rng.choice([0.2, 1, 3, math.inf]))


def _client(rng, name, arrives_s):
    sentences = [_sentence(rng, rng.randint(25, 110)) for _ in range(rng.choice([1, 2, 2, 3, 5]))]
    client = Client(name, arrives_s, sentences, key="limited" if rng.random() < 0.15 else None)
    match rng.choices(*zip(*_HABITS.items(), strict=True))[0]:
        case "short reply first":
            sentences.insert(0, _sentence(rng, 8))
        case "quick LLM":
            client.waits_s = [len(one) * rng.uniform(0.002, 0.01) for one in sentences]
        case "slow LLM":
            client.waits_s = [len(one) * LETTER_S * rng.uniform(0.4, 0.9) for one in sentences]
        case "tool call":
            sentences.insert(0, _sentence(rng, rng.randint(4, 30)))
            client.waits_s = [0, rng.uniform(1, 9), *(0.1 for _ in sentences[2:])]
        case "odd speed":
            client.speed = rng.choice([0.25, 0.5, 2, 4])
            sentences[rng.randint(0, 1) :] = [_sentence(rng, rng.randint(150, 280))]
        case "reads as it plays":
            client.buffer_s = rng.uniform(5, 10)
        case "stops reading":
            client.stops_reading = (rng.uniform(5, 8), rng.uniform(1, 15))
        case "batch" | "preview" as kind:
            client.kind = kind
    if rng.random() < 0.15:
        client.cancels_after_s = rng.choice([0.002, 0.05, 0.5, 3]) * rng.uniform(0.5, 2)
    return client


_HABITS = {
    **{"whole text": 5, "short reply first": 1, "quick LLM": 2, "slow LLM": 2, "tool call": 2},
    **{"odd speed": 1.5, "reads as it plays": 1, "stops reading": 1, "batch": 1, "preview": 1},
}


def _sentence(rng, letters):
    words = []
    while sum(map(len, words)) + len(words) < letters:
        words.append("".join(rng.choices(_SYLLABLES, k=rng.randint(2, 4))))
    return " ".join(words).capitalize() + "."
