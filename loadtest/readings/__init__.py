"""Scores how often Onset, espeak-ng and misaki read a text acceptably."""
