"""Renders the gate's report as one self-contained HTML file. Needs the `gate` extra."""

import base64
import io
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from loadtest.gate.checks import Check, ServerResults, other_lengths

_PROBLEMS_SHOWN = 50


def page(baseline: ServerResults, candidate: ServerResults, checks: Sequence[Check]) -> str:
    servers = (baseline, candidate)
    problems = Counter(finding for server in servers for finding in _problems(server))
    problems.update((candidate.name, "another length", text) for text in other_lengths(*servers))
    plots = {
        "First sound": _plot(_first_sounds, servers),
        "First sound, by the length of the text": _plot(_by_length, servers),
        "Time to make the audio": _plot(_total_times, servers),
    }
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    return templates.get_template("page.html").render(
        passed=all(check.passed for check in checks),
        finished=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        servers=servers,
        checks=checks,
        plots=plots,
        problems=problems.most_common(_PROBLEMS_SHOWN),
        more=max(len(problems) - _PROBLEMS_SHOWN, 0),
    )


def _problems(server: ServerResults) -> list[tuple[str, str, str]]:
    found = [(one.truncation or one.detail, one.text) for one in server.requests]
    found += [("stalled", one.text) for one in server.requests if one.stalls]
    found += [*server.defects, *(("misheard", str(mismatch)) for mismatch in server.mismatches)]
    return [(server.name, what, text) for what, text in found if what]


def _plot(draw: Callable[[Axes, ServerResults], None], servers: Sequence[ServerResults]) -> str:
    figure = Figure(figsize=(5, 3.2), layout="constrained")
    axes = figure.subplots()
    for server in servers:
        draw(axes, server)
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(picture := io.BytesIO(), format="svg")
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"


def _first_sounds(axes: Axes, server: ServerResults) -> None:
    if waits_ms := [one.first_sound_s * 1000 for one in server.requests if one.first_sound_s]:
        axes.ecdf(waits_ms, label=server.name)
    axes.set(xlabel="ms", ylabel="Requests heard by then")
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _by_length(axes: Axes, server: ServerResults) -> None:
    heard = [(len(one.text), one.first_sound_s) for one in server.requests if one.first_sound_s]
    axes.plot([chars for chars, _ in heard], [s * 1000 for _, s in heard], ".", label=server.name)
    axes.set(xlabel="Characters", ylabel="ms")


def _total_times(axes: Axes, server: ServerResults) -> None:
    made = [(one.audio_s, one.total_s) for one in server.requests if one.total_s]
    axes.plot([audio_s for audio_s, _ in made], [s for _, s in made], ".", label=server.name)
    axes.set(xlabel="Seconds of audio", ylabel="Seconds")
