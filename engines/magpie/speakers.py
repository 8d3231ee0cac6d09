"""Magpie's speakers. Each speaks every language of the model."""

from engines.contract import Gender

GENDERS: dict[str, Gender] = {
    "John": "male",
    "Sofia": "female",
    "Aria": "female",
    "Jason": "male",
    "Leo": "male",
}
"""In the order of the speaker indices of the early checkpoints, which do not list their own."""
SAMPLE_RATE = 22_050
