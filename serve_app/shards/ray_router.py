"""Routes a segment to the replica that holds its lease, or else to the least busy one."""

import random
import time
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

    def choose(self, replica: ReplicaID) -> None:
        if replica != self.chosen:
            self.chosen, self.chosen_at = replica, time.monotonic()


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

        def order(replica: RunningReplica) -> tuple[float, ...]:
            name = replica.replica_id
            busy = self.replica_queue_len_cache.get(name) or 0
            # If Serve asks again for the same call, the last choice did not answer.
            return name == route.chosen, name != route.home, name == route.full, busy

        usable = [replica for replica in candidate_replicas if replica.replica_id not in route.lost]
        if not usable:
            return []
        best = min(random.sample(usable, len(usable)), key=order)
        route.choose(best.replica_id)
        return [[best]]
