"""A CSML fit from a cold start, beside metric-learn's LMNN on the same vectors. Both are scored on validation folds."""

from collections.abc import Iterator

import numpy as np
from metric_learn import LMNN, _util
from scipy import sparse
from sklearn.utils import check_array, check_X_y

from tagmetric import Csml
from tagmetric.decisions.choice import tie_order, top_words
from tagmetric.features.catalogue import EMBEDDING
from tagmetric.features.embedding import unit_rows
from tagmetric.methods.csml.cutting_plane import Solver, cutting_plane
from tagmetric.methods.csml.propagation import propagate, word_weights
from tagmetric.methods.csml.rankings import ShortRankings, label_term
from tagmetric.methods.csml.similarity import most_similar
from tagmetric.methods.csml.working_set import Stabilised
from tagmetric.metrics import WordCounts

from common import Comparison, Corel5k, timed

TARGETS = 3  # LMNN's default number of target neighbours
IMAGES = 600  # that both learn from: on all 3,500, LMNN asks for 45 GB
ITERATIONS = 10  # of LMNN, whose default is 1,000: so its time is a lower bound


def compare(data: Corel5k) -> Iterator[Comparison]:
    x, held_out = data.features("csml_v")[EMBEDDING], np.concatenate(data.folds[:2])
    rows = np.setdiff1d(np.arange(len(x)), held_out)
    few, labels = x[rows[:IMAGES]], data.labels[rows[:IMAGES]]
    our_seconds, metric = timed(lambda: _csml(few, sparse.csr_array(labels, dtype=np.float32)), 2)
    seconds, peer = timed(lambda: _lmnn(few, labels))
    ours, theirs = _f1(data, x, metric, rows), _f1(data, unit_rows(peer.transform(x)), np.eye(x.shape[1]), rows)
    unlearned = _f1(data, x, np.eye(x.shape[1]), rows)
    evidence = f"validation F1 {ours:.3f} against {theirs:.3f} after {ITERATIONS} iterations; unlearned {unlearned:.3f}"
    yield Comparison("a CSML fit", "metric-learn LMNN", 10, our_seconds, seconds, evidence)


def _csml(x: np.ndarray, labels: sparse.csr_array) -> np.ndarray:
    """At the middle of the default grid."""
    csml = Csml()
    working_set = Stabilised(label_term(x, labels), csml.patience, csml.anchor)
    rankings = ShortRankings(x, labels, csml.loss, csml.queries, csml.relevant, csml.irrelevant)
    c, rho = np.median(csml.cs), np.median(csml.rhos) * working_set.rho_unit
    return cutting_plane(working_set, rankings, c, rho, Solver(csml.epsilon, csml.max_rounds)).metric


def _lmnn(x: np.ndarray, labels: np.ndarray) -> LMNN:
    # metric-learn 0.7 passes an argument that scikit-learn has since renamed.
    _util.check_X_y = lambda *given, force_all_finite, **options: check_X_y(*given, **options)
    _util.check_array = lambda *given, force_all_finite, **options: check_array(*given, **options)
    rarest = np.where(labels, labels.sum(axis=0), np.inf).argmin(axis=1)
    usable = labels.any(axis=1)
    usable &= np.bincount(rarest, usable)[rarest] > TARGETS
    return LMNN("identity", TARGETS, max_iter=ITERATIONS, learn_rate=1e-5).fit(x[usable], rarest[usable])


def _f1(data: Corel5k, x: np.ndarray, metric: np.ndarray, rows: np.ndarray) -> float:
    """Algorithm 1 under `single`, at the best N' for this metric."""
    labels, counts = data.labels[rows], Csml().neighbours
    weights, order = word_weights(sparse.csr_array(labels, dtype=np.float32), "sigmoid"), tie_order(labels)
    f1s = []
    for fold in data.folds[:2]:
        found = most_similar(x[fold], metric, x[rows], max(counts))
        given = (top_words(propagate(found.first(count), weights), order) for count in counts)
        f1s.append([WordCounts.of(data.labels[fold], words).f1 for words in given])
    return float(np.mean(f1s, axis=0).max())
