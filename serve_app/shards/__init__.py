"""Where engines run: in this process, or as Ray Serve deployments."""
