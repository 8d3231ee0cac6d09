"""Measurements of a speech server, made as a client of its public API."""

import onset_compat  # noqa: F401
