"""Measures Kokoro's shipped files: the predictor, the int8 ranges and the self-check reference."""
