"""What the benchmarks share: a finished Corel5k run, a timer, and the rows that they write."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tagmetric._utils.files import load_arrays
from tagmetric.config.loading import defaults, validate_config
from tagmetric.data.collection import Collection
from tagmetric.data.images import read_image
from tagmetric.features.catalogue import MAX_SIDE
from tagmetric.features.matrices import FeatureSet
from tagmetric.study.workflow.plan import Plan
from tagmetric.study.workflow.training import Split

CONFIG = validate_config(defaults())


class Comparison(NamedTuple):
    work: str
    peer: str
    target: float | None
    ours: float
    theirs: float
    same_work: str  # the evidence that both sides did it
    operations: float | None = None  # our floating-point operations, with a multiply-add as two


class Corel5k:
    """The training images of the run in `results/corel5k`."""

    @cached_property
    def collection(self) -> Collection:
        return Collection(**load_arrays("results/corel5k/work/collection.npz"))

    @cached_property
    def split(self) -> Split:
        return Split.load("results/corel5k/work/split.npz")

    @property
    def labels(self) -> np.ndarray:
        return self.split.labels

    @property
    def folds(self) -> list[np.ndarray]:
        return self.split.folds

    def features(self, method: str) -> FeatureSet:
        training, _ = self.split.training_and_test(Plan(CONFIG).feature_files("corel5k", method))
        return training

    def images(self, count: int) -> list[np.ndarray]:
        assert self.collection.paths is not None
        return [read_image(path, MAX_SIDE) for path in self.collection.paths[:count]]


def timed(function: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The best of some runs in seconds, and the result."""
    best = np.inf
    for _ in range(repeats):
        start, result = time.perf_counter(), function()
        best = min(best, time.perf_counter() - start)
    return best, result
