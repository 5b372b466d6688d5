"""2PKNN's two passes: find each word's nearest carriers, and let them vote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tagmetric.distances.average import ScaledDistances
from tagmetric.features.matrices import FeatureSet
from tagmetric.lanes import compiled
from tagmetric.methods.two_pass.bin_weights import WeightedDistances


@dataclass(frozen=True)
class TwoPassModel:
    distances: ScaledDistances | WeightedDistances
    labels: sparse.csr_array
    carriers: int
    decay: float

    @property
    def feature_names(self) -> list[str]:
        return list(self.distances.references)

    def scores(self, features: FeatureSet) -> np.ndarray:
        def block_scores(distances: np.ndarray) -> np.ndarray:
            return next(votes(distances, self.labels, [self.carriers], [self.decay]))

        return self.distances.map_mean(features, block_scores)


def votes(
    distances: np.ndarray, labels: sparse.csr_array, carriers: Sequence[int], decays: Sequence[float]
) -> Iterator[np.ndarray]:
    """The scores under each number of carriers, and within that under each decay."""
    nearest_first = np.argsort(distances, axis=1, kind="stable")
    ranks = carrier_ranks(nearest_first, labels.indptr, labels.indices, labels.shape[1])
    del nearest_first
    queries, rows = np.nonzero(ranks < max(carriers))
    ranks, near = ranks[queries, rows], distances[queries, rows]
    excess = near - distances.min(axis=1)[queries]
    starts = np.searchsorted(queries, np.arange(len(distances) + 1))
    for count in carriers:
        is_voter = ranks < count
        # As in the authors' code, distances count in units of their mean over the query's voters.
        means = np.bincount(queries, near * is_voter) / np.maximum(np.bincount(queries, is_voter), 1)
        units = np.maximum(means[queries], 1e-6)
        for decay in decays:
            weights = np.exp(-decay * excess / units) * is_voter
            summed = (sparse.csr_array((weights, rows, starts), distances.shape) @ labels).toarray()
            yield summed / np.maximum(summed.sum(axis=1, keepdims=True), 1e-300)


@compiled
def carrier_ranks(order: np.ndarray, starts: np.ndarray, words: np.ndarray, size: int) -> np.ndarray:
    """The first pass: each image's best rank among the carriers of any of its words, from 0."""
    ranks = np.full(order.shape, order.shape[1], np.int32)
    for query in range(len(order)):
        seen = np.zeros(size, np.int32)
        for image in order[query]:
            for at in range(starts[image], starts[image + 1]):
                ranks[query, image] = min(ranks[query, image], seen[words[at]])
                seen[words[at]] += 1
    return ranks
