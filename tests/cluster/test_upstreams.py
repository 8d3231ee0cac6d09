"""A shard's upstream as the chart starts it. A second Onset stands in for the model server."""

import httpx
import pytest

from tests.cluster.release import PATIENCE_S
from tests.support.server import wait_until

SETTINGS = (
    "settings.ray=false",
    "redis.mode=none",
    "shards.near.engine=loadtest.drills.tone:Tone",
    "shards.near.languages={en}",
    "shards.far.engine=vllm-omni",
    "shards.far.languages={en}",
    "shards.far.voices={af_heart}",
    "shards.far.fallback={tone}",
    "upstreams.far.image=localhost/onset:test",
    "upstreams.far.args={serve,--languages,en}",
    "upstreams.far.port=8000",
)


@pytest.mark.slow
def test_the_fallback_speaks_while_the_upstreams_pod_is_away(release):
    release.apply(*SETTINGS)
    url, key = release.reachable(), release.secret("api_keys")

    def voice():
        body = {"input": "Hello there.", "voice": "af_heart"}
        headers = {"Authorization": f"Bearer {key}"}
        answer = httpx.post(
            f"{url}/v1/audio/speech", json=body, headers=headers, timeout=60, trust_env=False
        )
        return answer.raise_for_status().headers.get("x-fallback-voice", "af_heart")

    wait_until(lambda: voice() == "af_heart", PATIENCE_S)
    release.delete("onset-far-0", force=True)
    wait_until(lambda: voice() == "tone", 60)
    wait_until(lambda: voice() == "af_heart", PATIENCE_S)
