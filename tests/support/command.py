"""Running `onset` in the test's own process."""

from typer.testing import CliRunner

from serve_app.cli import app


def onset(*arguments, input=None):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], input)
