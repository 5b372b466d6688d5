"""The papers' tables, with each of our rows under the published row that it reruns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tagmetric.distances.kernels import Pair
from tagmetric.features.catalogue import default_kernel
from tagmetric.output.table import FIVE_WORD_METRICS, HEADINGS, Table
from tagmetric.study.analysis.findings import Findings
from tagmetric.study.analysis.published import published_protocol
from tagmetric.study.analysis.results import Results
from tagmetric.study.workflow.runs import methods_of, rerun_methods

Row = dict[str, Any]


def paper_table(name: str, published: Mapping[str, Any], runs: Sequence[Results], missing: Mapping[str, str]) -> Table:
    """`missing` says for each benchmark why it has no run here."""
    spec = published["tables"][name]
    columns = ["data_set", "method", "source", "protocol", *measured_columns(spec)]
    benchmarks = [run for run in runs if run.benchmark]
    if not benchmarks:  # toy data and private collections are never set beside published figures
        rows = [row for method in rerun_methods(spec, None) for row in _our_rows(method, runs)]
        toy = ", on toy data" if runs and all(run.is_toy for run in runs) else ""
        return _with_numbers(Table(f"{spec['title'].partition(':')[0]}: its methods{toy}", columns, rows))

    rows = []
    for benchmark in sorted(spec["rows"], key=lambda name: all(run.benchmark != name for run in runs)):
        our_runs = [run for run in benchmarks if run.benchmark == benchmark]
        title = published["benchmarks"][benchmark]
        for label, rerun_by, *values in spec["rows"][benchmark]:
            source = "published" if label in spec["own"] else "published, quoted"
            names = {"data_set": title, "method": label, "source": source}
            rows.append(names | dict(zip(spec["columns"], map(published_text, values), strict=True)))
            rows += [row for method in methods_of(rerun_by) for row in _our_rows(method, our_runs)]
        rows += [row for method in spec.get("also", []) for row in _our_rows(method, our_runs)]
        if not our_runs:
            rows.append({"data_set": title, "method": "all of ours", "source": f"not run: {missing[benchmark]}"})
    return _with_numbers(Table(spec["title"], columns, rows, spec["note"]))


def published_and_ours(published: Mapping[str, Any], data_sets: Mapping[str, Findings]) -> Table:
    """The Corel5k rows of all the papers' tables that we rerun, beside our means over the seeds and over the folds."""
    rows: dict[tuple[str, str], Row] = {}
    for spec in published["tables"].values():
        paper, _, number = spec["title"].partition(":")[0].partition(" paper, Table ")
        for _, rerun_by, *values in spec["rows"].get("corel5k", []):
            for method in methods_of(rerun_by):
                row = rows.setdefault((paper, method), {})
                row["tables"] = f"{row['tables']}, {number}" if row else f"{paper} Table {number}"
                row |= {
                    f"published_{key}": published_text(value)
                    for key, value in zip(spec["columns"], values, strict=True)
                }
    split, folds, kept = data_sets.get("corel5k"), data_sets.get("corel5k_rotated"), []
    for (_, method), row in rows.items():
        name = f"{method}.{published_protocol(published, method)}"
        if split and (runs := split.runs_with([name])):
            row |= {"method": split.label(method), "runs": len(runs)} | {
                key: split.mean(name, key) for key in FIVE_WORD_METRICS
            }
            row |= {
                "n_plus": round(row["n_plus"]),
                "folds_f1": folds.mean(name) if folds and folds.runs_with([name]) else None,
            }
            kept.append(row)
    printed = [f"published_{key}" for key in FIVE_WORD_METRICS]
    short = HEADINGS | {"map_all": "MAP"}
    renamed = {f"published_{key}": f"{short[key]} publ." for key in FIVE_WORD_METRICS} | {
        "map_all": "MAP",
        "folds_f1": "F1 folds",
    }
    note = (
        "Published figures, and then our means over the runs on the same split. The last column is our mean over the "
        "ten folds. SKL-CRM and the 2PKNNs rescale over the test set, as in their papers, and the others do not."
    )
    columns = ["tables", "method", *printed, *FIVE_WORD_METRICS, "runs", "folds_f1"]
    return Table("The papers' tables on Corel5k, beside ours", columns, kept, note, renamed=renamed)


def measured_columns(spec: Mapping[str, Any]) -> list[str]:
    """The paper's columns, and one that helps to read them."""
    added = "map_truncated" if "map_all" in spec["columns"] else "f1"
    return list(dict.fromkeys([*spec["columns"], added]))


def published_text(value: float | str) -> str:
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def _with_numbers(table: Table) -> Table:
    """Published figures of `map_recalled` may carry a remark, as in "0.28 (not comparable)"."""
    if "map_recalled" in table.columns:
        table.number_columns = ["map_recalled_value"]
        for row in table.rows:
            if "map_recalled" in row:
                row["map_recalled_value"] = float(str(row["map_recalled"]).split()[0])
    return table


def _our_rows(method: str, runs: Sequence[Results]) -> Iterator[Row]:
    for run in runs:
        for protocol in ("single", "batch"):
            if run.ran(method, protocol):
                names = {"data_set": run.name, "method": run.label(method), "source": "measured"}
                yield run.metrics(method, protocol) | names | {"protocol": protocol}
    if runs and not any(run.ran(method) for run in runs):
        run = runs[0]
        yield {"data_set": run.name, "method": run.label(method), "source": f"not run: {run.why_not_run(method)}"}


def alignment_table(run: Results) -> Table:
    """Each feature's kernel in our searches, beside the default and, on Corel5k, the paper's."""
    title = f"The chosen alignment of features and kernels on {run.name_of_part}"
    if not run.ran("skl_crm"):
        return Table(title, ["feature"], [{"feature": f"not run: {run.why_not_run('skl_crm')}"}])
    alignments = {"published": run.papers["pairs"]} if run.benchmark == "corel5k" else {}
    alignments |= {protocol: run.fit_report("skl_crm", protocol)["pairs"] for protocol in ("batch", "single")}
    rows: dict[str, Row] = {}
    for column, pairs in alignments.items():
        for place, pair in enumerate(map(Pair.parse, pairs), 1):
            row = rows.setdefault(pair.feature, {"feature": pair.feature, "default": default_kernel(pair.feature)})
            row[column] = str(pair.kernel) if column == "published" else f"{pair.kernel} (added {_ordinal(place)})"
            row[f"{column}_added"] = place
    note = "gg:p is the generalised Gaussian of shape p, so gg:1 is the Laplacian and gg:2 the Gaussian."
    return Table(title, ["feature", "default", *alignments], list(rows.values()), note, ["batch_added", "single_added"])


def _ordinal(number: int) -> str:
    return f"{number}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 20, 'th') }"
