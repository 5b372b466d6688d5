"""A family is a set of features that share their settings and their work on an image."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from tagmetric._utils.arguments import instantiate
from tagmetric._utils.work import progress
from tagmetric.features.catalogue import FAMILY_CLASSES
from tagmetric.features.matrices import Matrix

NO_POINTS = np.empty((0, 3), np.float32)
PICTURES_AT_ONCE = 32  # a GPU's batch, and a step of the progress bar


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray
    keypoints: np.ndarray  # Harris-Laplace points, found once for all families


@dataclass(kw_only=True)
class Family(ABC):
    """A dataclass of settings. What a family learns from training images is returned as plain arrays."""

    version: ClassVar[int] = 1  # raise it when a family's features change, so that caches compute them again

    @property
    @abstractmethod
    def widths(self) -> Mapping[str, int | None]:
        """Each feature's number of columns, or None if only extracting it tells."""

    @property
    def learned_shapes(self) -> dict[str, tuple[int, ...]]:
        """The shapes of the arrays that `fit` returns, by their flattened names."""
        return {}

    def fit(self, picture: Callable[[int], Picture], count: int) -> dict[str, Any]:
        """Learn from as many as needed of the `count` training pictures, which are in random order."""
        return {}

    @abstractmethod
    def describe(self, picture: Picture, learned: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """Each feature of one picture: a vector of integers is a histogram."""

    def describe_all(self, pictures: Sequence[Picture]) -> Iterator[dict[str, np.ndarray]]:
        """Several pictures, for a family that learns nothing."""
        return (self.describe(picture, {}) for picture in pictures)

    def describe_each(self, picture: Picture, fits: Sequence[Mapping[str, Any]]) -> list[dict[str, np.ndarray]]:
        """`describe` under several fits, such as those of a collection's folds."""
        return [self.describe(picture, learned) for learned in fits]

    def extract_each(self, pictures: Iterable[Picture], fits: Sequence[Mapping[str, Any]]) -> list[dict[str, Matrix]]:
        pictures = progress(pictures, f"extracting {type(self).__name__}")
        rows = [list(map(compact, self.describe_each(picture, fits))) for picture in pictures]
        return [as_matrices([row[number] for row in rows]) for number in range(len(fits))]


def family(kind: str, settings: Mapping[str, Any]) -> Family:
    module, _, name = FAMILY_CLASSES[kind].rpartition(".")
    return instantiate(getattr(import_module(module), name), settings)


def compact(features: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """One image's features, with only the non-zero bins of histograms."""

    def without_zeros(row: np.ndarray) -> dict[str, np.ndarray]:
        bins = np.flatnonzero(row != 0)
        counts = row[bins]
        narrow = counts.astype(np.min_scalar_type(counts.max(initial=0)))
        return {"width": np.array(len(row)), "bins": bins.astype(np.min_scalar_type(len(row))), "counts": narrow}

    def is_histogram(row: np.ndarray) -> bool:
        return row.dtype.kind != "f" and row.ndim == 1

    return {name: without_zeros(row) if is_histogram(row) else row for name, row in features.items()}


def as_matrices(rows: Sequence[dict[str, Any]]) -> dict[str, Matrix]:
    """Stack the images' `compact` features. It empties the rows as it goes, to save memory."""
    return {name: _stack([row.pop(name) for row in rows]) for name in list(rows[0])} if rows else {}


def _stack(rows: list[Any]) -> Matrix:
    if not isinstance(rows[0], dict):
        return np.array(rows, np.float32 if rows[0].dtype.kind == "f" else None)
    counts = np.concatenate([row["counts"] for row in rows])
    bins = np.concatenate([row["bins"] for row in rows], dtype=np.int32)
    starts = np.cumsum([0, *(len(row["bins"]) for row in rows)], dtype=np.int32)
    return sparse.csr_array((counts, bins, starts), shape=(len(rows), int(rows[0]["width"])))
