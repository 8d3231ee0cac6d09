"""The Piper engine, which streams audio before a sentence is complete."""
