"""Tune a method for each protocol, refit it on all training images, and score the test images."""

import time
from pathlib import Path
from typing import Any

import numpy as np

from tagmetric.distances.bank import StoredBank
from tagmetric.distances.kernels import all_kernels
from tagmetric.evaluation.scores import Scores
from tagmetric.files import load_arrays, read_json, write_json
from tagmetric.models.registry import build
from tagmetric.models.validation import Validation
from tagmetric.workflow.job import log, run
from tagmetric.workflow.training import training_and_test


def main(inputs: Any, outputs: Any, settings: dict[str, Any]) -> dict[str, float]:
    split, params = load_arrays(inputs.split), settings["settings"]
    labels = split["labels"]
    training, test = training_and_test(settings["features"], len(labels))

    bank = None
    if inputs.bank:
        kernels = {name: all_kernels(matrix, params["shapes"], params["lambdas"]) for name, matrix in training.items()}
        bank = StoredBank({Path(path).stem: path for path in inputs.bank}, kernels)
    validation = Validation(training, labels, [np.array(fold) for fold in split["folds"]], bank)

    scoring_seconds = {}
    for number, protocol in enumerate(settings["protocols"]):
        log.info("fitting for the protocol %s", protocol)
        earlier = {"pairs": read_json(inputs.earlier[number])["pairs"]} if inputs.earlier else {}
        model = build(settings["class"], protocol, params | earlier).fit(training, labels, validation)
        start = time.process_time()
        annotated = model.annotate(test)
        scoring_seconds[protocol] = time.process_time() - start
        Scores(split["test_ids"], split["words"], *annotated).save(outputs.scores[number])
        write_json(outputs.models[number], model.chosen_)
    return {"scoring_cpu_seconds": scoring_seconds["single"]}


if __name__ == "__main__":
    run(main)
