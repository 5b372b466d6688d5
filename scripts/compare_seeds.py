"""Tabulate the repeats with other validation seeds."""

from pathlib import Path
from typing import Any

from tagmetric.study.evaluation.results import Results
from tagmetric.study.report.stability import stability_table
from tagmetric.study.workflow.job import run


def main(inputs: Any, outputs: Any, settings: dict[str, Any]) -> None:
    runs = {seed: Results(**arguments) for seed, arguments in settings["runs"]}
    stability_table(runs, settings["methods"]).save(Path(outputs[0]).with_suffix(""))


if __name__ == "__main__":
    run(main)
