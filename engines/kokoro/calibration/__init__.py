"""Measuring what Kokoro ships with: the predictor, the int8 ranges and the known answer."""
