"""Magpie's speakers. Each speaks every language of the model."""

from engines.contract import Gender

GENDERS: dict[str, Gender] = {
    "John": "male",
    "Sofia": "female",
    "Aria": "female",
    "Jason": "male",
    "Leo": "male",
}
"""The speakers, in the order of the open checkpoint's speaker indices."""
SAMPLE_RATE = 22_050
