import subprocess
import sys

import pytest

from serve_app.shards import base_replica, demand, ray_shard
from serve_app.speech import failover
from tests.simulation.clients import Client
from tests.simulation.model import RATE
from tests.simulation.run import simulate
from tests.simulation.scenario import RTF, Fault, Scenario, draw, settings_with
from tests.support.server import environment

SENTENCE = "Bala kedo mira sulo tawe nuri pagedi lomo rasu difa gonu wate misa kolu."
PARAGRAPH = [SENTENCE] * 6


def scenario_of(clients, *, replicas=0, slowness=3, faults=()):
    for number, client in enumerate(clients):
        client.name = str(number)
    return Scenario(0, replicas, slowness, settings_with(0), clients, list(faults))


def run(clients, **options):
    assert simulate(scenario_of(clients, **options)).problems == []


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
        (demand.Demand, "fits", lambda *_: True, "ran dry"),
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


@pytest.mark.parametrize("slowness", [1, 4])
def test_utterances_that_resume_together_start_as_room_allows_and_stall_nobody(slowness):
    text = ["Hi.", SENTENCE, SENTENCE]
    idle = [Client("", 0.3 * i, text, waits_s=[0, 15 - 0.3 * i, 0]) for i in range(14)]
    run([*idle, listener := Client("", 14.5, PARAGRAPH)], slowness=slowness)
    assert not listener.gaps and [len(one.gaps) for one in idle] == [1] * 14
    waits_s = [one.gaps[0].at + one.gaps[0].length_s - one.written_at[77] for one in idle]
    all_work_s = sum(len(one.speech) for one in (*idle, listener)) / RATE * RTF * slowness
    assert min(waits_s) < 0.4 * slowness and max(waits_s) < all_work_s


def test_an_utterance_resumes_soon_on_a_replica_that_is_full_of_open_texts():
    talkers = [Client("", 3, PARAGRAPH * 2, waits_s=[3] * 12) for _ in range(3)]
    caller = Client("", 0, ["Hi.", SENTENCE, SENTENCE], waits_s=[0, 20, 0])
    run([*talkers, caller], slowness=4)
    assert caller.gaps[0].at + caller.gaps[0].length_s - caller.written_at[77] < 2


def test_a_slow_writer_does_not_put_off_a_long_step_for_ever():
    writer = Client("", 0, ["Bala kedo mira sulo tawe."] * 60, waits_s=[1.6] * 60)
    slow = Client("", 3, ["Hi.", SENTENCE[:-1] + " kedo mira sulo" * 14 + "."], speed=0.25)
    simulate(scenario_of([writer, slow], slowness=5))
    assert sum(gap.length_s for gap in slow.gaps) < 3 and slow.outcome == "complete"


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


@pytest.mark.parametrize(("kind", "gaps"), [("kill", 0), ("freeze", 0), ("hang", 1)])
def test_a_failed_replica_leaves_no_gap_but_in_the_stream_whose_own_step_hung(kind, gaps):
    listeners = [Client("", 0.1 * i, PARAGRAPH) for i in range(4)]
    run(listeners, replicas=2, slowness=2, faults=[Fault(2, kind, 60)])
    assert sum(bool(one.incidents) for one in listeners) >= 2
    assert sum(len(one.gaps) for one in listeners) == gaps


@pytest.mark.parametrize("seed", [2839, 3248, 3563, 5020])
def test_a_stream_that_lost_its_replica_before_any_sound_waits_for_room_to_finish(seed):
    assert simulate(draw(seed)).problems == []


def test_several_listeners_that_are_nearly_dry_catch_up():
    assert simulate(draw(7134)).problems == []
