"""Write one data set's tables as CSV, Markdown and LaTeX."""

from pathlib import Path
from typing import Any

from tagmetric.study.evaluation.results import Results
from tagmetric.study.report.contents import own_tables, paper_tables
from tagmetric.study.report.tables import comparison_table
from tagmetric.study.workflow.job import run


def main(inputs: Any, outputs: Any, settings: dict[str, Any]) -> None:
    results, papers = Results(**settings["run"]), settings["papers"]
    tables = paper_tables([results], papers, settings["missing"]) | own_tables(results, papers)
    tables["comparisons"] = comparison_table(results)
    for path in map(Path, outputs.tables):
        tables[path.stem].save(path.with_suffix(""))


if __name__ == "__main__":
    run(main)
