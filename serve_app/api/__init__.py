"""The ingress: a file for each wire dialect, and what they share."""
