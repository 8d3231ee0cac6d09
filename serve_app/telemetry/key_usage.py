"""Counts what each API key uses, under a label that does not reveal the key."""

import hashlib

from serve_app.telemetry import metrics

MAX_LABELS = 500
_OTHERS = "(others)"
_STRETCH_ROUNDS = 10_000
"""Metrics are public, so testing a guessed key against a label should be slow."""


class KeyUsage:
    def __init__(self, label: str) -> None:
        """Starts each series at zero. Prometheus cannot see the increase that creates one."""
        self.label = label
        self.requests = metrics.KEY_REQUESTS.labels(label)
        self.refusals = metrics.KEY_REFUSALS.labels(label)
        self.characters = metrics.KEY_CHARACTERS.labels(label)
        self.audio_s = metrics.KEY_AUDIO.labels(label)


class UsageByKey:
    def __init__(self) -> None:
        self._known: dict[str, KeyUsage] = {}

    def of(self, name: str | None, digest: str) -> KeyUsage:
        """A key with no name is labelled by a fingerprint, since its place in a list can change."""
        if (identity := name or digest) not in self._known:
            if len(self._known) >= MAX_LABELS:
                return KeyUsage(_OTHERS)
            self._known[identity] = KeyUsage(name or f"api_keys.{_fingerprint(digest)}")
        return self._known[identity]


def _fingerprint(digest: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", digest.encode(), b"onset", _STRETCH_ROUNDS, 4).hex()
