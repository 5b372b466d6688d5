"""The default bank of distances beside SciPy and scikit-learn, as a whole and kernel by kernel.

Both sides have their references prepared. The slow peers get a slice, and their time is scaled to all pairs.
"""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel, euclidean_distances, linear_kernel

from tagmetric.distances.index import Index
from tagmetric.distances.kernels import CHI2, GAUSSIAN, HELLINGER, LAPLACIAN, Kernel, all_kernels
from tagmetric.features.matrices import Matrix, l1_normalised

from common import Comparison, Corel5k, timed

QUERIES = 128
SLICE = 8, 200  # queries and references
# For each query and non-zero bin of a reference, counted in distances/loops.py. A product takes 2.
OPERATIONS = {LAPLACIAN: 5, CHI2: 4}
BANK_OPERATIONS = 69 + sum(OPERATIONS.values()) + 6 * 2  # with the ladder of eight shapes, and six products


def compare(data: Corel5k) -> Iterator[Comparison]:
    bank, worst, peers = 0.0, 0.0, {}
    ours, theirs, terms = Counter[Kernel](), Counter[Kernel](), 0
    for _, matrix in data.features("crm15").items():
        queries, references = matrix[:QUERIES], matrix[QUERIES:]
        index, kernels = Index(references), all_kernels(matrix)
        index.distances(queries[:1], kernels)
        seconds, found = timed(lambda: index.distances(queries, kernels))  # noqa: B023
        bank, terms = bank + seconds, terms + QUERIES * sparse.csr_array(references).nnz
        for kernel, distances in zip(kernels, found, strict=True):
            ours[kernel] += timed(lambda: index.distances(queries, [kernel]))[0]  # noqa: B023
            peers[kernel], function = _peer(kernel, queries, references)
            seconds, expected = timed(function, 2 if kernel.family != "gg" or not kernel.is_adaptive else 1)
            theirs[kernel] += seconds * distances.size / expected.size
            worst = max(
                worst, np.abs(distances[: len(expected), : expected.shape[1]] - expected).max() / expected.max()
            )
    assert worst < 1e-3, f"the distances differ by {worst:.1e} of their range"
    evidence = f"equal to {worst:.0e} of the range"
    peer = "SciPy and scikit-learn"
    yield Comparison("the bank of distances", peer, 100, bank, theirs.total(), evidence, BANK_OPERATIONS * terms)
    for kernel, peer in peers.items():
        operations = None if kernel.family == "gg" and kernel.is_adaptive else OPERATIONS.get(kernel, 2) * terms
        yield Comparison(f"distances, {kernel}", peer, 1, ours[kernel], theirs[kernel], evidence, operations)


def _peer(kernel: Kernel, queries: Matrix, references: Matrix) -> tuple[str, Callable[[], np.ndarray]]:
    as_shares = sparse.issparse(queries) or kernel.family != "gg"
    x, y = (l1_normalised(rows).toarray() if as_shares else rows for rows in (queries, references))
    few_x, few_y, shape = x[: SLICE[0]].astype(float), y[: SLICE[1]].astype(float), kernel.parameter
    if kernel == GAUSSIAN:
        norms = (y * y).sum(axis=1)
        return "scikit-learn euclidean_distances", lambda: euclidean_distances(x, y, Y_norm_squared=norms, squared=True)
    if kernel == LAPLACIAN:
        return "SciPy cdist cityblock", lambda: cdist(few_x, few_y, "cityblock")
    if kernel.family == "gg":
        return "SciPy cdist minkowski", lambda: cdist(few_x, few_y, "minkowski", p=shape) ** shape
    if kernel == CHI2:  # half the chi-squared distance is 1 - Eq. 15, but for the missing mass of an empty histogram
        missing = 2 - few_x.sum(axis=1, keepdims=True) - few_y.sum(axis=1)
        return "scikit-learn additive_chi2_kernel", lambda: (missing - additive_chi2_kernel(few_x, few_y)) / 2
    if kernel == HELLINGER:
        roots = np.sqrt(y)
        return "scikit-learn linear_kernel", lambda: 1 - linear_kernel(np.sqrt(x), roots)
    counts = references.astype(float).sum(axis=0)
    smoothed = shape * y + (1 - shape) * (counts / counts.sum()).astype(np.float32)
    logs = np.log(smoothed, where=smoothed > 0, out=np.zeros_like(smoothed))
    return "scikit-learn linear_kernel", lambda: -linear_kernel(x, logs)
