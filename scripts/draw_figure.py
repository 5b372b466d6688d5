"""Draw one figure of one data set."""

from importlib import import_module
from typing import Any

from tagmetric.study.evaluation.results import Results
from tagmetric.study.report.drawing import save_figure
from tagmetric.study.workflow.job import run


def main(inputs: Any, outputs: Any, settings: dict[str, Any]) -> None:
    draw = getattr(import_module(f"tagmetric.study.report.{settings['module']}"), settings["figure"])
    save_figure(draw(Results(**settings["run"]), settings["published"]), [outputs.png, outputs.pdf])


if __name__ == "__main__":
    run(main)
