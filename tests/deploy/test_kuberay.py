"""The chart against the behaviour of KubeRay 1.7's operator."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
import yaml

from deploy.generate.paths import CHART
from tests.deploy.objects import KUBERAY, cluster_of, pod_of, ray_pods_of, variables_of
from tests.support.programs import require
from tests.support.server import environment, free_port

VISIBLE = "NVIDIA_VISIBLE_DEVICES"
CPU_AND_GPU = "shards: {en: {languages: [en], gpus: 1}, zh: {languages: [zh]}}\n"
CLEAN_UP = """
import sys
from urllib.parse import urlsplit
from ray._private.gcs_utils import cleanup_redis_storage
url = urlsplit(sys.argv[1])
assert cleanup_redis_storage(url.hostname, url.port, "", url.scheme == "rediss", "onset")
"""
"""Connects as the head does, with Ray's own client, and starts no Ray."""


def external(url):
    return f"{KUBERAY}redis: {{mode: external, url: '{url}'}}\n"


@pytest.mark.parametrize("kind", ["head", "ingress", "worker"])
def test_a_change_of_tolerations_starts_a_new_cluster(template, kind):
    def compared(key):
        """KubeRay leaves tolerations out when it compares two clusters."""
        objects = template(f"{KUBERAY}kuberay: {{{kind}: {{tolerations: [{{key: {key}}}]}}}}")
        for pod in ray_pods_of(objects).values():
            pod["spec"].pop("tolerations", None)
        return cluster_of(objects)

    assert compared("spot") != compared("reserved")


def test_the_service_is_helms_and_agrees_with_what_kuberay_writes_at_a_switch(template):
    objects = template(KUBERAY + "service: {type: NodePort, port: 80, annotations: {a: b}}")
    service = objects["Service", "onset"]
    assert service["metadata"]["annotations"] == {"a": "b"}
    assert "selector" not in service["spec"]
    assert service["spec"] == objects["RayService", "onset"]["spec"]["serveService"]["spec"]


def test_the_upgrade_gate_and_the_notes_use_a_service_of_ingress_pods_alone(template):
    objects = template(KUBERAY + "replicas: {min: 3}")
    config = yaml.safe_load(objects["RayService", "onset"]["spec"]["serveConfigV2"])
    gate = config["applications"][-1]["args"]
    service = objects["Service", gate["service"]]["spec"]
    selected = [
        name
        for name, pod in ray_pods_of(objects).items()
        if service["selector"].items() <= pod["metadata"]["labels"].items()
    ]
    assert (selected, service["clusterIP"], gate["pods"]) == (["ingress"], "None", 3)
    command = ["helm", "install", "onset", CHART, "--dry-run=client", "--set=topology=kuberay"]
    assert f"port-forward service/{gate['service']} 8000 " in subprocess.check_output(
        command, text=True
    )


def test_an_uninstall_waits_a_minute_at_most_which_leaves_an_upgrade_time_to_clean_up(template):
    objects = template(KUBERAY + "drainSeconds: 600")
    annotations = objects["RayService", "onset"]["metadata"]["annotations"]
    head_s = ray_pods_of(objects)["head"]["spec"]["terminationGracePeriodSeconds"]
    assert head_s + 45 <= int(annotations["ray.io/gcs-ft-deletion-timeout"]) <= 60


def test_only_pods_with_a_gpu_see_one_or_get_its_runtime(template):
    objects = template(KUBERAY + CPU_AND_GPU + "pod: {runtimeClassName: nvidia}")
    found = {
        name: (variables_of(pod).get(VISIBLE), pod["spec"].get("runtimeClassName"))
        for name, pod in ray_pods_of(objects).items()
    }
    assert found == {"en": (None, "nvidia")} | dict.fromkeys(
        ("head", "ingress", "zh"), ("void", None)
    )
    assert cluster_of(objects)["autoscalerOptions"]["env"] == [{"name": VISIBLE, "value": "void"}]
    assert variables_of(objects["Pod", "onset-test"])[VISIBLE] == "void"


