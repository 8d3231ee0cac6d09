"""The real quotas, pipeline, failover, admission and scheduler, on a simulated clock.

Only the model, the network, Serve and the clients are simulated. docs/reliability.md has the
commands, and says what is checked.
"""
