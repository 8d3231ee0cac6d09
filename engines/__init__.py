"""Speech engines: a text segment in, PCM windows out. Nothing here knows of HTTP or Ray."""
