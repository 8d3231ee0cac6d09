"""The operator's own voices and named blends, and the places where they are kept."""
