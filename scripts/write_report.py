"""Write one data set's page."""

from typing import Any

from tagmetric.files import write_text
from tagmetric.study.evaluation.results import Results
from tagmetric.study.report.contents import own_tables, paper_tables, sections
from tagmetric.study.report.page import page
from tagmetric.study.workflow.job import run


def main(inputs: Any, outputs: Any, settings: dict[str, Any]) -> None:
    results, papers = Results(**settings["run"]), settings["papers"]
    tables = sections(paper_tables([results], papers, settings["missing"]), [own_tables(results, papers)])
    write_text(outputs.page, page(results.name, [results], tables, inputs.figures, settings["config"]))


if __name__ == "__main__":
    run(main)
