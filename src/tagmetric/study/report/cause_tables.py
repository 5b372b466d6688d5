"""Tables that vary one thing at a time: CSML's departures from its paper, and CMRM's two ways of retrieval."""

from itertools import product
from typing import Any

from tagmetric.metrics.evaluator import Evaluator
from tagmetric.output.table import Table, gain_cells, interval_cells, interval_columns
from tagmetric.study.analysis.grid_edges import at_edges
from tagmetric.study.analysis.published import published_value
from tagmetric.study.analysis.results import Results

# Promotion keeps a word's ranking, so CMRM's two rows differ in their settings alone.
_CMRM_RUNS = ("cmrm", "single"), ("cmrm", "batch"), ("cmrm_direct", "single")
_DEPARTURES = {"regulariser": ("trace", "anchor"), "rankings": ("whole", "short"), "loss": ("auc", "map", "precision")}
_WHITENED = {"unlearned": "unlearned", "III, as printed": "trace_whole_auc", "III, repaired": "anchor_short_auc"}
_NOT_RUN = "not run: add config/csml_ablation.yaml"


def csml_ablation_table(run: Results) -> Table:
    """The methods are those of config/csml_ablation.yaml."""
    rows = []
    for regulariser, rankings, loss in product(*_DEPARTURES.values()):
        if not run.ran(method := f"csml_{regulariser}_{rankings}_{loss}"):
            continue
        chosen = run.fit_report(method, "single")
        row: dict[str, Any] = {"regulariser": regulariser, "rankings": rankings, "loss": loss, "c": f"{chosen['c']:g}"}
        row |= {"rank": next(point.get("rank") for point in chosen["path"] if point["c"] == chosen["c"])}
        row |= {"validation_f1": chosen["validation_f1"], "f1": run.metrics(method, "single")["f1"]}
        baselines = {
            "over_unlearned": "csml_unlearned",
            "from_the_anchor": f"csml_trace_{rankings}_{loss}",
            "from_short_lists": f"csml_{regulariser}_whole_{loss}",
        }
        for column, other in baselines.items():
            row |= _gain(column, run, method, other)
        rows.append(row | {"at_edge": ", ".join(at_edges(chosen))})
    gains = ["over_unlearned", "from_the_anchor", "from_short_lists"]
    columns = [*_DEPARTURES, "c", "rank", "validation_f1", "f1", *gains, "at_edge"]
    note = (
        "Implementation III at the full dimension, protocol single. The trace over whole rankings is Eq. 17 as "
        "printed, with any loss. Each gain in F1 is paired, and over the row that differs in that one thing. "
    )
    rows = rows or [{"regulariser": _NOT_RUN}]
    title = f"CSML's departures on {run.name}, one at a time"
    return Table(title, columns, rows, note + run.findings.intervals_note, interval_columns(*gains))


def whitening_table(run: Results) -> Table:
    rows = []
    for metric, stem in _WHITENED.items():
        whitened, plain = f"csml_{stem}_whitened", f"csml_{stem}_plain"
        if run.ran(whitened) and run.ran(plain):
            row = {"metric": metric} | _gain("from_whitening", run, whitened, plain)
            row |= {name: run.metrics(f"csml_{stem}_{name}", "single")["f1"] for name in ("plain", "whitened")}
            rows.append(row | _gain("plain_over_unlearned", run, plain, "csml_unlearned_plain"))
    columns = ["metric", "plain", "whitened", "from_whitening", "plain_over_unlearned"]
    note = f"F1 under protocol single. {run.findings.intervals_note}"
    title = f"CSML with and without whitening on {run.name}"
    return Table(title, columns, rows or [{"metric": _NOT_RUN}], note, interval_columns(*columns[3:]))


def _gain(column: str, run: Results, method: str, other: str) -> dict[str, Any]:
    if other == method or not run.ran(other):
        return {}
    return gain_cells(column, run.findings.effect({f"{method}.single": 1, f"{other}.single": -1}).interval())


def cmrm_table(run: Results) -> Table:
    """Jeon et al. 2003 rank images for the words that at least two test images have."""
    is_repeated = run.test.labels.sum(axis=0) >= 2
    evaluator, rows = Evaluator(run.test.labels[:, is_repeated], run.test.folds, run.collection.test_groups), []
    for method, protocol in (names for names in _CMRM_RUNS if run.ran(*names)):
        stored = run.scores(method, protocol)
        estimates = evaluator.estimates(stored.scores[:, is_repeated], stored.predicted[:, is_repeated])
        row = {"method": run.label(method), "protocol": protocol, "source": "measured"}
        row |= {"beta": f"{run.fit_report(method, protocol)['beta']:g}"}
        row |= interval_cells("map_all", run.metrics(method, protocol), "map_all")
        rows.append(row | interval_cells("map_repeated", evaluator.metrics(estimates), "map_all"))
    if rows and (target := published_value(run.papers["published"], run.benchmark, "cmrm", "map_all")):
        rows.append({"method": "CMRM", "source": "published, quoted", "map_repeated": f"{target:.2f}"})
    note = f"{is_repeated.sum()} words have two test images or more." if rows else ""
    rows = rows or [{"method": "CMRM", "source": f"not run: {run.why_not_run('cmrm')}"}]
    columns = ["method", "protocol", "source", "beta", "map_all", "map_repeated"]
    numbers = interval_columns("map_all", "map_repeated")
    return Table(f"CMRM's two ways of retrieval on {run.name}", columns, rows, note, numbers)
