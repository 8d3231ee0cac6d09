import base64
import re
import subprocess
from importlib.metadata import version

import pytest
import yaml

from deploy.generate import dashboards, manifests, schema
from deploy.generate.paths import CHART, KUSTOMIZE
from serve_app.settings import SettingsError
from serve_app.settings.keys import read_keys
from serve_app.shards.plan import plan_shards
from serve_app.speech.catalogue import Catalogue
from tests.deploy.objects import (
    KUBERAY,
    cluster_of,
    groups_of,
    limits_of,
    mounted_secrets,
    pod_of,
    ray_pods_of,
    variables_of,
)
from tests.support.programs import require

SENTINEL = "redis: {mode: external, url: 'redis+sentinel://a:26379/main%s'}"
EN = "shards: {en: {languages: [en], %s}}"


@pytest.mark.parametrize("example", manifests.EXAMPLES, ids=lambda path: path.stem)
def test_the_product_accepts_the_settings_of_every_example(template, settings_of, example):
    settings = settings_of(template("", example))
    given = yaml.safe_load(example.read_text()).get("shards", ["en", "zh"])
    assert [plan.name for plan in Catalogue.of(settings).plans] == list(given)
    assert settings.redis_url.get_secret_value() == "redis://onset-redis:6379/0"


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ("topology: swarm", "topology"),
        ("replica: 3", "replica"),
        ("replicas: {min: 9}", "replicas.min"),
        ("replicas: {min: 0}", "replicas.min"),
        ("drainSeconds: 1m", "drainSeconds"),
        ("drainSeconds: null", "drainSeconds"),
        ("settings: {admision: {queue: 1}}", "admision"),
        ("settings: {admission: {utilisation: 2}}", "settings.admission.utilisation"),
        ("settings: {api_keys: [secret]}", "api_keys"),
        ("settings: {drain: {limit_s: 5}}", "limit_s"),
        ("settings: {named_keys: {a: {key: secret}}}", "settings.named_keys.a"),
        ("shards: {en: {gpus: 1}}", "languages"),
        (EN % "gpus: 1.5", "shards.en.gpus"),
        (EN % "replicas: {min: 1, max: 2}", "shards.en.replicas"),
        (EN % "pool: gpu", "shards.en.pool"),
        (EN % "replicas: 2" + "\nsettings: {ray: false}", "shards.en.replicas"),
        (KUBERAY + EN % "replicas: {min: 3, max: 2}", "shards.en.replicas"),
        (KUBERAY + EN % "pool: ingress", "shards.en.pool"),
        (KUBERAY + EN % "pool: Big_One", "shards.en.pool"),
        (KUBERAY + "kuberay: {pools: {gpu: {slots: 2}}}", "kuberay.pools.gpu"),
        (KUBERAY + "redis: {mode: none}", "redis.mode"),
        (KUBERAY + "settings: {ray: false}", "settings.ray"),
        (KUBERAY + "autoscaling: {mode: load}", "autoscaling.mode"),
        ("autoscaling: {mode: keda}", "autoscaling.prometheusUrl"),
        ("upstreams: {qwen: {image: a, port: 1}}", "upstreams.qwen"),
        (EN % "url: 'http://a'" + "\nupstreams: {en: {image: a, port: 1}}", "shards.en.url"),
        (EN % "api_key: secret", "api_key"),
        ("redis: {mode: external}", "redis.url"),
        ("redis: {url: 'redis://cache:6379'}", "redis.url"),
        ("redis: {mode: external, url: 'redis://:secret@cache:6379'}", "redis.url"),
        ("redis: {mode: external, url: 'redis://a:6379,b:6379'}", "redis.url"),
        ("redis: {mode: external, url: 'redis+sentinel://a:26379'}", "redis.url"),
        ("redis: {mode: external, url: 'redis+sentinel://:secret@a:26379/main'}", "redis.url"),
        (KUBERAY + SENTINEL % "?sentinel_password=other", "redis.url"),
        ("settings: {keys_dir: /keys}", "keys_dir"),
        ("auth: {existingSecret: mine, apiKeys: [a]}", "auth.existingSecret"),
        ("auth: {enabled: false, apiKeys: [a]}", "auth.enabled"),
        ("auth: {apiKeys: ['a,b']}", "auth.apiKeys"),
        ("ingress: {enabled: true}", "ingress.host"),
        ("service: {nodePort: 30080}", "service.nodePort"),
        ("pod: {resources: {requests: {cpu: four}}}", "pod.resources.requests.cpu"),
        (f"fullnameOverride: {'a' * 48}", "fullnameOverride"),
    ],
)
def test_a_wrong_value_is_named(template, values, named):
    # Some versions of Helm write a path with slashes.
    with pytest.raises(ValueError, match=named.replace(".", "[./]")):
        template(values)


