"""The default topology: a one-node Ray Serve in each pod."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cluster.callers import calling, faults, say
from tests.cluster.release import is_ready
from tests.cluster.reloading import check_edits_are_reloaded
from tests.support.server import ROOT, environment, wait_until


@pytest.fixture(scope="module")
def warmth(release):
    """For every pod, how many replicas it had at the moment when it was first Ready."""
    seen, stop = {}, threading.Event()

    def watch():
        while not stop.wait(0.3):
            for pod in filter(is_ready, release.pods("server")):
                if (name := pod.metadata.name) not in seen:
                    seen[name] = release.metric(name, "replicas")

    with ThreadPoolExecutor() as pool:
        watching = pool.submit(watch)
        yield seen
        stop.set()
        watching.result()
    assert set(seen.values()) == {2}


@pytest.fixture(scope="module")
def service(release, warmth):
    release.apply()
    return release.reachable(), release.secret("api_keys")


def test_a_new_release_speaks_both_languages_to_those_with_its_key(release, service, warmth):
    english = say(*service, "Thank you for calling.")
    chinese = say(*service, "感谢您的来电。", "zf_xiaoxiao")
    assert faults([english, chinese]) == []
    assert say(service[0], "wrong", "Hello.").status == 401
    (pod,) = release.settle("server", 1)
    assert warmth == {pod: 2}

    def voices():
        lines = [line for line in release.log(pod).splitlines() if line.startswith("{")]
        return {json.loads(line).get("voice") for line in lines}

    wait_until(lambda: voices() >= {"af_heart", "zf_xiaoxiao"})


def test_helm_test_speaks(release, service):
    output = release.helm("test", "onset", "--logs")
    assert "en: " in output and "zh: " in output


@pytest.mark.slow
def test_edits_to_the_secret_and_the_config_map_need_no_restart(release, service):
    check_edits_are_reloaded(release, release.settle("server", 1))


def test_an_upgrade_cuts_no_call_and_keeps_the_key(release, service):
    old = release.settle("server", 1)
    with calling(*service) as heard:
        release.apply("settings.limits.text_chars=5000")
        release.settle("server", 1, without=old)
    assert heard.reconnections == 1
    assert say(*service, "a" * 5001).status == 413
    events = release.core.list_namespaced_event(release.namespace).items
    assert "FailedPreStopHook" not in {event.reason for event in events}


@pytest.mark.slow
def test_a_rollback_cuts_no_call(release, service):
    old = release.settle("server", 1)
    with calling(*service) as heard:
        release.helm("rollback", "onset", "--wait")
        release.settle("server", 1, without=old)
    assert heard.reconnections == 1


def test_losing_redis_fails_no_request(release, service):
    (pod,), (redis,) = release.settle("server", 1), release.settle("redis", 1)
    url, key = service
    command = [sys.executable, "-m", "locust", "-f", ROOT / "loadtest/locustfile.py", "--headless"]
    command += ["-H", url, "-u", "4", "-r", "4", "-t", "20s", "--stop-timeout", "60"]
    command += ["--tags", "prompt", "sentence", "--only-summary"]
    command += ["--max-first-sound-ms", "100000", "--max-stalls", "100"]
    with subprocess.Popen(command, env=environment(LOCUST_API_KEY=key)) as locust:
        wait_until(lambda: release.metric(pod, "live_streams"))
        release.delete(redis, force=True)
        wait_until(lambda: release.metric(pod, "redis_up") == 0)
    assert locust.returncode == 0
    wait_until(lambda: release.metric(pod, "redis_up") == 1, 120)


@pytest.mark.slow
def test_deleting_a_pod_and_scaling_down_cut_no_call(release, service):
    (first,) = release.settle("server", 1)
    with calling(*service) as heard:
        release.apply("replicas.min=2", "replicas.max=2")
        (second,) = set(release.settle("server", 2)) - {first}
        release.delete(first)
        release.settle("server", 2, without=[first])
        # The callers are now on the second pod. This makes it the one to go.
        cost = {"controller.kubernetes.io/pod-deletion-cost": "-1"}
        release.core.patch_namespaced_pod(
            second, release.namespace, {"metadata": {"annotations": cost}}
        )
        release.apply()
        release.settle("server", 1, without=[second])
    assert heard.reconnections >= 1
