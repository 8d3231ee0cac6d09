"""`python -m serve_app` is `onset`."""

from serve_app.cli import app

app(prog_name="onset")
