from dataclasses import replace

import pytest

from serve_app.shards.capacity import LEASE_GRACE_S, CapacityTracker, reserved_s
from serve_app.shards.cost import CostAtSpeed, RtfMeter
from serve_app.shards.interface import Claim
from tests.support.clock import Clock


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def capacity(clock):
    return CapacityTracker(clock)


def meter(rtf):
    made = RtfMeter()
    made.record(rtf, 1)
    return made


def hold(capacity, rtf=0.3, **fields):
    return capacity.reserve(Claim("en", **{"audio_s": 60, **fields}), meter(rtf))


def test_capacity_follows_the_engine_as_it_slows():
    slowing = meter(0.1)
    for _ in range(20):
        slowing.record(2.5, 5)
    assert slowing.rtf == pytest.approx(0.5, abs=0.01)


def test_streams_fit_until_their_rtfs_pass_the_share(capacity):
    hold(capacity)
    assert capacity.fits(0.85, [(meter(0.3), 60)])
    hold(capacity)
    assert not capacity.fits(0.85, [(meter(0.3), 60)])


def test_an_engine_slower_than_real_time_still_serves_one(capacity):
    assert capacity.fits(0.85, [(meter(2), 60)])


def test_listeners_that_are_far_ahead_leave_room_for_a_short_stream_only(capacity):
    for _ in range(3):
        hold(capacity, rtf=0.25, slack_s=10, audio_s=600)
    assert capacity.fits(0.85, [(meter(0.25), 8)])
    assert not capacity.fits(0.85, [(meter(0.25), 600)])


def test_work_with_no_listener_takes_no_room_and_is_no_load(capacity):
    for _ in range(9):
        hold(capacity, listener=False)
    assert capacity.fits(0.85, [(meter(0.4), 60)] * 2) and capacity.load("en") == 0


def test_a_lease_lapses_only_between_segments_once_its_listener_has_run_dry(capacity, clock):
    def leases_after(seconds):
        clock.now += seconds
        capacity.expire()
        return capacity.leases()["en"]

    held = hold(capacity, last=False)
    assert leases_after(100) == 1
    held.produced(20)
    capacity.segment_done(held.claim.lease)
    assert leases_after(20 + LEASE_GRACE_S - 0.1) == 1
    assert leases_after(0.2) == 0


def test_a_listener_is_load_until_its_audio_has_played(capacity, clock):
    held = hold(capacity)
    held.produced(10)
    capacity.segment_done(held.claim.lease)
    assert (capacity.leases().total(), capacity.load("en"), capacity.load("zh")) == (0, 0.3, 0)
    clock.now += 11
    assert capacity.load("en") == 0


def test_a_text_that_is_still_arriving_cannot_borrow_the_time_of_long_ones(capacity):
    for _ in range(3):
        hold(capacity, rtf=0.25, slack_s=10, audio_s=1, is_open_ended=True)
    assert capacity.fits(0.85, [(meter(0.25), reserved_s(Claim(audio_s=1)))])
    assert not capacity.fits(0.85, [(meter(0.25), reserved_s(Claim(is_open_ended=True)))])


def test_a_lease_does_not_cover_a_text_that_proves_far_longer_or_costlier(capacity):
    claim, cost = hold(capacity, audio_s=4).claim, meter(0.3)
    assert capacity.covers(replace(claim, audio_s=8), cost)
    assert not capacity.covers(replace(claim, audio_s=60), cost)
    assert not capacity.covers(replace(claim, is_open_ended=True), cost)
    assert not capacity.covers(claim, meter(0.6))


def test_fast_speech_costs_more_whether_the_engine_or_the_ingress_hurries_it():
    (measured := RtfMeter()).record(compute_s=1, audio_s=10, opening_s=0.2)
    costs = [CostAtSpeed(measured, *each).rtf for each in ((0.5, 1), (1, 1), (4, 1), (1, 4))]
    assert costs == pytest.approx([0.1, 0.1, 0.16, 0.4])
