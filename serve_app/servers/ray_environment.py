"""The environment for the Ray processes on this machine. Ray reads it once, when it is imported."""

import os
import secrets
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from serve_app.servers import node_folder

_FIXED = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    "RAY_ENABLE_AUTO_CONNECT": "0",
    # Each replica has a gRPC port on all interfaces whatever is set. The token guards it.
    "RAY_AUTH_MODE": "token",
    "RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH": "serve_app.servers.ray_proxy:middleware",
}
_DEFAULTS = {
    # Together, these three shorten each hop between deployments.
    "RAY_SERVE_RUN_USER_CODE_IN_SEPARATE_THREAD": "0",
    "RAY_SERVE_RUN_ROUTER_IN_SEPARATE_LOOP": "0",
    "RAY_SERVE_USE_GRPC_BY_DEFAULT": "1",
    # Serve sends all the chunks that are waiting as one message, and its own cap is 4 MiB.
    "RAY_SERVE_REPLICA_GRPC_MAX_MESSAGE_LENGTH": str(2**31 - 1),
    # A message over 100 KiB, such as a large body, would otherwise go through Ray's object store,
    # which never gives a page back.
    "RAY_max_direct_call_object_size": str(8 << 20),
    # Ray runs its workers at a low priority, where any other program would take their cores.
    "RAY_worker_niceness": "0",
    # By default both tick ten times a second, on the cores that the model needs.
    "RAY_SERVE_CONTROL_LOOP_INTERVAL_S": "0.5",
    "RAY_SERVE_METRICS_EXPORT_INTERVAL_MS": "1000",
    "RAY_SERVE_LOG_TO_STDERR": "0",
    # The request log must reach standard output as it was written.
    "RAY_DEDUP_LOGS": "0",
    "RAY_DISABLE_WORKER_LOG_PREFIX": "1",
    "RAY_SERVE_REPLICA_AUTOSCALING_METRIC_PUSH_INTERVAL_S": "2",
    "RAY_SERVE_HANDLE_AUTOSCALING_METRIC_PUSH_INTERVAL_S": "2",
    # A frozen replica would otherwise be given the whole drain limit.
    "RAY_SERVE_FORCE_STOP_UNHEALTHY_REPLICAS": "1",
    # Serve replaces a proxy after three failed checks, which by default are 10 s apart. A dead one
    # fails each at once, and a busy one still has 10 s to answer each.
    "RAY_SERVE_PROXY_HEALTH_CHECK_PERIOD_S": "0.25",
    # Serve would warn operators of its own use of an old Ray call.
    "PYTHONWARNINGS": "ignore::DeprecationWarning",
}
_PRIVATE_DEFAULTS = {
    # With no dashboard and no other node, nothing reads these reports.
    "RAY_enable_metrics_collection": "0",
    "RAY_event_stats": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_raylet_report_resources_period_milliseconds": "1000",
}


@contextmanager
def private_ray_environment() -> Iterator[node_folder.NodeFolder]:
    """For a Ray that no other machine joins."""
    with ray_environment() as folder:
        # Despite its name, this keeps Ray on loopback on Linux too.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
        for name, value in _PRIVATE_DEFAULTS.items():
            os.environ.setdefault(name, value)
        yield folder


@contextmanager
def ray_environment() -> Iterator[node_folder.NodeFolder]:
    if "ray" in sys.modules:
        raise RuntimeError("Ray was imported before its environment was set.")
    with tempfile.TemporaryDirectory(prefix="onset-ray-") as home:
        # Unless this file is in the home folder, Ray probes three clouds' metadata servers.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        real_home = {
            "PYTHONUSERBASE": site.getuserbase(),
            "XDG_CACHE_HOME": str(Path.home() / ".cache"),
        }
        for name, value in (_DEFAULTS | real_home).items():
            os.environ.setdefault(name, value)
        # Each process keeps its metrics in files here, and any ingress adds them up.
        (metrics := Path(home, "metrics")).mkdir()
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(metrics)
        os.environ.update(_FIXED | {"HOME": home, node_folder.VARIABLE: home})
        yield node_folder.NodeFolder(Path(home))
