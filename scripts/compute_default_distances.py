"""Store the 15 features' distances under their default kernels, which most methods start from."""

from typing import Any

from tagmetric.distances.bank import store_bank
from tagmetric.distances.kernels import default_pairs
from tagmetric.study.workflow.job import run
from tagmetric.study.workflow.training import FeatureFiles, Split


def main(inputs: Any, outputs: Any, features: FeatureFiles) -> None:
    split = Split.load(inputs.split)
    training, _ = split.training_and_test(features)
    store_bank(outputs.bank, training, split.folds, default_pairs(training))


if __name__ == "__main__":
    run(main)
