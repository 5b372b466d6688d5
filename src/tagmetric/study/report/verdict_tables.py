"""The verdicts as tables: a row for each claim, and the evidence on each data set."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tagmetric._utils.files import PathLike
from tagmetric.metrics.intervals import interval_text
from tagmetric.output.table import Table, gain_cells, interval_columns
from tagmetric.study.analysis.claims import Claim
from tagmetric.study.analysis.findings import Findings
from tagmetric.study.analysis.rerun import CONTRADICTED, MOVED, SAME, Repeated
from tagmetric.study.analysis.verdicts import NOT_RUN, QUESTIONS, WORDS, Judge, Verdict, across_data_sets

TITLES = {  # of data sets, where a table is for readers
    "corel5k": "Corel5k's split",
    "corel5k_rotated": "Corel5k, ten folds",
    "corel5k_albums": "Unseen albums",
    "mirflickr": "MIRFlickr, concepts",
    "mirflickr_tags": "MIRFlickr, tags",
}
_NOTHING = "the papers make no claim about this data"


class Column(NamedTuple):
    """One question, asked of one data set."""

    question: str
    found: Findings

    @property
    def name(self) -> str:
        return f"{self.found.name}_{self.question}"

    @property
    def title(self) -> str:
        return TITLES.get(self.found.name, self.found.name)


class Verdicts:
    def __init__(self, data_sets: Sequence[Findings], papers: Mapping[str, Any]) -> None:
        self.judge = Judge(papers)
        self.columns = [Column(q, found) for q in QUESTIONS for found in data_sets if q in found.first.questions]
        self.claims = self.judge.claims if self.columns else []
        self.is_toy = bool(self.columns) and all(column.found.first.is_toy for column in self.columns)
        self._verdicts = {
            (claim.id, claim.form): [self.judge.verdict(claim, *column) for column in self.columns]
            for claim in self.claims
        }

    def of(self, claim: Claim) -> Iterator[tuple[Column, Verdict]]:
        return zip(self.columns, self._verdicts[claim.id, claim.form], strict=True)

    def answer(self, claim: Claim, question: str) -> str:
        return across_data_sets([verdict.word for column, verdict in self.of(claim) if column.question == question])

    def tally(self, question: str, paper: str | None = None, form: str | None = None) -> dict[str, int]:
        """Of the papers' own claims, without our controls. `form` leaves out the claims about the other one."""
        claims = (claim for claim in self.claims if not claim.is_ours and paper in (None, claim.paper))
        counts = Counter(self.answer(claim, question) for claim in claims if not form or claim.form in ("", form))
        return {word: counts[word] for word in WORDS if counts[word] and word != NOT_RUN}

    def cell(self, claim: Claim, column: Column, verdict: Verdict) -> str:
        """Empty where the question does not apply."""
        if self.judge.why_not_asked(claim, *column):
            return ""
        return verdict.word + "*" * verdict.survives + "\N{DAGGER}" * bool(verdict.same_runs)

    @property
    def note(self) -> str:
        return (
            f"Verdicts are by 95% intervals. *: it also survives a correction for the {len(self.judge.claims)} claims. "
            "\N{DAGGER}: in some runs, tuning made the two models the same. "
            "An empty cell is a question that does not apply to that data."
        )

    def summary_table(self) -> Table:
        """The one that is for readers."""
        rows = [
            {"paper": claim.paper, "claim": claim.text}
            | {column.name: self.cell(claim, column, verdict) for column, verdict in self.of(claim)}
            for claim in self.claims
        ]
        headings = {column.name: f"{column.question.capitalize()}: {column.title}" for column in self.columns}
        return self._table(["paper", "claim", *headings], rows, renamed=headings)

    def claims_table(self) -> Table:
        """The one that is for programs."""
        rows, ends = [], ("effect", "low", "high")
        for claim in self.claims:
            row: dict[str, Any] = claim._asdict() | {question: self.answer(claim, question) for question in QUESTIONS}
            for column, verdict in self.of(claim):
                row |= {column.name: verdict.word, f"{column.name}_survives": verdict.survives}
                row |= {f"{column.name}_{end}": value for end, value in zip(ends, verdict.interval or (), strict=False)}
            rows.append(row)
        numbers = [
            f"{column.name}{end}" for column in self.columns for end in ("", "_survives", "_effect", "_low", "_high")
        ]
        return self._table(["id", "paper", "claim", "source", "form", *QUESTIONS], rows, number_columns=numbers)

    def evidence_table(self) -> Table:
        rows = []
        for claim in self.claims:
            for column, verdict in self.of(claim):
                if not self.judge.why_not_asked(claim, *column):
                    row = claim._asdict() | {"paper": f"{claim.paper}, {claim.where}", "claim": claim.text}
                    row |= {"question": column.question, "data_set": column.found.name, "runs": verdict.runs}
                    row |= {"verdict": verdict.word, "survives": verdict.survives, "evidence": evidence(verdict)}
                    rows.append(row | (gain_cells("effect", verdict.interval) if verdict.interval else {}))
        columns = ["id", "paper", "claim", "question", "data_set", "verdict", "survives", "runs", "evidence", "note"]
        table = self._table(columns, rows, number_columns=["form", *interval_columns("effect")])
        table.note = (
            f"Brackets are 95% intervals. Survives: after a correction for the {len(self.judge.claims)} claims."
        )
        return table

    def _table(self, columns: list[str], rows: list[dict[str, Any]], **options: Any) -> Table:
        title = "The claims, on toy data, which says nothing about the papers" if self.is_toy else "The claims"
        return Table(title, columns, rows or [{"claim": f"not run: {_NOTHING}"}], self.note, **options)

    def save(self, folder: PathLike, suffixes: Sequence[str] = ("md", "tex")) -> None:
        self.claims_table().save(f"{folder}/claims", ["csv"])
        self.summary_table().save(f"{folder}/claims", suffixes)
        self.evidence_table().save(f"{folder}/verdicts", ["csv", *suffixes])


def evidence(verdict: Verdict) -> str:
    if not verdict.interval:
        return verdict.evidence
    same = f". Tuning made the two models the same in {verdict.same_runs} of {verdict.runs} runs" * bool(
        verdict.same_runs
    )
    return f"{verdict.evidence}: {interval_text(verdict.interval)}{same}"


def rerun_table(pairs: Sequence[Repeated], first: str, second: str) -> Table:
    """`first` and `second` are the two runs' names."""
    rows = []
    for pair in pairs:
        row = {"id": pair.claim.id, "form": pair.claim.form, "question": pair.question, "outcome": pair.outcome}
        for name, verdict in ((first, pair.first), (second, pair.second)):
            assert verdict.interval
            row |= {name: verdict.word} | gain_cells(f"{name}_effect", verdict.interval)
        rows.append(row)
    counts = Counter(pair.outcome for pair in pairs)
    note = (
        f"Of {len(pairs)} verdicts: "
        + ", ".join(f"{counts[name]} {name}" for name in (SAME, MOVED, CONTRADICTED))
        + "."
    )
    columns = ["id", "form", "question", first, f"{first}_effect", second, f"{second}_effect", "outcome"]
    return Table(
        "The verdicts of two runs", columns, rows, note, interval_columns(f"{first}_effect", f"{second}_effect")
    )
