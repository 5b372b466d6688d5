"""Which method `tagmetric train` should take with PyTorch, from the features in the working folder.

Each candidate is tuned on, and learns from, some training images, and is judged on the first two validation folds.
No test label is read.
Get the features with `snakemake --cores 2 $(python benchmarks/default_method.py --inputs)`.
"""

import argparse
from itertools import product

import numpy as np

from tagmetric._utils.files import load_arrays
from tagmetric.config.recipe import Recipe
from tagmetric.data.collection import Collection
from tagmetric.data.split import FoldSettings, validation_folds
from tagmetric.methods.selection import Validation
from tagmetric.metrics.evaluator import WordCounts, mean_average_precision
from tagmetric.study.workflow.plan import Plan
from tagmetric.study.workflow.runs import Run
from tagmetric.study.workflow.training import Split

from common import CONFIG

PLAN = Plan(CONFIG)
RUNS = ["corel5k", "mirflickr_3000"]
CANDIDATES = [
    "text_ridge+siglip2_base",
    "logistic+siglip2_base",
    "wk_ridge_alone+siglip2_base",
    "wk_ridge_alone+dinov2_base",
]


def inputs(run: str, name: str) -> list[str]:
    return [f"results/{run}/work/split.npz", *PLAN.feature_inputs(run, name), *PLAN.word_vectors(run, name)]


def judged(run: str, name: str, labelled: int | None) -> tuple[float, float]:
    """F1 and MAP under `single`."""
    split, recipe = Split.load(f"results/{run}/work/split.npz"), Recipe(**PLAN.method(name).recipe)
    features, _ = split.training_and_test(PLAN.feature_files(run, name))
    for path in PLAN.word_vectors(run, name):
        recipe = recipe.with_word_vectors(load_arrays(path)["vectors"])
    held_out = np.concatenate(split.folds[:2])
    rows = np.setdiff1d(np.arange(len(split.labels)), held_out)[:labelled]
    dataset, _, fold, _ = Run.parse(run)
    collection = Collection(**load_arrays(f"results/{dataset}/work/collection.npz")).with_test_fold(fold)
    folds = validation_folds(collection.take(np.append(rows, np.flatnonzero(collection.is_test))), FoldSettings())
    fit = recipe.fit(features[rows], Validation(features[rows], split.labels[rows], folds), "single")
    scores, _, predicted = fit.predictor.annotate(features[held_out])
    truth = split.labels[held_out]
    return float(WordCounts.of(truth, predicted).f1), mean_average_precision(truth, scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", action="store_true", help="list the files that it reads")
    parser.add_argument("--runs", nargs="+", default=RUNS)
    parser.add_argument("--methods", nargs="+", default=CANDIDATES)
    arguments = parser.parse_args()
    trials = list(product(arguments.runs, arguments.methods))
    if arguments.inputs:
        print(*dict.fromkeys(path for trial in trials for path in inputs(*trial)))
        return
    for run, name in trials:
        figures = {labelled or "all": judged(run, name, labelled) for labelled in (100, 500, None)}
        print(run, name, *(f"{size}: {f1:.3f} ({map_:.3f})" for size, (f1, map_) in figures.items()), flush=True)


if __name__ == "__main__":
    main()
