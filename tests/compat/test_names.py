"""Every public name of a release still works. Each list has a module and its names on each line."""

import functools
import importlib
import inspect
import re
import subprocess
import sys
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import pytest

from onset_compat import ALIASES

RELEASED = [
    line.split()
    for path in Path(__file__).parent.glob("names_*.txt")
    for line in path.read_text().splitlines()
]
STABLE = r"onset_client|engines\.(contract|options|stepping|upstream$)|serve_app\.settings"
ONLY_RE_EXPORTED = ("engines.kokoro.phonemes.espeak", "engines.kokoro.phonemes.limit")
PATCHES_THE_PROCESS = "loadtest.locustfile"
source_of = functools.cache(inspect.getsource)


def problems_with(module, written):
    path, _, arguments = written.removesuffix(")").partition("(")
    name, _, member = path.partition(".")
    if not hasattr(module, name):
        return [f"{name} is gone"]
    found = owner = getattr(module, name)
    if member and not hasattr(owner, member):
        sources = [source_of(k) for k in owner.__mro__ if k.__module__.count(".")]
        is_set = re.search(rf"self\.{member}\b|^    {member}:", "".join(sources), re.M)
        return [] if is_set else [f"{path} is gone"]
    if not arguments:
        return []
    found = getattr(owner, member) if member else owner
    function = found.__init__ if inspect.isclass(found) else found
    renamed = getattr(function, "renamed_arguments", {})
    now = [p for p in inspect.signature(function).parameters if p not in ("self", "cls")]
    positional, _, keywords = (
        [renamed.get(old, old) for old in part.split(",") if old]
        for part in arguments.partition("*")
    )
    is_same = now[: len(positional)] == positional and set(keywords) <= set(now)
    return [] if is_same else [f"{written} now takes {now}"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_released_name_and_argument_is_still_there(need):
    need("torch", "gpu")
    problems = []
    for name, *members in RELEASED:
        if name == PATCHES_THE_PROCESS or (
            name.endswith(".tensorrt") and not find_spec("tensorrt")
        ):
            assert find_spec(name) and name not in ALIASES
            continue
        try:
            module = importlib.import_module(name)
        except ImportError as error:
            problems.append(f"{name}: {error}")
        else:
            problems += [f"{name}: {p}" for one in members for p in problems_with(module, one)]
    assert not problems, "\n".join(problems)


def test_modules_that_were_merged_had_no_name_in_common():
    names = Counter(
        (ALIASES.get(module, {}).get("moved_to", module), name)
        for module, *members in RELEASED
        if module not in ONLY_RE_EXPORTED
        for name in {re.split(r"[.(]", one)[0] for one in members}
    )
    assert not [name for name, count in names.items() if count > 1]


def test_the_public_modules_need_no_alias():
    assert not [module for module in ALIASES if re.match(STABLE, module)]


def test_old_names_warn_at_the_line_that_uses_them_and_new_ones_do_not():
    program = """\
import serve_app.shards.capacity, serve_app.shards.cost, serve_app.servers.embedded, onset_tts
from serve_app.speech.request import SpeechRequest
import serve_app.shards.ledger as old
ledger = old.Ledger(lambda: 0)
ledger.echo("en", serve_app.shards.cost.RtfMeter(), 1)
request = SpeechRequest("Hello.", script="stream")
assert old is serve_app.shards.capacity and request.text_stream == "stream"
"""
    command = [sys.executable, "-W", "always::DeprecationWarning", "-c", program]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert [line for line in said.splitlines() if "is deprecated. Use" in line] == [
        "<string>:3: DeprecationWarning: The module serve_app.shards.ledger is deprecated. "
        "Use serve_app.shards.capacity.",
        "<string>:4: DeprecationWarning: Ledger is deprecated. "
        "Use serve_app.shards.capacity.CapacityTracker.",
        "<string>:5: DeprecationWarning: CapacityTracker.echo is deprecated. Use record_demand.",
        "<string>:6: DeprecationWarning: The argument script is deprecated. Use text_stream.",
    ]
