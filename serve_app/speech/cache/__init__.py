"""The prompt cache: whole responses to fixed texts."""
