"""The committed results, as a template asks for them. A figure that they lack reads "not run"."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tagmetric.metrics.intervals import interval_text
from tagmetric.output.table import Table
from tagmetric.study.analysis.published import published_value
from tagmetric.study.analysis.rerun import repeated_verdicts
from tagmetric.study.analysis.verdicts import NOT_RUN, Verdict, of_published
from tagmetric.study.report.finding_tables import on_equal_terms
from tagmetric.study.report.paper_tables import published_and_ours
from tagmetric.study.report.reference import load_reference
from tagmetric.study.report.verdict_tables import TITLES, Verdicts, rerun_table
from tagmetric.study.workflow.runs import IN_VERDICTS, RERUN, reference_folder

_SINGLE_RULES = ("best_five", "rare_words_first")


class Committed:
    def __init__(self, root: Path, papers: Mapping[str, Any]) -> None:
        self.root, self._published = root, papers["published"]
        self.data_sets = load_reference(root)
        self.verdicts = Verdicts([found for name, found in self.data_sets.items() if name in IN_VERDICTS], papers)

    def runs(self, dataset: str) -> int:
        return len(self.data_sets[dataset].runs)

    def mean(self, dataset: str, name: str, metric: str = "f1") -> str:
        return f"{self.data_sets[dataset].mean(name, metric):.3f}" if self._has(dataset, name) else NOT_RUN

    def gain(self, dataset: str, of: str, over: str, metric: str = "f1") -> str:
        if not self._has(dataset, of, over):
            return NOT_RUN
        return interval_text(self.data_sets[dataset].effect({of: 1, over: -1}, metric).interval())

    def percent_gain(self, dataset: str, of: str, over: str) -> str:
        return f"{self.data_sets[dataset].mean(of) / self.data_sets[dataset].mean(over) - 1:.0%}"

    def published_percent_gain(self, of: str, over: str) -> str:
        return f"{self._published_value(of) / self._published_value(over) - 1:.0%}"

    def against_published(self, name: str, metric: str, published_metric: str) -> str:
        """Our figure on Corel5k's split, with the verdict that it would get as another reading of a published one."""
        effect = self.data_sets["corel5k"].on_these_images({name: 1}, metric)
        theirs = self._published_value(name.partition(".")[0], published_metric)
        word = of_published(effect._replace(value=effect.value - theirs).interval(), self.verdicts.judge.margin)
        return f"{effect.value:.3f} ({word})"

    def lead(self, dataset: str, rule: str) -> str:
        """WK-Ridge's, over the best of the other methods on equal terms."""
        ours = f"wk_ridge_15.{rule}"
        rivals = [name for name in on_equal_terms(self.data_sets[dataset], rule) if name != ours]
        return self.gain(dataset, ours, rivals[0]) if rivals else NOT_RUN

    def published(self, method: str, metric: str = "f1") -> str:
        """On Corel5k."""
        return f"{self._published_value(method, metric):.2f}"

    def word(self, claim_id: str, dataset: str = "corel5k_rotated", form: str = "") -> str:
        return self._verdict(claim_id, dataset, form).word

    def verdict(self, claim_id: str, dataset: str = "corel5k_rotated", form: str = "") -> str:
        """After its effect, as in "+0.030 [+0.010, +0.050] (confirmed)"."""
        verdict = self._verdict(claim_id, dataset, form)
        return f"{interval_text(verdict.interval)} ({verdict.word})" if verdict.interval else NOT_RUN

    def tally(self, question: str, paper: str, form: str | None = None) -> str:
        counts = self.verdicts.tally(question, paper, form)
        return ", ".join(f"{count} {word}" for word, count in counts.items()) or NOT_RUN

    def rerun(self) -> str:
        pairs = repeated_verdicts(self.verdicts.judge, self.data_sets["corel5k_rotated"], self.data_sets[RERUN])
        return rerun_table(pairs, "first", "second").note

    def rows(self, file: str, dataset: str = "corel5k", **wanted: str) -> list[dict[str, str]]:
        """Of a CSV file under the data set's folder, as in `rows("tables/own_group", method="crm15")`."""
        text = (self.root / reference_folder(dataset) / f"{file}.csv").read_text(encoding="utf-8")
        return [row for row in csv.DictReader(text.splitlines()) if wanted.items() <= row.items()]

    def cell(self, file: str, column: str, dataset: str = "corel5k", **wanted: str) -> str:
        (row,) = self.rows(file, dataset, **wanted)
        return f"{float(row[column]):.3f}"

    def tally_table(self) -> Table:
        questions = ["published", "replication", "generalisation"]
        subjects = {"SKL-CRM": ("SKL-CRM", None), "CSML, as printed": ("CSML", "printed")}
        subjects |= {"CSML, repaired": ("CSML", "repaired")}
        rows = [
            {"claims_of": name} | {question: self.tally(question, *subject) for question in questions}
            for name, subject in subjects.items()
        ]
        return Table("", ["claims_of", *questions], rows)

    def main_claims_table(self) -> Table:
        table = self.verdicts.summary_table()
        rows = [row for row, claim in zip(table.rows, self.verdicts.claims, strict=True) if claim.main]
        rows = [row for row in rows if any(row[column] for column in table.columns[2:])]
        return Table("", table.columns[1:], rows, table.note, renamed=table.renamed)

    def published_table(self) -> Table:
        return published_and_ours(self._published, self.data_sets)

    def equal_terms_table(self) -> Table:
        """Each cell has the F1 of the best five words, and then that of rare words first."""
        rows: dict[str, dict[str, str]] = {}
        for dataset in IN_VERDICTS:
            for method in (name.partition(".")[0] for name in on_equal_terms(self.data_sets[dataset], "best_five")):
                row = rows.setdefault(method, {"method": self.data_sets[dataset].label(method)})
                row[dataset] = ", ".join(self.mean(dataset, f"{method}.{rule}") for rule in _SINGLE_RULES)
        return Table("", ["method", *IN_VERDICTS], list(rows.values()), renamed=TITLES)

    def _published_value(self, method: str, metric: str = "f1") -> float:
        value = published_value(self._published, "corel5k", method, metric)
        assert value is not None, f"no {metric} is published for {method}"
        return value

    def _has(self, dataset: str, *names: str) -> bool:
        return bool(self.data_sets[dataset].runs_with(names))

    def _verdict(self, claim_id: str, dataset: str, form: str) -> Verdict:
        (claim,) = (claim for claim in self.verdicts.judge.claims if (claim.id, claim.form) == (claim_id, form))
        found = self.data_sets[dataset]
        return self.verdicts.judge.verdict(claim, found.first.questions[0], found)
