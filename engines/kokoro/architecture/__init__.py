"""Kokoro's layers, stated once for every runtime. This needs only NumPy."""
