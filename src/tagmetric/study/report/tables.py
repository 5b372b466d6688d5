"""Our own tables of one run: results, verdicts, comparisons, chosen settings and costs."""

from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any

from tagmetric.intervals import difference_text
from tagmetric.study.evaluation.claims import NOT_RUN, verdicts
from tagmetric.study.evaluation.costs import StageCost, stage_costs
from tagmetric.study.evaluation.published import comparable_value
from tagmetric.study.evaluation.results import Results
from tagmetric.study.report.table import Table, interval_cells, interval_columns

_METRICS = ("precision", "recall", "f1", "n_plus", "map_all", "map_recalled")
_NOT_SETTINGS = ("tried", "rounds", "path", "seconds", "validation_f1")
_PROTOCOLS = (
    "single: an image's words depend on that image and the training data alone. batch: each word's scores are "
    "rescaled over the whole test set. Brackets are 95% intervals."
)


def results_table(run: Results, pretrained: bool = False) -> Table:
    rows = []
    for method, protocol in sorted(run.runs(), key=lambda names: (names[1] == "single", -run.measured(*names)["f1"])):
        measured = run.measured(method, protocol)
        if measured["pretrained"] == pretrained:
            row = {"method": run.label(method), "role": run.methods[method].role, "protocol": protocol}
            for metric in _METRICS:
                row |= interval_cells(metric, measured, metric)
            rows.append(row)
    columns = ["method", "role", "protocol", *_METRICS]
    numbers = interval_columns(*_METRICS)
    if not pretrained:
        return Table(f"All methods on {run.name}, measured", columns, rows, _PROTOCOLS, numbers)
    note = "The backbone's training data may overlap these images, so do not compare this table with the others."
    rows = rows or [{"method": "not run: optional"}]
    return Table(f"Pretrained features on {run.name}, measured", columns, rows, note, numbers)


def verdict_table(runs: Sequence[Results], claims: Mapping[str, Any], published: Mapping[str, Any]) -> Table:
    rows = [row for run in runs for row in verdicts(run, claims, published, runs)]
    # Several data sets share a benchmark, and each can decide only some of its claims.
    benchmark = {run.name: run.benchmark for run in runs}
    decided = {(benchmark[row["data_set"]], row["claim"]) for row in rows if row["verdict"] != NOT_RUN}
    rows = [
        row for row in rows if row["verdict"] != NOT_RUN or (benchmark[row["data_set"]], row["claim"]) not in decided
    ]
    none = [{"claim": "all", "verdict": "not run", "evidence": "the papers make no claim about this data"}]
    note = "Brackets are 95% intervals of paired differences. They are not corrected for the number of claims."
    return Table("The papers' claims", ["paper", "claim", "data_set", "verdict", "evidence"], rows or none, note)


def comparison_table(run: Results) -> Table:
    rows = []
    for (first, protocol), (second, other) in combinations(run.runs(), 2):
        for metric in ("f1", "map_all") if protocol == other else ():
            gain = run.interval(run.estimate(first, protocol, metric).minus(run.estimate(second, protocol, metric)))
            names = {"protocol": protocol, "metric": metric, "first": first, "second": second}
            rows.append(names | dict(zip(("difference", "low", "high", "p_value"), gain, strict=True)))
    columns = ["protocol", "metric", "first", "second", "difference", "low", "high", "p_value"]
    return Table(f"Paired tests between all methods on {run.name}", columns, rows)


def gain_table(run: Results) -> Table:
    """Where SKL-CRM's gain over the plain CRM comes from, one change at a time."""
    title, columns = "The sources of SKL-CRM's gain", ["change", "f1", "gain", "share"]
    gain_columns = [*interval_columns("gain"), "gain_p_value"]
    numbers = [*gain_columns, "share_value"]
    steps = {
        "the plain CRM, single": ("crm15", "single"),
        "rescale over the test set": ("crm15", "batch"),
        "select features": ("skl_crm_default_kernels", "batch"),
        "choose kernels": ("skl_crm", "batch"),
    }
    if missing := [method for method, _ in steps.values() if not run.ran(method)]:
        not_run = {"change": f"not run: {missing[0]}: {run.why_not_run(missing[0])}"}
        return Table(title, columns, [not_run], number_columns=numbers)
    f1s = [run.estimate(*step, "f1") for step in steps.values()]
    rows: list[dict[str, Any]] = [{"change": name, "f1": f1.value} for name, f1 in zip(steps, f1s, strict=True)]
    whole = f1s[-1].value - f1s[0].value
    for row, (before, after) in zip(rows[1:], pairwise(f1s), strict=True):
        gain = run.interval(after.minus(before))
        row |= {"gain": difference_text(gain)} | dict(zip(gain_columns, gain, strict=True))
        if whole > 0:
            row |= {"share": f"{gain.value / whole:.0%}", "share_value": gain.value / whole}
    return Table(title, columns, rows, "Each row adds one change to the row above.", numbers)


def rival_table(run: Results, published: Mapping[str, Any]) -> Table:
    """Each rerun rival beside its published F1, under the protocol of that figure."""
    rows = []
    for method, protocol in run.runs():
        target = comparable_value(published, run.benchmark, method, protocol, "f1")
        if target and run.methods[method].role == "rival":
            measured = run.measured(method, protocol)
            row = {"method": run.label(method), "protocol": protocol}
            row |= interval_cells("measured_f1", measured, "f1")
            rows.append(row | {"published_f1": f"{target:.2f}", "gap": f"{measured['f1'] - target:+.3f}"})
    columns = ["method", "protocol", "measured_f1", "published_f1", "gap"]
    return Table(
        "The rivals against their published figures",
        columns,
        rows or [{"method": "not run: no rival with a published F1 here"}],
        number_columns=interval_columns("measured_f1"),
    )


def settings_table(run: Results) -> Table:
    rows = []
    for method, protocol in run.runs():
        chosen = run.chosen(method, protocol)
        settings = "; ".join(f"{key}: {_text(value)}" for key, value in chosen.items() if key not in _NOT_SETTINGS)
        rows.append(
            {"method": method, "protocol": protocol, "validation_f1": chosen.get("validation_f1"), "chosen": settings}
        )
    return Table("What validation chose", ["method", "protocol", "validation_f1", "chosen"], rows)


def cost_table(run: Results) -> Table:
    methods = {method for method, _ in run.runs()}
    rows = [cost._asdict() for cost in stage_costs(Path(run.folder), methods)]
    note = "Seconds are summed over a stage's jobs. A method's jobs tune and fit both protocols."
    return Table("The cost of each stage", list(StageCost._fields), rows, note)


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return f"{value:.5g}" if isinstance(value, float) else str(value)
