"""Turns an engine's samples into the bytes that a client asked for."""
