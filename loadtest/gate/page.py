"""The gate's report: one HTML file that loads nothing. Needs the `gate` extra."""

import base64
import io
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from loadtest.gate.checks import Check, Side, other_lengths

_FINDINGS_SHOWN = 50


def page(baseline: Side, candidate: Side, checks: Sequence[Check]) -> str:
    sides = (baseline, candidate)
    findings = Counter(finding for side in sides for finding in _findings(side))
    findings.update((candidate.name, "another length", text) for text in other_lengths(*sides))
    plots = {
        "First sound": _plot(_first_sounds, sides),
        "First sound, by the length of the text": _plot(_by_length, sides),
        "Time to make the audio": _plot(_total_times, sides),
    }
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    return templates.get_template("page.html").render(
        passed=all(check.passed for check in checks),
        finished=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        sides=sides,
        checks=checks,
        plots=plots,
        findings=findings.most_common(_FINDINGS_SHOWN),
        more=max(len(findings) - _FINDINGS_SHOWN, 0),
    )


def _findings(side: Side) -> list[tuple[str, str, str]]:
    found = [(one.truncation or one.detail, one.text) for one in side.requests]
    found += [("stalled", one.text) for one in side.requests if one.stalls]
    found += [*side.flaws, *(("misheard", str(miss)) for miss in side.misses)]
    return [(side.name, what, text) for what, text in found if what]


def _plot(draw: Callable[[Axes, Side], None], sides: Sequence[Side]) -> str:
    figure = Figure(figsize=(5, 3.2), layout="constrained")
    axes = figure.subplots()
    for side in sides:
        draw(axes, side)
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(picture := io.BytesIO(), format="svg")
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"


def _first_sounds(axes: Axes, side: Side) -> None:
    if waits_ms := [one.first_sound_s * 1000 for one in side.requests if one.first_sound_s]:
        axes.ecdf(waits_ms, label=side.name)
    axes.set(xlabel="ms", ylabel="Requests heard by then")
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _by_length(axes: Axes, side: Side) -> None:
    heard = [(len(one.text), one.first_sound_s) for one in side.requests if one.first_sound_s]
    axes.plot([chars for chars, _ in heard], [s * 1000 for _, s in heard], ".", label=side.name)
    axes.set(xlabel="Characters", ylabel="ms")


def _total_times(axes: Axes, side: Side) -> None:
    made = [(one.audio_s, one.total_s) for one in side.requests if one.total_s]
    axes.plot([audio_s for audio_s, _ in made], [s for _, s in made], ".", label=side.name)
    axes.set(xlabel="Seconds of audio", ylabel="Seconds")
