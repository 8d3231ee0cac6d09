"""The RayService: judged by the real CRD, and then run by a stand-in for the operator."""

import gzip
import os
import re
import shlex
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import yaml
from kubernetes import client
from kubernetes.client.exceptions import ApiException, NotFoundException

from deploy.generate.manifests import rendered
from deploy.generate.paths import CHART
from loadtest.drills.listeners import paragraphs
from tests.cluster.callers import calling, faults, say
from tests.cluster.release import Release
from tests.cluster.reloading import check_edits_are_reloaded
from tests.cluster.stand_in_operator import Operator, switch_service
from tests.support.programs import lack
from tests.support.server import free_port, wait_until

STATUS_PORT = 8001
LONG = paragraphs(8)[0]
VALUES = (
    *("topology=kuberay", "replicas.min=2", "replicas.max=2", "shards.en.replicas=2"),
    *("shards.en.languages={en}", "shards.zh.languages={zh}"),
)


@pytest.fixture(scope="module")
def definition():
    if not (file := os.environ.get("RAYSERVICE_CRD")):
        lack("needs RAYSERVICE_CRD: KubeRay's ray.io_rayservices.yaml, gzipped")
    crd = yaml.load(gzip.decompress(Path(file).read_bytes()), yaml.CSafeLoader)
    api = client.ApiextensionsV1Api()
    api.create_custom_resource_definition(crd, _preload_content=False)

    def is_served():
        # Its group is listed a moment before its objects are served.
        with suppress(NotFoundException):
            return client.CustomObjectsApi().list_cluster_custom_object(
                "ray.io", "v1", "rayservices"
            )

    wait_until(is_served)


def test_the_api_server_accepts_the_fleet_example_under_strict_validation(release, definition):
    def submit(ray_service):
        return client.CustomObjectsApi().create_namespaced_custom_object(
            *("ray.io", "v1", release.namespace, "rayservices", ray_service),
            dry_run="All",
            field_validation="Strict",
        )

    ray_service = rendered(CHART / "examples/fleet.yaml")["RayService", "onset"]
    assert submit(ray_service)["spec"]["serveConfigV2"]
    ray_service["spec"]["rayClusterConfig"]["misspelt"] = True
    with pytest.raises(ApiException, match="unknown field"):
        submit(ray_service)


@pytest.fixture
def idle(definition):
    """A release whose RayService no operator runs."""
    release = Release(f"idle-{time.time_ns()}")
    release.apply(*VALUES, wait=False)
    yield release
    release.remove()


def test_changes_reach_the_service_and_keep_kuberays_selector(idle):
    for port, cluster in ((80, "old"), (81, "new")):
        switch_service(idle, idle.ray_service()["spec"]["serveService"], cluster)
        idle.apply(*VALUES, f"service.port={port}", f"service.annotations.a=p{port}", wait=False)
        service = idle.service()
        assert (service.spec.ports[0].port, service.metadata.annotations["a"]) == (port, f"p{port}")
        assert service.spec.selector["ray.io/cluster"] == cluster
    with pytest.raises(subprocess.CalledProcessError):
        idle.apply(wait=False)
    assert idle.service().spec == service.spec


def test_a_service_that_kuberay_made_is_kept_until_it_is_handed_to_helm(idle):
    wanted = idle.ray_service()["spec"]["serveService"]
    # After this, as with chart 0.1.0, the Service is KubeRay's and is not in Helm's release.
    idle.core.delete_namespaced_service("onset", idle.namespace)
    switch_service(idle, wanted, "old")
    idle.apply(*VALUES, wait=False)
    switch_service(idle, wanted, "old")
    uid = idle.service().metadata.uid

    (advice,) = re.findall("kubectl .* patch .*", idle.apply(*VALUES, wait=False))
    subprocess.run(shlex.split(advice), check=True)
    assert "patch" not in idle.apply(*VALUES, wait=False)
    idle.apply(*VALUES, "service.annotations.a=b", "service.port=80", wait=False)
    service = idle.service()
    assert (service.metadata.uid, service.metadata.annotations["a"]) == (uid, "b")
    assert [port.port for port in service.spec.ports] == [80]
    assert service.spec.selector["ray.io/cluster"] == "old"


@pytest.fixture(scope="module")
def operator(release, definition):
    release.apply(*VALUES, wait=False)
    release.settle("redis", 1)
    with Operator(release, release.ray_service()).running() as operator:
        yield operator


