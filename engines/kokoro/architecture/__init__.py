"""Kokoro's layers, defined once for every runtime. This package needs only NumPy."""
