"""Implements the layers of `architecture` as fused operations of the native runtime."""
