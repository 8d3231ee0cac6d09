"""Turns the caller's text into sentences that are ready to be spoken. It does no network I/O."""