@pytest.fixture
def service(release, operator):
    for component, count in (("head", 1), ("ingress", 2), ("en", 2), ("zh", 1)):
        release.settle(component, count)
    operator.wait_until_healthy()
    return release.reachable(), release.secret("api_keys")


@pytest.mark.slow
def test_traffic_is_switched_only_once_the_ingress_pods_are_ready(operator):
    assert operator.ready_at_switch == 2


@pytest.mark.slow
def test_the_notes_port_forward_reaches_an_ingress(release, service):
    (advice,) = re.findall(
        "(kubectl .* port-forward .*) 8000 &", release.helm("get", "notes", "onset")
    )
    port = free_port()

    def answers():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/health/ready", trust_env=False).is_success

    with subprocess.Popen([*advice.split(), f"{port}:8000"]) as forwarding:
        try:
            wait_until(answers)
        finally:
            forwarding.kill()


@pytest.mark.slow
def test_edits_reach_every_ingress_with_no_new_cluster(release, service):
    before, pods = release.ray_service()["spec"], release.settle("ingress", 2)
    check_edits_are_reloaded(release, pods, *VALUES)
    assert release.ray_service()["spec"] == before


@pytest.mark.slow
def test_each_shard_is_on_its_own_workers(release, service):
    assert faults([say(*service, "Hello."), say(*service, "你好。", "zf_xiaoxiao")]) == []
    for shard in ("en", "zh"):
        for pod in release.pods(shard):
            counts = [
                release.metric(pod.metadata.name, "replicas", STATUS_PORT, **labels)
                for labels in ({"shard": shard}, {})
            ]
            assert counts == [1, 1]
    assert any('"zf_xiaoxiao"' in release.log(pod) for pod in release.settle("ingress", 2))


@pytest.mark.slow
@pytest.mark.parametrize("force", [False, True], ids=["deleted", "killed"])
def test_a_stream_survives_its_shards_pod(release, service, force):
    def total(component, metric):
        pods = release.settle(component, 2)
        return {pod: release.metric(pod, metric, STATUS_PORT) for pod in pods}

    # The kubelet gives even a killed pod a few seconds, which the stream must outlast on any CPU.
    text = LONG * 4 if force else LONG
    whole, failovers = say(*service, text), sum(total("ingress", "failovers_total").values())
    with ThreadPoolExecutor() as pool:
        speaking = pool.submit(say, *service, text)
        wait_until(lambda: any(total("en", "leases").values()))
        leases = total("en", "leases")
        release.delete(victim := max(leases, key=leases.get), force=force)
    assert faults([speaking.result()]) == [] and len(speaking.result().pcm) == len(whole.pcm)
    assert (sum(total("ingress", "failovers_total").values()) > failovers) == force
    with calling(*service):
        release.settle("en", 2, without=[victim])


@pytest.mark.slow
def test_losing_the_head_fails_no_request(release, operator, service):
    old = release.settle("head", 1)
    workers = {pod.metadata.name for pod in release.pods()} - set(old)
    with calling(*service) as heard:
        release.delete(*old, force=True)
        heard.wait_for_more()
        release.settle("head", 1, without=old)
        operator.wait_until_healthy()
        time.sleep(15)
    assert heard.reconnections == 0
    assert workers <= {pod.metadata.name for pod in release.pods()}


@pytest.mark.slow
def test_losing_an_ingress_pod_cuts_only_its_own_connections(release, service):
    pods = release.settle("ingress", 2)
    urls = [release.expose_pod(pod) for pod in pods]
    with ThreadPoolExecutor() as pool:
        speaking = [pool.submit(say, url, service[1], LONG * 2) for url in urls]
        wait_until(lambda: all(release.metric(pod, "live_streams", STATUS_PORT) for pod in pods))
        time.sleep(3)
        release.delete(pods[0], force=True)
    lost, kept = (one.result() for one in speaking)
    assert lost.outcome == "aborted" and faults([kept]) == []


@pytest.mark.slow
def test_deleting_the_ingress_pods_in_turn_cuts_no_call(release, service):
    with calling(*service) as heard:
        for pod in release.settle("ingress", 2):
            release.delete(pod)
            release.settle("ingress", 2, without=[pod])
    assert heard.reconnections >= 1
