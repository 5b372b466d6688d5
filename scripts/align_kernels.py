"""Algorithm 1 of the SKL-CRM paper: find the alignment of features and kernels under each protocol."""

from typing import Any

from tagmetric.files import write_json
from tagmetric.recipe import Recipe
from tagmetric.selection import Validation
from tagmetric.study.workflow.job import log, run
from tagmetric.study.workflow.training import Split


def main(inputs: Any, outputs: Any, settings: dict[str, Any]) -> None:
    split, recipe = Split.load(inputs.split), Recipe(**settings["recipe"])
    training, _ = split.training_and_test(settings["features"])
    validation = Validation(training, split.labels, split.folds, inputs.distances)
    for protocol, path in zip(settings["protocols"], outputs.alignments, strict=True):
        log.info("for the protocol %s", protocol)
        write_json(path, recipe.first_stage(training, validation, protocol))


if __name__ == "__main__":
    run(main)
