import re
import shlex

import pytest
import typer

from serve_app.audio.formats import AudioFormat
from serve_app.cli import app
from tests.support.command import onset
from tests.support.server import ROOT

COMMANDS = typer.main.get_command(app).commands


def parse(example):
    """Fails on an unknown command or option, a missing one, or a value of the wrong type."""
    program, name, *arguments = shlex.split(example.rpartition("| ")[2])
    assert program == "onset"
    return name, COMMANDS[name].make_context(name, arguments).params


@pytest.mark.parametrize("name", [*COMMANDS, ""])
def test_help_has_examples_that_parse_and_gives_no_switch_a_type(name):
    shown = onset(*name.split(), "--help").stdout
    examples = re.search(r"Examples?:(.*?)(\n\n|\Z)", shown, re.S)[1].strip().splitlines()
    assert examples and "bool" not in shown and shown.count("Example") == 1
    assert all(parse(example)[0] == name or not name for example in examples)


def test_the_examples_in_the_docs_parse():
    page = (ROOT / "docs/commands.md").read_text()
    examples = re.search(r"```sh\n(.*?)```", page, re.S)[1].splitlines()
    examples += re.findall(r"(?m)^\| `(onset [^`]*)` \|", page)
    assert {parse(example)[0] for example in examples} == COMMANDS.keys() - {"bench", "gate"}


def test_say_names_every_format():
    assert set(AudioFormat) <= set(re.findall(r"\w+", onset("say", "--help").stdout))


def test_language_and_languages_are_one_option_in_every_command():
    spellings = {"--language", "--languages"}
    options = [set(option.opts) for command in COMMANDS.values() for option in command.params]
    found = [names for names in options if names & spellings]
    assert len(found) >= 8 and all(names == spellings for names in found)
    assert parse("onset say Hi --languages zh")[1]["language"] == "zh"
    assert parse("onset serve --language zh --no-ray")[1]["languages"] == "zh"
