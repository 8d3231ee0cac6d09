"""Runs Kokoro in batches on torch. All but `compiled` and `loading` need only torch and NumPy."""
