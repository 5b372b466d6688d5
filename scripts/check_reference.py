"""Compare a fresh Corel5k run with the committed one."""

from typing import Any

import pandas as pd

from tagmetric.errors import InputError
from tagmetric.files import write_text
from tagmetric.study.evaluation.reference import departures
from tagmetric.study.workflow.job import log, run


def main(inputs: Any, outputs: Any, settings: dict[str, Any]) -> None:
    fresh, reference = (pd.read_csv(path, dtype={"method": str}) for path in (inputs.metrics, settings["reference"]))
    compared, beyond = departures(fresh, reference, settings["tolerance"])
    if not compared:
        raise InputError(f"{inputs.metrics} has no method in common with {settings['reference']}")
    if beyond:
        raise InputError("\n  ".join([f"{inputs.metrics} departs from the reference results:", *beyond]))
    message = f"{compared} of the {len(reference)} reference rows were run, and all are within {settings['tolerance']}"
    log.warning(message)
    write_text(outputs.verdict, message + "\n")


if __name__ == "__main__":
    run(main)
