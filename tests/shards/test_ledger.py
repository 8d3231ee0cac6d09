import pytest

from serve_app.shards.interface import Claim
from serve_app.shards.ledger import LEASE_GRACE_S, Ledger, Meter
from tests.support.clock import Clock


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def ledger(clock):
    return Ledger(clock)


def meter(rtf):
    made = Meter()
    made.record(rtf, 1)
    return made


def hold(ledger, rtf=0.3, **fields):
    ledger.hold(claim := Claim("en", **{"audio_s": 60, **fields}), meter(rtf))
    return claim.lease


def test_capacity_follows_the_engine_as_it_slows():
    slowing = meter(0.1)
    for _ in range(20):
        slowing.record(2.5, 5)
    assert slowing.rtf == pytest.approx(0.5, abs=0.01)


def test_streams_fit_until_their_rtfs_pass_the_share(ledger):
    hold(ledger)
    assert ledger.fits(0.85, [(meter(0.3), 60)])
    hold(ledger)
    assert not ledger.fits(0.85, [(meter(0.3), 60)])


def test_an_engine_slower_than_real_time_still_serves_one(ledger):
    assert ledger.fits(0.85, [(meter(2), 60)])


def test_listeners_that_are_far_ahead_leave_room_for_a_short_stream_only(ledger):
    for _ in range(3):
        hold(ledger, rtf=0.25, slack_s=10, audio_s=600)
    assert ledger.fits(0.85, [(meter(0.25), 8)])
    assert not ledger.fits(0.85, [(meter(0.25), 600)])


def test_work_with_no_listener_takes_no_room_and_is_no_load(ledger):
    for _ in range(9):
        hold(ledger, listener=False)
    assert ledger.fits(0.85, [(meter(0.4), 60)] * 2) and ledger.load("en") == 0


def test_a_lease_lapses_only_between_segments_once_its_listener_has_run_dry(ledger, clock):
    def leases_after(seconds):
        clock.now += seconds
        ledger.expire()
        return ledger.leases()["en"]

    lease = hold(ledger, last=False)
    assert leases_after(100) == 1
    ledger.produced(lease, 20)
    ledger.segment_done(lease)
    assert leases_after(20 + LEASE_GRACE_S - 1) == 1
    assert leases_after(2) == 0


def test_a_listener_is_load_until_its_audio_has_played(ledger, clock):
    lease = hold(ledger)
    ledger.produced(lease, 10)
    ledger.segment_done(lease)
    assert (ledger.leases().total(), ledger.load("en"), ledger.load("zh")) == (0, 0.3, 0)
    clock.now += 11
    assert ledger.load("en") == 0
