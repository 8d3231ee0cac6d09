"""From the caller's text to segments that are ready to be read out. Pure functions, no I/O."""
