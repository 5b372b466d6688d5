"""Choosing 2PKNN's number of carriers and its decay."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tagmetric._utils.arguments import COUNT, POSITIVE, list_of, parameter
from tagmetric.distances.average import ScaledDistances
from tagmetric.distances.kernels import default_pairs
from tagmetric.features.matrices import FeatureSet
from tagmetric.methods.estimator import Estimator, Learned
from tagmetric.methods.named_metrics import MEAN_AVERAGE_PRECISIONS
from tagmetric.methods.selection import Validation, grid
from tagmetric.methods.two_pass.votes import TwoPassModel, votes

_LEAST_DECAY_FOR_MAP = 5


@dataclass(kw_only=True, eq=False, repr=False)
class TwoPassKnn(Estimator):
    """2PKNN (Verma and Jawahar 2012): a vote of neighbours in which every word has its share of voters.

    The first pass finds each word's K1 nearest carriers, under `Jec`'s distance d. In the second pass each of them
    votes for its words with exp(-w d / mean d), as in the authors' code. An image's scores sum to 1.

    Parameters
    ----------
    carriers : list of int
        The values of K1 to try.
    decays : list of float
        The values of w to try.
    scoring : str, optional
        The metric to tune for, by a name that `scorer` knows. By default it is MAP, or the F1 of a rule's words.
    scalings : list of {"none", "ranks", "weighted_ranks"}, optional
        The scalings of the columns to try. By default all, but under the papers' protocol X is left as it is.
    cv : int
        The number of validation folds. Each has a fifth of the images, and at most 500.
    random_state : int, RandomState or None
        Seeds the folds, and which image wins a tie.

    Attributes
    ----------
    scalings_ : dict of str to (str, str)
        Each feature's chosen scaling and default kernel.
    best_params_ : dict
        The chosen `carriers` and `decay`.
    best_score_ : float
        Their validation score, by the metric that was tuned for.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from tagmetric import TwoPassKnn
    >>> X, Y = make_multilabel_classification(300, 40, n_classes=12, n_labels=3, length=200, random_state=0)
    >>> scores = TwoPassKnn().fit(X[:250], Y[:250]).decision_function(X[250:])
    >>> scores.shape, round(float(scores[0].sum()), 3)
    ((50, 12), 1.0)
    """

    carriers: Sequence[int] = parameter((1, 2, 3, 4, 6, 12, 30, 100, 300), list_of(COUNT))
    decays: Sequence[float] = parameter((1, 5, 8, 11, 15, 20, 30, 45, 70), list_of(POSITIVE))

    def _learn(self, features: FeatureSet, validation: Validation) -> Learned:
        pairs, labels, decays = default_pairs(features), validation.sparse_labels, self._usable_decays(validation)

        def fold_scores(fold: np.ndarray) -> Iterator[np.ndarray]:
            distances = validation.fold_distances(fold, pairs)
            return votes(distances, labels[validation.rest(fold)], self.carriers, decays)

        search = validation.search(grid(carriers=self.carriers, decay=decays), fold_scores)
        distances = ScaledDistances.to(features, validation.ranges(pairs))
        return Learned.by(search, TwoPassModel(distances, labels, **search.best.setting))

    def _usable_decays(self, validation: Validation) -> Sequence[float]:
        """A slow decay can have the best mAP, with scores so near the words' frequencies that no calibration fits."""
        least = _LEAST_DECAY_FOR_MAP if validation.scoring in MEAN_AVERAGE_PRECISIONS else 0
        return [decay for decay in self.decays if decay >= least] or self.decays
