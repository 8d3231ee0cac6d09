"""The commands that fit the small models of `engines.kokoro.phonemes` on public data."""