def test_every_grace_period_follows_from_one_value(template, settings_of):
    pods = template("drainSeconds: 200")
    drain = settings_of(pods).drain
    assert drain.limit_s == 200
    assert pod_of(pods)["spec"]["terminationGracePeriodSeconds"] > drain.longest_s
    assert str(drain.file) in str(pod_of(pods)["spec"]["containers"][0]["lifecycle"])

    ray = template(KUBERAY + "drainSeconds: 200")
    assert ray["RayService", "onset"]["spec"]["rayClusterDeletionDelaySeconds"] > drain.longest_s
    worker = ray_pods_of(ray)["en"]
    moving_s = int(variables_of(worker)["RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S"])
    assert drain.longest_s < moving_s < worker["spec"]["terminationGracePeriodSeconds"]


@pytest.mark.parametrize(
    ("cpu", "ray", "threads"), [(6, True, 3), ("4500m", True, 2), ("100m", True, 1), (6, False, 6)]
)
def test_replicas_divide_the_cpu_request(template, settings_of, cpu, ray, threads):
    values = {"pod": {"resources": {"requests": {"cpu": cpu}}}, "settings": {"ray": ray}}
    plans = plan_shards(settings_of(template(yaml.safe_dump(values))))
    assert [plan.options.threads for plan in plans] == [threads, threads]


def test_pods_ask_for_the_gpus_that_their_shares_add_up_to(template):
    assert "nvidia.com/gpu" not in limits_of(pod_of(template()))
    assert limits_of(pod_of(template(EN % "gpus: 0.5, replicas: 3")))["nvidia.com/gpu"] == 2
    assert limits_of(pod_of(template(EN % "gpus: 0.1, replicas: 10")))["nvidia.com/gpu"] == 1
    groups = groups_of(template("", CHART / "examples/fleet.yaml"))
    assert limits_of(groups["gpu"]["template"])["nvidia.com/gpu"] == 1
    assert "nvidia.com/gpu" not in limits_of(groups["ingress"]["template"])
    assert (groups["gpu"]["minReplicas"], groups["gpu"]["maxReplicas"]) == (2, 7)


def test_a_pod_with_a_gpu_builds_its_engines_on_it_before_serving(template):
    assert "initContainers" not in pod_of(template())["spec"]
    groups = groups_of(template("", CHART / "examples/fleet.yaml"))
    assert "initContainers" not in groups["ingress"]["template"]["spec"]
    for pod in (pod_of(template("", CHART / "examples/gpu.yaml")), groups["gpu"]["template"]):
        (build,), (serve,) = pod["spec"]["initContainers"], pod["spec"]["containers"]
        assert build["command"][:2] == ["sh", "-c"]
        assert build["command"][2].startswith("onset build || echo ")
        for key in ("image", "env", "resources", "securityContext", "volumeMounts"):
            assert build[key] == serve[key]


def test_a_shard_with_no_share_keeps_off_the_gpu_of_others(template, settings_of):
    values = "shards: {en: {languages: [en], gpus: 0.5}, zh: {languages: [zh]}}"
    plans = plan_shards(settings_of(template(values)))
    assert [plan.options.device for plan in plans] == ["auto", "cpu"]


