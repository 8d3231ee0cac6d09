"""Kokoro on the native runtime: the layers of `architecture`, as fused operations."""
