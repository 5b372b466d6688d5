"""Many histograms reduced to one short unit vector, in which a metric can be learned."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import linalg

from tagmetric.arguments import COUNT, NON_NEGATIVE, Limit
from tagmetric.features.matrices import Matrices, Matrix, image_count, l1_normalised
from tagmetric.work import blocks, progress


@dataclass(frozen=True, kw_only=True)
class Embedding:
    dimension: int = 512
    whitening: float = 0.4
    samples: int = 3000  # of the training images

    _limits: ClassVar[Mapping[str, Limit]] = {"dimension": COUNT, "whitening": NON_NEGATIVE, "samples": COUNT}


def fit_embedding(histograms: Matrices, dimension: int, whitening: float) -> dict[str, Any]:
    """PCA of the joined square-rooted histograms, each axis divided by eigenvalue^whitening.

    There are far more bins than images, so it works on the Gram matrix, one feature at a time.
    Axes beyond the data's rank are dropped.
    """
    count = image_count(histograms)
    gram, means = np.zeros((count, count), np.float32), {}
    for name, matrix in progress(histograms.items(), "PCA"):
        roots = _roots(matrix)
        means[name] = roots.mean(axis=0)
        roots -= means[name]
        gram += roots @ roots.T
    values, vectors = linalg.eigh(gram, subset_by_index=(max(count - dimension, 0), count - 1), overwrite_a=True)
    kept = np.flatnonzero(values > 1e-5 * max(values[-1], 1))[::-1]
    mixes = vectors[:, kept] / values[kept] ** (0.5 + whitening) if len(kept) else np.zeros((count, 1), np.float32)
    axes = {name: (_roots(matrix) - means[name]).T @ mixes for name, matrix in histograms.items()}
    return {"means": means, "axes": axes}


def embed(histograms: Matrices, embedding: Mapping[str, Any]) -> np.ndarray:
    def project(rows: slice) -> np.ndarray:
        means, axes = embedding["means"], embedding["axes"]
        return np.sum([(_roots(histograms[name][rows]) - means[name]) @ axes[name] for name in axes], axis=0)

    return unit_rows(np.concatenate([project(rows) for rows in blocks(image_count(histograms), 500)]))


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def _roots(matrix: Matrix) -> np.ndarray:
    return l1_normalised(matrix).sqrt().toarray()
