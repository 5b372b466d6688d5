"""The figures that lead a report: the main claims' effects, and the methods' ranking, on every data set."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from tagmetric.study.analysis.findings import Findings
from tagmetric.study.analysis.results import Results
from tagmetric.study.analysis.verdicts import CONFIRMED, NO_EFFECT, PUBLISHED, REVERSED
from tagmetric.study.report.drawing import BLUE, GREEN, GREY, RED, new_figure, save_figure
from tagmetric.study.report.finding_tables import on_equal_terms
from tagmetric.study.report.verdict_tables import TITLES, Verdicts

_COLOURS = {CONFIRMED: GREEN, REVERSED: RED, NO_EFFECT: BLUE}
_REACH = 0.15  # of the axes. An effect beyond it is an arrow at the edge
_DECISION_RULES = {"best_five": "the five best scores", "rare_words_first": "calibrated, rare words first"}


def draw_overall(folder: Path, data_sets: Sequence[Findings], verdicts: Verdicts, suffixes: list[str]) -> None:
    save_figure(effects(verdicts), folder / "claims", suffixes)
    save_figure(ranking(benchmarks_or_all(data_sets)), folder / "ranking", suffixes)


def benchmarks_or_all(data_sets: Sequence[Findings]) -> Sequence[Findings]:
    """Toy data and private collections stay out of what shows the benchmarks."""
    testing = [found for found in data_sets if found.first.questions]
    return [found for found in testing if not found.first.is_toy] or testing or data_sets


def claims(run: Results) -> Figure:
    return effects(Verdicts([run.findings], run.papers))


def effects(verdicts: Verdicts) -> Figure:
    shown = [claim for claim in verdicts.claims if claim.main and claim.gain]
    columns = [number for number, column in enumerate(verdicts.columns) if column.question != PUBLISHED]
    if not columns:
        return _not_run_figure("no data set here tests whether an effect exists")
    title = "The main claims: the gain in F1, with its 95% interval" + ", on toy data" * verdicts.is_toy
    size = max(3.4 + 1.55 * len(columns), 6.3), 1.3 + 0.42 * len(shown)
    figure, (axes,) = new_figure(title, size, columns=len(columns), sharey=True, sharex=True)
    for axis, number in zip(axes, columns, strict=True):
        for place, claim in enumerate(shown):
            column, verdict = list(verdicts.of(claim))[number]
            colour = _COLOURS.get(verdict.word, GREY)
            axis.axhspan(place - 0.5, place + 0.5, color="black", alpha=0.04 * (place % 2), lw=0)
            axis.text(-_REACH, place - 0.2, verdicts.cell(claim, column, verdict), color=colour, size=8, va="center")
            if verdict.interval:
                value, low, high = np.clip(verdict.interval[:3], -_REACH, _REACH)
                marker = "o" if abs(value) < _REACH else "<" if value < 0 else ">"
                axis.plot([low, high], [place + 0.15] * 2, color=colour, lw=1.5)
                axis.plot(value, place + 0.15, marker, color=colour, ms=4)
        axis.axvline(0, color="black", lw=0.8)
        axis.set(title=f"{column.question.capitalize()}:\n{column.title}", xticks=[-0.1, 0, 0.1])
    axes[0].set(xlim=(-1.05 * _REACH, 1.05 * _REACH), ylim=(len(shown) - 0.5, -0.5))
    axes[0].set_yticks(range(len(shown)), [textwrap.fill(claim.text, 56) for claim in shown], size=8)
    return figure


def ranking(data_sets: Sequence[Findings]) -> Figure:
    """On equal terms, so that a change of rank is the methods' own."""
    data_sets = [found for found in data_sets if on_equal_terms(found, "best_five")]
    if not data_sets:
        return _not_run_figure("no method ran on equal terms")
    methods = list(
        dict.fromkeys(found.label(name) for found in data_sets for name in on_equal_terms(found, "best_five"))
    )
    title = "The methods' ranks by F1, with the same features and decision rule (single)"
    size = max(4.5 + 1.4 * len(data_sets), 8), 1 + len(_DECISION_RULES) * (0.8 + 0.3 * len(methods))
    figure, axes = new_figure(title, size, rows=len(_DECISION_RULES))
    for axis, (rule, description) in zip(axes[:, 0], _DECISION_RULES.items(), strict=True):
        f1s = [{found.label(name): found.mean(name) for name in on_equal_terms(found, rule)} for found in data_sets]
        orders = [sorted(by_method, key=by_method.__getitem__, reverse=True) for by_method in f1s]
        for number, method in enumerate(methods):
            colour = colormaps["tab10"](number % 10)
            points = [(x, order.index(method) + 1) for x, order in enumerate(orders) if method in order]
            axis.plot([x for x, _ in points], [rank for _, rank in points], color=colour, lw=1.5)
            for x, rank in points:
                box = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": colour}
                axis.text(x, rank, f"{f1s[x][method]:.3f}", ha="center", va="center", size=8, bbox=box)
            if points:
                axis.text(-0.25, points[0][1], method, ha="right", va="center", color=colour)
                axis.text(len(orders) - 0.75, points[-1][1], method, va="center", color=colour)
        axis.set_xticks(range(len(data_sets)), [TITLES.get(found.name, found.name) for found in data_sets])
        axis.set(title=description, yticks=[], frame_on=False)
        axis.set(xlim=(-0.25, len(orders) - 0.75), ylim=(len(methods) + 0.6, 0.4))
    return figure


def _not_run_figure(cause: str) -> Figure:
    figure, ((axis,),) = new_figure("", (6.5, 0.8))
    axis.text(0.5, 0.5, f"not run: {cause}", ha="center")
    axis.set_axis_off()
    return figure
