import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serve_app.shards.deadline import Deadline
from serve_app.shards.scheduler import AMPLE_S, ScheduledStep, Scheduler
from tests.support.clock import Clock


@pytest.fixture
def clock():
    return Clock()


class WithDeadlines(Scheduler):
    """Keeps each job's deadline, as a replica does."""

    def __init__(self, clock):
        super().__init__(clock, reserve_s=1.0)
        self.clock, self.deadlines = clock, {}

    def add(self, job, slack_s, listener=True):
        self.deadlines[job] = Deadline(slack_s, self.clock)
        self.enqueue(job, self.deadlines[job], listener=listener)

    def produced(self, job, audio_s):
        self.deadlines[job].extend(audio_s)


@pytest.fixture
def scheduler(clock):
    return WithDeadlines(clock)


def test_the_listener_that_will_run_dry_first_goes_first(scheduler):
    scheduler.add("relaxed", 3.0)
    scheduler.add("urgent", 2.0)
    assert scheduler.next_step() == ScheduledStep("urgent", budget_s=1.0)
    scheduler.produced("urgent", 1.5)
    assert scheduler.next_step().job == "relaxed"


def test_a_new_stream_goes_ahead_of_listeners_with_a_reserve_in_the_smallest_window(scheduler):
    scheduler.add("playing", 5.0)
    scheduler.add("new", None)
    scheduler.add("newer", None)
    assert scheduler.next_step() == ScheduledStep("new", budget_s=0)


def test_however_long_a_new_stream_waits_it_never_causes_a_gap(scheduler, clock):
    scheduler.add("new", None)
    clock.now += 60
    scheduler.add("playing", 0.9)
    assert scheduler.next_step().job == "playing"


def test_a_crowd_that_has_fallen_behind_catches_up_in_large_windows(scheduler, clock):
    scheduler.add("first", 0.0)
    scheduler.add("second", 0.5)
    clock.now += 1
    assert scheduler.next_step() == ScheduledStep("first", budget_s=0.5)


def test_a_listener_that_ran_dry_is_not_owed_the_gap(scheduler, clock):
    scheduler.add("stalled", 0.0)
    clock.now += 10
    assert scheduler.next_step().budget_s == 0
    scheduler.produced("stalled", 0.4)
    assert scheduler.next_step().budget_s == pytest.approx(0.2)


def test_a_step_that_ends_after_its_job_was_cancelled_does_not_revive_it(scheduler):
    for job, slack_s in (("new", None), ("playing", 1.0)):
        scheduler.add(job, slack_s)
        scheduler.remove(job)
        scheduler.produced(job, 0.1)
    assert scheduler.next_step() is None


def test_work_with_no_listener_has_only_spare_time(scheduler):
    scheduler.add("batch", None, listener=False)
    assert scheduler.next_step().job == "batch"
    scheduler.add("playing", AMPLE_S - 0.1)
    assert scheduler.next_step().job == "playing"
    scheduler.produced("playing", 0.2)
    assert scheduler.next_step().job == "batch"
    assert scheduler.next_step(has_spare_time=lambda: False).job == "playing"
    scheduler.add("new", None)
    assert scheduler.next_step().job == "new"


def test_a_long_step_waits_until_the_listeners_can_bear_it(scheduler):
    scheduler.add("playing", 2.5)
    scheduler.add("new", None)
    scheduler.expect("new", 2.0)
    assert scheduler.next_step().job == "playing"
    scheduler.produced("playing", 0.5)
    assert scheduler.next_step().job == "new"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 10), st.integers(1, 200)), min_size=1, max_size=4))
def test_nobody_stalls_while_there_is_capacity(arrivals):
    """Up to four streams at an RTF of 0.2, each beginning with a long step that gives nothing."""
    clock = Clock()
    scheduler = WithDeadlines(clock)
    due = {job: clock.now + at_s for job, (at_s, _) in enumerate(arrivals)}
    windows_left = {job: windows for job, (_, windows) in enumerate(arrivals)}
    prepared, dry_at = set(), {}
    while any(windows_left.values()):
        for job in [job for job, at in due.items() if at <= clock.now]:
            scheduler.add(job, None)
            del due[job]
        step = scheduler.next_step()
        if step is None:
            clock.now = min(due.values())
        elif step.job not in prepared:
            prepared.add(step.job)
            clock.now += 0.6
        else:
            clock.now += 0.02
            assert clock.now <= dry_at.setdefault(step.job, clock.now)
            dry_at[step.job] += 0.1
            scheduler.produced(step.job, 0.1)
            windows_left[step.job] -= 1
            if not windows_left[step.job]:
                scheduler.remove(step.job)


def test_a_batch_is_of_one_kind_and_takes_new_streams_and_then_the_most_urgent(scheduler):
    scheduler.add("a spare", None, listener=False)
    for job, slack_s in {"a late": 9, "a soon": 2, "b soon": 1, "a new": None, "a now": 0}.items():
        scheduler.add(job, slack_s)
    kinds = {"a": object(), "b": object()}
    batch = scheduler.batch("a now", 9, lambda job: kinds[job[0]])
    assert batch == ["a now", "a new", "a soon", "a late", "a spare"]
    assert scheduler.batch("a now", 3, lambda job: kinds[job[0]]) == batch[:3]
