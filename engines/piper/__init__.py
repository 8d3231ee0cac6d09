"""Piper's voices, streamed from inside the sentence."""
