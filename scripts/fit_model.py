"""Tune a method for each protocol, fit it to all training images, and score the test images."""

import time
from typing import Any

from tagmetric.files import load_arrays, read_json, write_json
from tagmetric.recipe import Recipe
from tagmetric.selection import Validation
from tagmetric.study.evaluation.scores import Scores
from tagmetric.study.workflow.job import log, run
from tagmetric.study.workflow.measures import Measures
from tagmetric.study.workflow.methods import Config
from tagmetric.study.workflow.training import FeatureFiles, Split


def main(inputs: Any, outputs: Any, recipe: Config, protocols: list[str], features: FeatureFiles) -> dict[str, float]:
    split, method = Split.load(inputs.split), Recipe(**recipe)
    training, test = split.training_and_test(features)
    validation = Validation(training, split.labels, split.folds, inputs.distances)
    measures = Measures.load(inputs.measures) if inputs.measures else None
    if measures:
        training, test = measures.given_to(training, test)

    scoring_seconds = {}
    for number, protocol in enumerate(protocols):
        log.info("fitting for the protocol %s", protocol)
        if inputs.earlier:
            method = method.with_pairs(read_json(inputs.earlier[number])["pairs"])
        fit = method.fit(training, validation, protocol, first_stage(inputs, number))
        start = time.process_time()
        scores, _, predicted = fit.predictor.annotate(test)
        scoring_seconds[protocol] = time.process_time() - start
        Scores(split.test_ids, split.words, scores, predicted).save(outputs.scores[number])
        write_json(outputs.models[number], fit.report)
    return {"scoring_cpu_seconds": scoring_seconds["single"] + (measures.test_cpu_seconds if measures else 0)}


def first_stage(inputs: Any, number: int) -> dict[str, Any] | None:
    """What `align_kernels` or `learn_metric` has stored for this method."""
    if alignments := inputs.get("alignments"):
        return read_json(alignments[number])
    return load_arrays(metrics[number]) if (metrics := inputs.get("learned_metrics")) else None


if __name__ == "__main__":
    run(main)
