"""Speech engines, which turn a text segment into PCM audio. They know nothing of HTTP or Ray."""
