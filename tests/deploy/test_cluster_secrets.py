"""What Serve would store of the cluster's application. No Ray is started."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from serve_app.settings import Settings
from tests.support.server import wait_until

SECRETS = {
    "ONSET_API_KEYS": "hidden-1",
    "ONSET_NAMED_KEYS__DESK__KEY": "hidden-2",
    "ONSET_REDIS_URL": "redis://:hidden-3@127.0.0.1:1",
    "ONSET_REDIS_PASSWORD": "hidden-4",
    "ONSET_SHARDS__FAR__API_KEY": "hidden-5",
    "ONSET_SHARDS__FAR__OPTIONS__MODEL": "hidden-6",
}


@pytest.fixture
def upstream():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.requests.append((self.headers["Authorization"], json.loads(body)))
            self.send_error(503)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def deployments(monkeypatch, tmp_path, upstream):
    # Ray takes seconds to import, which every test process would otherwise spend.
    from ray.serve._private.build_app import build_app

    from serve_app.servers import ray_cluster

    url = f"http://127.0.0.1:{upstream.server_port}"
    far = {"engine": "vllm-omni", "languages": ["en"], "voices": ["ryan"], "url": url}
    (file := tmp_path / "onset.yaml").write_text(json.dumps({"shards": {"far": far}}))
    for name, value in (SECRETS | {"ONSET_CONFIG": str(file)}).items():
        monkeypatch.setenv(name, value)
    built = build_app(
        ray_cluster.application({}), name="onset", make_deployment_handle=lambda one, _: one.name
    )
    return {one.name: one._replica_config for one in built.deployments}


def test_every_secret_setting_is_among_those_tested():
    schema = Settings.model_json_schema()
    secret = {
        name.upper()
        for model in (schema, *schema["$defs"].values())
        for name, field in model["properties"].items()
        if "writeOnly" in str(field)
    }
    tested = {variable.removeprefix("ONSET_").split("__")[-1] for variable in SECRETS}
    assert secret == tested - {"MODEL"}


def test_serve_stores_no_secret(deployments):
    assert set(deployments) == {"ingress", "shard-far"}
    for config in deployments.values():
        stored = config.to_proto_bytes()
        assert b"vllm-omni" in stored and b"hidden-" not in stored


def test_a_replica_still_sends_its_upstream_the_key_and_options(deployments, upstream, monkeypatch):
    # It would otherwise redirect this process's logs.
    monkeypatch.setattr("serve_app.shards.ray_replica.configure_logging", lambda _: None)
    config = deployments["shard-far"]

    class Replica(config.deployment_def):
        def __del__(self):
            """The replica's own is a coroutine, which only Serve awaits."""

    async def run():
        replica = object.__new__(Replica)
        await replica.__init__(*config.init_args)
        await asyncio.to_thread(wait_until, lambda: upstream.requests)

    asyncio.run(run())
    authorization, body = upstream.requests[0]
    assert (authorization, body["model"]) == ("Bearer hidden-5", "hidden-6")
