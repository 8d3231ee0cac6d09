"""The two ways to run the ingress and its shards."""
