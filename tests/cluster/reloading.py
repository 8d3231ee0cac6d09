"""A scenario for both topologies: keys, an alias and the lexicon change under running pods."""

import time

import httpx

from tests.cluster.release import PATIENCE_S
from tests.support.server import wait_until


def check_edits_are_reloaded(release, names, *values):
    """Leaves the release with its first key, which the other tests use."""
    urls = [release.expose_pod(name) for name in names]

    def previews(key):
        """For each pod, its answer, or the status of its refusal."""
        body = {"input": "SQL", "voice": "host"}
        options = {"headers": {"Authorization": f"Bearer {key}"}, "timeout": 60, "trust_env": False}
        answers = [httpx.post(f"{url}/v1/text/preview", json=body, **options) for url in urls]
        return [answer.text if answer.is_success else answer.status_code for answer in answers]

    def wait_until_said(word, key):
        began = time.monotonic()
        wait_until(lambda: all(word in str(answer) for answer in previews(key)), PATIENCE_S)
        print(f"{word} took {time.monotonic() - began:.0f} s")

    first = release.secret("api_keys")
    edits = ("auth.apiKeys={second}", "settings.named_keys.desk.streams=1")
    edits += ("settings.aliases.host={af_heart}", "lexicon.SQL=squirrel")
    release.apply(*values, *edits, wait=False)
    wait_until_said("squirrel", release.secret("key_desk"))
    assert previews(first) == [401] * len(names)

    added = {"stringData": {"key_guest": "by-hand"}}
    release.core.patch_namespaced_secret("onset", release.namespace, added)
    edits += ("settings.named_keys.guest.streams=1",)
    release.apply(*values, *edits, f"auth.apiKeys={{{first}}}", "lexicon.SQL=walrus", wait=False)
    # A change to a pod makes the kubelet update its volumes at once.
    for name in names:
        touched = {"metadata": {"annotations": {"edited": "now"}}}
        release.core.patch_namespaced_pod(name, release.namespace, touched)
    wait_until_said("walrus", "by-hand")
    assert previews("second") == [401] * len(names)
    assert previews(first) == previews("by-hand")
    pods = [pod for pod in release.pods() if pod.metadata.name in names]
    restarts = [pod.status.container_statuses[0].restart_count for pod in pods]
    assert restarts == [0] * len(names)
