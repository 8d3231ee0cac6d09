"""How many replicas a shard needs. Serve's controller runs this, and applies bounds and delays."""

import math
from typing import Any

LOAD = "onset_load"


class LoadPolicy:
    """Scales on compute. A count of requests would weigh a word and a chapter the same."""

    def __init__(self, target_load: float, spare_replicas: int) -> None:
        self._target_load = target_load
        self._spare_replicas = spare_replicas

    def __call__(self, context: Any) -> tuple[int, dict[str, Any]]:
        loads = (context.aggregated_metrics or {}).get(LOAD)
        if not loads:
            return context.target_num_replicas, {}
        needed = max(math.ceil(sum(loads.values()) / self._target_load), 1)
        return needed + self._spare_replicas, {}
