"""Checks and times Kokoro's GPU path, with no server. It needs only torch and NumPy."""
