"""What the scripts in this folder share. Each takes a server's URL and key, and prints JSON."""

import base64
import json
import re
import sys

URL, KEY = sys.argv[1:3]
WS_URL = URL.replace("http", "ws")
TEXT = "Thank you for calling. Your total is $4.75 today."
TOKENS = re.findall(r"\s*(?:\w+|\S)", TEXT)
LONG = "This is a sentence that nobody will hear to its end. " * 40
ELEVENLABS_VOICE = "21m00Tcm4TlvDq8ikWAM"
CARTESIA_VOICE = "f786b574-daa5-4673-aa0c-cbe3e8534c02"


def heard(name, pcm, words=None, rate=24_000):
    """`words` has each word and its start in seconds."""
    print(
        json.dumps(
            {"name": name, "pcm": base64.b64encode(pcm).decode(), "words": words, "rate": rate}
        )
    )


def words_of(characters, starts_s):
    return [(word[0], starts_s[word.start()]) for word in re.finditer(r"\S+", "".join(characters))]
