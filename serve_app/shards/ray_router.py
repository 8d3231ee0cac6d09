"""Routes a segment to the replica that holds its lease, or else to the least busy one."""

import random
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from ray.serve.request_router import PendingRequest, ReplicaID, RequestRouter, RunningReplica


@dataclass
class Route:
    """Passed with a call as its `route` argument. The router records its choice in it."""

    home: ReplicaID | None = None
    """The replica that holds the lease."""
    full: ReplicaID | None = None
    """The replica that last refused the stream. It is used only if there is no other."""
    lost: set[ReplicaID] = field(default_factory=set)
    """Replicas to avoid. Serve takes seconds to learn that a replica is dead."""
    chosen: ReplicaID | None = None
    chosen_at: float = 0
    slow: set[ReplicaID] = field(default_factory=set)
    """Replicas that lately lost a segment to another by their silence. They are tried last."""
    has_choice: bool = False
    """Whether the router had another replica besides the chosen one."""

    def choose(self, replica: ReplicaID) -> None:
        if replica != self.chosen:
            self.chosen, self.chosen_at = replica, time.monotonic()

    def choose_among(self, calls: Mapping[ReplicaID, int]) -> ReplicaID | None:
        """`calls` has each replica, with the number of calls that it is answering."""

        def order(name: ReplicaID) -> tuple[int, ...]:
            # If Serve asks again for the same call, the last choice did not answer.
            is_spent = name == self.chosen
            return is_spent, name != self.home, name in self.slow, name == self.full, calls[name]

        if not (usable := [name for name in calls if name not in self.lost]):
            return None
        self.has_choice = len(usable) > 1
        self.choose(best := min(random.sample(usable, len(usable)), key=order))
        return best


class LeaseRouter(RequestRouter):
    async def choose_replicas(
        self,
        candidate_replicas: list[RunningReplica],
        pending_request: PendingRequest | None = None,
    ) -> list[list[RunningReplica]]:
        route = Route()
        if pending_request:
            pending_request.routing_context.should_backoff = True
            route = pending_request.kwargs.get("route") or route
        replicas = {replica.replica_id: replica for replica in candidate_replicas}
        best = route.choose_among({n: self.replica_queue_len_cache.get(n) or 0 for n in replicas})
        return [] if best is None else [[replicas[best]]]
