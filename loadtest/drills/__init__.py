"""Drills: each starts a server of its own, puts it under strain, and says how it stood up."""
