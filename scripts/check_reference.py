"""Compare a fresh run's metrics, effects and verdicts with the committed ones."""

import pandas as pd

from tagmetric._utils.errors import InputError
from tagmetric._utils.files import write_text
from tagmetric.config.folder import FOLDER
from tagmetric.config.methods import Config
from tagmetric.study.analysis.findings import Findings
from tagmetric.study.analysis.rerun import CONTRADICTED, departures, repeated_verdicts
from tagmetric.study.analysis.verdicts import Judge
from tagmetric.study.report.verdict_tables import evidence, rerun_table
from tagmetric.study.workflow.job import Files, log
from tagmetric.study.workflow.runs import committed_findings, reference_folder


def main(inputs: Files, outputs: Files, dataset: str, tolerance: float, papers: Config) -> None:
    ours, yours = (
        Findings.load(files, committed_findings("corel5k")) for files in (committed_findings(dataset), inputs.findings)
    )
    if yours.runs and yours.first.fold_count:  # a mean varies less than one run
        tolerance = round(tolerance / yours.first.fold_count**0.5, 3)
    reference = FOLDER / reference_folder(dataset) / "metrics.csv"
    fresh, committed = (pd.read_csv(path, dtype={"method": str}) for path in (inputs.metrics, reference))
    compared, faults = departures(fresh, committed, tolerance)
    if not compared:
        raise InputError(f"{inputs.metrics} has no method in common with {reference}")
    pairs = repeated_verdicts(Judge(papers), ours, yours) if ours.runs and yours.runs else []
    faults += [
        f"{pair.claim.text}: {pair.second.word} ({evidence(pair.second)}), against {pair.first.word}"
        for pair in pairs
        if pair.outcome == CONTRADICTED
    ]
    if faults:
        raise InputError("\n  ".join([f"results/{dataset} departs from the reference results:", *faults]))
    table = rerun_table(pairs, "ours", "yours")
    message = (
        f"{compared} of the {len(committed)} reference rows were run, and all are within {tolerance}. {table.note}"
    )
    log.warning("%s: %s", outputs.verdict, message)
    write_text(outputs.verdict, f"{message}\n\n{table.text()}\n" if pairs else f"{message}\n")
