"""Drills: each starts its own server, applies a load or a fault, and reports measurements."""
