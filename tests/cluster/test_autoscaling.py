"""The real HPA controller, on Onset's own metric, with one process in each pod."""

import subprocess
import time
from pathlib import Path

import pytest
import yaml
from kubernetes import client, utils

from tests.cluster.callers import calling

pytestmark = pytest.mark.slow

API_SERVICE = "v1beta2.custom.metrics.k8s.io"
ADAPTER = """
- apiVersion: v1
  kind: Pod
  metadata: {name: adapter, labels: {app: adapter}}
  spec:
    securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
    containers:
      - name: adapter
        image: localhost/onset:test
        command: [python, /adapter/adapter.py, /adapter/cert, /adapter/key]
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: adapter, mountPath: /adapter}]
    volumes: [{name: adapter, configMap: {name: adapter}}]
- apiVersion: v1
  kind: Service
  metadata: {name: adapter}
  spec: {selector: {app: adapter}, ports: [{port: 443, targetPort: 8443}]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: adapter}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
  subjects: [{kind: ServiceAccount, name: default}]
"""


@pytest.fixture
def adapter(release, tmp_path):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=adapter -keyout key -out cert"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    files = (*tmp_path.iterdir(), Path(__file__).with_name("adapter.py"))
    config = {"metadata": {"name": "adapter"}, "data": {f.name: f.read_text() for f in files}}
    release.core.create_namespaced_config_map(release.namespace, config)
    for item in yaml.safe_load(ADAPTER):
        utils.create_from_dict(client.ApiClient(), item, namespace=release.namespace)
    version, _, group = API_SERVICE.partition(".")
    spec = {"group": group, "version": version, "insecureSkipTLSVerify": True}
    spec |= {"groupPriorityMinimum": 100, "versionPriority": 100}
    spec["service"] = {"name": "adapter", "namespace": release.namespace}
    services = client.ApiregistrationV1Api()
    services.create_api_service({"metadata": {"name": API_SERVICE}, "spec": spec})
    yield
    services.delete_api_service(API_SERVICE)


def test_load_adds_a_pod_and_quiet_removes_it(release, adapter):
    scaling = ("replicas.max=2", "autoscaling.mode=load", "autoscaling.downDelaySeconds=10")
    release.apply(*scaling, "settings.ray=false")
    service = release.reachable(), release.secret("api_keys")
    # Two turns of the controller.
    time.sleep(30)
    assert len(release.pods("server")) == 1
    began = time.monotonic()
    with calling(*service):
        pods = release.settle("server", 2)
        print(f"From load to a second ready pod: {time.monotonic() - began:.0f} s")
        time.sleep(45)
        assert release.settle("server", 2) == pods
    began = time.monotonic()
    release.settle("server", 1)
    print(f"From quiet to one pod: {time.monotonic() - began:.0f} s")
