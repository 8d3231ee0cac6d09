"""Fitting and checking the predictor of the vocoder's statistics."""