def test_secrets_reach_the_product_and_appear_nowhere_else(template, settings_of):
    objects = template("""
        auth: {apiKeys: [first-secret, second-secret]}
        redis: {mode: external, url: "rediss://me@cache:6380/1", password: "third secret:@/"}
        settings: {named_keys: {front-desk: {streams: 5}}}
    """)
    settings = settings_of(objects)
    held = {k: base64.b64decode(v) for k, v in objects.pop(("Secret", "onset"))["data"].items()}
    assert held["api_keys"] == b"first-secret,second-secret"
    assert held["redis_password"] == b"third secret:@/"
    assert len(held["key_front-desk"]) == len(held["auth_token"]) == 40
    assert not re.search(r"(first|second|third).secret", str(objects))
    listed, named = read_keys(settings)
    assert [key.get_secret_value() for key in listed] == ["first-secret", "second-secret"]
    assert named["front-desk"].key.get_secret_value().encode() == held["key_front-desk"]
    assert named["front-desk"].streams == 5
    assert settings.redis_password.get_secret_value() == "redis_password"
    assert ("Deployment", "onset-redis") not in objects


@pytest.mark.parametrize("topology", ["pods", "kuberay"])
def test_only_a_change_that_cannot_be_reloaded_replaces_the_pods(template, topology):
    def workload(values):
        objects = template(f"topology: {topology}\n{values}")
        return objects.get(("RayService", "onset")) or pod_of(objects)

    reloaded = """
auth: {apiKeys: [new]}
prompts: [Hi.]
lexicon: {SQL: sequel}
settings:
  named_keys: {desk: {streams: 1}}
  key_limits: {streams: 2}
  aliases: {host: [af_heart]}
"""
    unchanged = workload("")
    assert workload(reloaded) == unchanged
    others = ("settings: {log_text: true}", "settings: {cache: {ttl_s: 5}}")
    for change in (*others, "redis: {password: new}", "auth: {enabled: false}"):
        assert workload(change) != unchanged


def test_a_change_of_replicas_replaces_no_pod(template):
    assert pod_of(template()) == pod_of(template("replicas: {min: 5}"))


def test_only_the_pods_that_take_calls_mount_the_keys(template):
    pods = ray_pods_of(template(KUBERAY + "auth: {existingSecret: mine}"))
    folder = variables_of(pods["ingress"])["ONSET_KEYS_DIR"]
    assert mounted_secrets(pods.pop("ingress")) == {folder: "mine"}
    assert not any(map(mounted_secrets, pods.values()))


def test_voices_are_mounted_wherever_they_are_read(template):
    values = "voices: {persistentVolumeClaim: {claimName: mine}}\n"
    values += "settings: {named_keys: {admin: {manage_voices: true}}}\n"
    pods = ray_pods_of(template(KUBERAY + values)) | {"server": pod_of(template(values))}
    for name, pod in pods.items():
        volumes = {one["name"]: one.get("persistentVolumeClaim") for one in pod["spec"]["volumes"]}
        mounts = pod["spec"]["containers"][0]["volumeMounts"]
        claims = {mount["mountPath"]: volumes[mount["name"]] for mount in mounts}
        expected = {"claimName": "mine"} if name in ("head", "ingress", "server") else None
        assert claims.get(variables_of(pod).get("ONSET_VOICES_DIR")) == expected


def test_uploads_need_a_place_that_lasts_and_that_all_pods_share(template):
    uploads = "settings: {key_limits: {manage_voices: true}}\n"
    assert pod_of(template(uploads + "redis: {persistence: {enabled: true}}"))
    for values in ("", "voices: {configMap: {name: mine}}"):
        with pytest.raises(ValueError, match="a place that lasts"):
            template(uploads + values)
    with pytest.raises(ValueError, match="emptyDir"):
        template("voices: {emptyDir: {}}")


def test_a_secret_with_no_key_is_an_error_and_not_an_open_server(template, settings_of):
    objects = template()
    objects["Secret", "onset"]["data"]["api_keys"] = ""
    with pytest.raises(SettingsError, match="has no key"):
        read_keys(settings_of(objects))


def test_a_server_without_auth_has_no_keys(template, settings_of):
    assert read_keys(settings_of(template("auth: {enabled: false}"))) == ([], {})


