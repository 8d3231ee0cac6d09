class Clock:
    """Stands still until a test moves it."""

    now = 100.0

    def __call__(self):
        return self.now