def test_a_runtime_that_is_not_for_gpus_still_reaches_its_pods(template):
    everywhere = ray_pods_of(template(KUBERAY + "pod: {runtimeClassName: gvisor}"))
    assert {pod["spec"]["runtimeClassName"] for pod in everywhere.values()} == {"gvisor"}
    own = template(KUBERAY + CPU_AND_GPU + "kuberay: {ingress: {runtimeClassName: gvisor}}")
    assert ray_pods_of(own)["ingress"]["spec"]["runtimeClassName"] == "gvisor"


@pytest.mark.parametrize(
    ("pod", "visible"),
    [
        ("{}", "void"),
        ("{resources: {limits: {nvidia.com/mig-1g.10gb: 1}}}", None),
        ("{resources: {claims: [{name: gpu}]}}", None),
        (f"{{env: [{{name: {VISIBLE}, value: all}}]}}", "all"),
    ],
)
def test_a_gpu_that_is_asked_for_in_another_way_stays_visible(template, pod, visible):
    upstream = yaml.safe_load(pod) | {"image": "a", "port": 1}
    values = {"pod": yaml.safe_load(pod), "upstreams": {"en": upstream}}
    objects = template(yaml.safe_dump(values | {"shards": {"en": {"languages": ["en"]}}}))
    for one in (pod_of(objects), objects["StatefulSet", "onset-en"]["spec"]["template"]):
        assert variables_of(one).get(VISIBLE) == visible


@pytest.mark.parametrize(
    ("url", "address", "authorities"),
    [
        ("redis://me@a:6379/1", "a:6379", None),
        ("redis+sentinel://me@a:26379,b:26379/main/0", "a:26379", None),
        ("rediss://me@a:6380", "rediss://a:6380", "/etc/ssl/certs/ca-certificates.crt"),
        ("rediss+sentinel://me@a:1,b:2,c:3/main?ssl_ca_certs=/ca.pem", "rediss://a:1", "/ca.pem"),
    ],
)
def test_the_head_gets_one_address_and_whom_to_trust(template, url, address, authorities):
    objects = template(external(url))
    storage = cluster_of(objects)["gcsFaultToleranceOptions"]
    assert (storage["redisAddress"], storage["redisUsername"]) == (address, {"value": "me"})
    variables = variables_of(ray_pods_of(objects)["head"])
    assert variables.get("RAY_REDIS_CA_CERT") == authorities
    assert variables.get("RAY_REDIS_SERVER_NAME") == (authorities and "a")
    assert yaml.safe_load(objects["ConfigMap", "onset"]["data"]["onset.yaml"])["redis_url"] == url


@contextmanager
def tls_redis(folder, settings="", *flags):
    port, config = free_port(), folder / f"redis{''.join(flags)}.conf"
    config.write_text(
        f"bind 127.0.0.1\nport 0\ntls-port {port}\ntls-auth-clients no\ntls-replication yes\n"
        f"tls-cert-file ca.pem\ntls-ca-cert-file ca.pem\ntls-key-file key.pem\n{settings}"
    )
    command = ["redis-server", config, *flags]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            yield port
        finally:
            process.kill()


@pytest.mark.slow
@pytest.mark.longest
@pytest.mark.parametrize("scheme", ["rediss", "rediss+sentinel"])
def test_rays_own_client_reaches_redis_over_tls_only_with_the_charts_variables(
    template, tmp_path, scheme
):
    require("redis-server")
    require("openssl")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out ca.pem"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    with ExitStack() as servers:
        port = servers.enter_context(tls_redis(tmp_path))
        place = f"127.0.0.1:{port}"
        if "sentinel" in scheme:
            monitor = f"sentinel monitor main 127.0.0.1 {port} 1"
            port = servers.enter_context(tls_redis(tmp_path, monitor, "--sentinel"))
            place = f"127.0.0.1:{port},127.0.0.1:{free_port()}/main"
        objects = template(external(f"{scheme}://{place}/0?ssl_ca_certs={tmp_path}/ca.pem"))
        address = cluster_of(objects)["gcsFaultToleranceOptions"]["redisAddress"]
        head = variables_of(ray_pods_of(objects)["head"])

        def connects(**variables):
            command = [sys.executable, "-c", CLEAN_UP, address]
            env = environment(RAY_ENABLE_AUTO_CONNECT="0", **variables)
            return subprocess.run(command, env=env, cwd=tmp_path, check=False).returncode == 0

        assert connects(**{name: head[name] for name in head if name.startswith("RAY_REDIS_")})
        assert not connects()
