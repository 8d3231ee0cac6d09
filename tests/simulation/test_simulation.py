import subprocess
import sys

import pytest

from serve_app.shards import admission, base_replica, ray_shard
from serve_app.speech import failover
from tests.simulation.clients import Client
from tests.simulation.run import simulate
from tests.simulation.scenario import Fault, Scenario, draw, settings_with
from tests.support.server import environment

SENTENCE = "Bala kedo mira sulo tawe nuri pagedi lomo rasu difa gonu wate misa kolu."
PARAGRAPH = [SENTENCE] * 6


def run(clients, *, replicas=0, slowness=3, faults=()):
    for number, client in enumerate(clients):
        client.name = str(number)
    scenario = Scenario(0, replicas, slowness, settings_with(0), clients, list(faults))
    assert simulate(scenario).problems == []


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_no_listener_runs_dry_no_audio_is_lost_and_no_slot_leaks(first):
    results = (simulate(draw(seed)) for seed in range(first, first + 50))
    assert {result.seed: result.problems for result in results if result.problems} == {}


def test_a_seed_replays_exactly_in_another_process():
    seed = next(seed for seed in range(100) if draw(seed).replicas == 3)
    command = [sys.executable, "-m", "tests.simulation", "--first", str(seed), "--seeds", "1"]
    replayed = subprocess.check_output(command, env=environment(PYTHONHASHSEED="7"), text=True)
    assert simulate(draw(seed)).digest in replayed


@pytest.mark.parametrize(
    ("owner", "name", "broken", "problem"),
    [
        (admission.CapacityTracker, "fits", lambda *_: True, "ran dry"),
        (base_replica.BaseReplica, "release", lambda *_: None, "holds a slot"),
        (failover, "Resume", lambda *_: None, "lost or repeated"),
        (ray_shard, "_MISSED_HEARTBEATS", 1000, "ran dry"),
    ],
)
def test_the_checks_notice_a_broken_server(monkeypatch, owner, name, broken, problem):
    monkeypatch.setattr(owner, name, broken)
    assert any(problem in found for seed in range(60) for found in simulate(draw(seed)).problems)


@pytest.mark.parametrize("speed", [0.25, 4])
def test_a_very_long_sentence_at_any_speed_stalls_no_neighbour(speed):
    awkward = ["Bala kedo.", *[SENTENCE[:-1] + " kedo mira sulo" * 14 + "."] * 2]
    neighbours = [Client("", 0.7 * i, PARAGRAPH) for i in range(2)]
    clients = [*neighbours, Client("", 0.4, awkward[1:], speed=speed)]
    run(clients, slowness=4)
    assert [client.outcome for client in clients] == ["complete"] * 3


def test_utterances_that_wait_for_their_llm_hold_no_capacity_and_resume_at_once():
    idle = [Client("", 0.3 * i, ["Hi.", SENTENCE], waits_s=[0, 20 + 2 * i]) for i in range(30)]
    run([*idle, caller := Client("", 12, PARAGRAPH)])
    assert {client.outcome for client in idle} == {"complete"}
    assert caller.first_sound_s < 0.2
    for client in idle:
        (gap,) = client.gaps
        assert gap.at + gap.length_s - max(client.written_at.values()) < 0.5


def test_utterances_that_resume_together_stall_neither_a_listener_nor_each_other():
    text = ["Hi.", SENTENCE, SENTENCE]
    idle = [Client("", 0.3 * i, text, waits_s=[0, 15 - 0.3 * i, 0]) for i in range(14)]
    run([*idle, listener := Client("", 14.5, PARAGRAPH)], slowness=1.5)
    assert [len(client.gaps) for client in idle] == [1] * 14 and not listener.gaps


def test_clients_that_never_read_do_not_hold_up_a_short_reply():
    deaf = [Client("", 0, PARAGRAPH * 5, stops_reading=(30, 500)) for _ in range(10)]
    for client in deaf:
        client.cancels_after_s = 20
    run([*deaf, caller := Client("", 4, [SENTENCE])])
    assert caller.first_sound_s < 1


def test_a_long_preview_finishes_beside_steady_listeners():
    listeners = [Client("", 0, PARAGRAPH * 8) for _ in range(3)]
    run([*listeners, preview := Client("", 1, [SENTENCE] * 130, kind="preview")])
    assert preview.outcome == "complete" and preview.ended_at - preview.began_at < 15


@pytest.mark.parametrize("kind", ["kill", "freeze", "hang"])
def test_a_failure_a_second_into_a_stream_leaves_no_gap(kind):
    run([listener := Client("", 0, PARAGRAPH)], replicas=2, faults=[Fault(1, kind, 60)])
    assert listener.outcome == "complete" and listener.harms and not listener.gaps