def test_nginx_neither_buffers_nor_closes_a_quiet_socket(template):
    objects = template("ingress: {enabled: true, host: a.test, timeoutSeconds: 900}")
    annotations = objects["Ingress", "onset"]["metadata"]["annotations"]
    for prefix, off, timeout in (
        ("nginx.ingress.kubernetes.io", "off", "900"),
        ("nginx.org", "false", "900s"),
    ):
        assert annotations[f"{prefix}/proxy-buffering"] == off
        assert annotations[f"{prefix}/proxy-read-timeout"] == timeout
        assert annotations[f"{prefix}/proxy-send-timeout"] == timeout
    assert annotations["nginx.org/websocket-services"] == "onset"


def test_a_lexicon_arrives_as_a_file(template, settings_of):
    objects = template("lexicon: {SQL: sequel}")
    written = objects["ConfigMap", "onset"]["data"][settings_of(objects).lexicon.name]
    assert yaml.safe_load(written) == {"SQL": "sequel"}


def test_prompts_and_large_numbers_arrive_as_they_were_written(template, settings_of):
    prompts = ['Press "1": {{ or }} wait.\n', {"text": "请稍等。", "sample_rate": 8000}]
    limits = {"body_bytes": 20_000_000}
    values = {"prompts": prompts, "settings": {"limits": limits, "cache": {"ttl_s": 60}}}
    objects = template(yaml.safe_dump(values | {"ingress": {"enabled": True, "host": "a.test"}}))
    assert yaml.safe_load(objects["ConfigMap", "onset"]["data"]["prompts.yaml"]) == prompts
    settings = settings_of(objects)
    assert (settings.limits.body_bytes, settings.cache.ttl_s) == (20_000_000, 60)
    annotations = objects["Ingress", "onset"]["metadata"]["annotations"]
    assert annotations["nginx.ingress.kubernetes.io/proxy-body-size"] == "20000000"


def test_keda_and_the_alerts_read_the_pod_monitors_job(template):
    objects = template("""
        autoscaling: {mode: keda, prometheusUrl: "http://prometheus:9090"}
        monitoring: {enabled: true, dashboards: true, runbookUrl: "https://docs.test/onset/"}
    """)
    assert ("HorizontalPodAutoscaler", "onset") not in objects
    for kind in ("ScaledObject", "PrometheusRule"):
        assert set(re.findall(r'job="(.*?)"', str(objects[kind, "onset"]))) == {"voice/onset"}
    assert "https://docs.test/onset/OnsetDown.md" in str(objects["PrometheusRule", "onset"])
    assert len(objects["ConfigMap", "onset-dashboards"]["data"]) == 4


def test_the_chart_names_the_versions_that_the_image_has(template):
    assert pod_of(template())["spec"]["containers"][0]["image"] == f"onset:{version('onset-tts')}"
    assert cluster_of(template(KUBERAY))["rayVersion"] == version("ray")
    gpu = template("", CHART / "examples/gpu.yaml")
    assert pod_of(gpu)["spec"]["containers"][0]["image"] == f"onset:{version('onset-tts')}-gpu"


def test_generated_files_have_not_drifted():
    require("helm")
    wanted = schema.files() | dashboards.files() | manifests.files()
    stale = [p for p, text in wanted.items() if not p.exists() or p.read_text("utf-8") != text]
    stale += set(KUSTOMIZE.rglob("*.yaml")) - set(wanted)
    assert not stale, "Run `make generate`."


@pytest.mark.parametrize("example", manifests.EXAMPLES, ids=lambda path: path.stem)
def test_an_overlay_gives_what_helm_does(example):
    require("helm")
    require("kubectl")
    command = ["kubectl", "kustomize", KUSTOMIZE / "overlays" / example.stem]
    built = manifests.objects_in(subprocess.check_output(command, encoding="utf-8"))
    assert {one["metadata"].pop("namespace") for one in built.values()} == {"onset"}
    assert built == manifests.rendered(example)


def test_a_shard_gets_the_address_of_each_pod_of_its_upstream(template, settings_of):
    objects = template("", CHART / "examples/vibevoice.yaml")
    urls = tuple(f"http://onset-vibevoice-{i}.onset-vibevoice:3000" for i in (0, 1))
    assert settings_of(objects).shards["vibevoice"].url == urls
    assert objects["StatefulSet", "onset-vibevoice"]["spec"]["serviceName"] == "onset-vibevoice"
    assert objects["Service", "onset-vibevoice"]["spec"]["clusterIP"] == "None"
