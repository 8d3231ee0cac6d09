from engines.contract import Done
from serve_app.shards.base_replica import Job, Usage
from serve_app.shards.cost import RtfMeter
from serve_app.shards.interface import Claim


async def events_of(runner, synthesis, rate, slack_s=None, usage=None):
    """Runs one synthesis on a `ModelRunner`, as a replica does."""
    capacity, event = runner.admission.capacity, None
    reservation = capacity.reserve(Claim(slack_s=slack_s), RtfMeter())
    with runner.running(synthesis, job := Job(capacity, reservation, rate, usage or Usage())):
        while not isinstance(event, Done):
            yield (event := await job.next_reply())
