"""What the benchmarks share: a finished Corel5k run, a timer, and the rows that they write."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tagmetric.data.collection import Collection
from tagmetric.data.images import read_image
from tagmetric.features.matrices import Matrix, load_feature
from tagmetric.files import load_arrays
from tagmetric.study.workflow import FOLDER
from tagmetric.study.workflow.config import checked, defaults
from tagmetric.study.workflow.plan import Plan

CONFIG = checked(defaults())


class Comparison(NamedTuple):
    work: str
    peer: str
    target: float | None
    our_seconds: float
    peer_seconds: float
    same_work: str  # the evidence that both sides did it
    operations: float | None = None  # our floating-point operations, with a multiply-add as two


class Corel5k:
    """The training images of the run in `results/corel5k`."""

    @cached_property
    def collection(self) -> Collection:
        return Collection(**load_arrays("results/corel5k/work/collection.npz"))

    @cached_property
    def labels(self) -> np.ndarray:
        return self.collection.labels[~self.collection.is_test]

    @cached_property
    def folds(self) -> list[np.ndarray]:
        return [np.array(fold) for fold in load_arrays("results/corel5k/work/split.npz")["folds"]]

    def features(self, method: str) -> dict[str, Matrix]:
        files = Plan(CONFIG).feature_files("corel5k", method)
        return {name: load_feature(shards, name)[: len(self.labels)] for name, shards in files.items()}

    def images(self, count: int) -> list[np.ndarray]:
        assert self.collection.paths is not None
        return [read_image(path, CONFIG["features"]["max_side"]) for path in self.collection.paths[:count]]


def timed(function: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The best of some runs in seconds, and the result."""
    best = np.inf
    for _ in range(repeats):
        start, result = time.perf_counter(), function()
        best = min(best, time.perf_counter() - start)
    return best, result


def snakemake(folder: Path, *arguments: object) -> float:
    """Run the workflow in a folder, and return its seconds."""
    command = [sys.executable, "-m", "snakemake", *map(str, arguments), "--quiet", "--snakefile", FOLDER / "Snakefile"]
    return timed(lambda: subprocess.run(command, cwd=folder, check=True))[0]
