"""The Onset server: wire dialects, the speech pipeline and the shards behind it."""

import onset_compat  # noqa: F401
