"""2PKNN-ML (Verma and Jawahar 2012): 2PKNN with large-margin weights for the features and for their bins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tagmetric._utils.arguments import COUNT, NATURAL, NON_NEGATIVE, list_of, parameter
from tagmetric._utils.lanes import lane_blocks
from tagmetric._utils.work import in_threads
from tagmetric.distances.bank import Folds
from tagmetric.distances.kernels import default_pairs
from tagmetric.features.matrices import FeatureSet
from tagmetric.methods.estimator import Learned
from tagmetric.methods.selection import Search, Setting, Validation, climbing_search, grid
from tagmetric.methods.two_pass.bin_weights import WeightedDistances, Weights
from tagmetric.methods.two_pass.estimator import TwoPassKnn
from tagmetric.methods.two_pass.margin_loss import Neighbourhoods, descend
from tagmetric.methods.two_pass.votes import TwoPassModel, carrier_ranks, votes

_MOST_TARGETS = 5  # of each word, or they would crowd out the impostors
_MARGINS = 30  # the default distance spans 1, and learning starts with it spanning this many margins
_Axes = tuple[Sequence[int], Sequence[float]]  # of a grid: the carriers, and the decays


@dataclass(kw_only=True, eq=False, repr=False)
class TwoPassKnnMl(TwoPassKnn):
    """`pushes` holds the weights of the impostors' term, which are climbed from the middle. `rate` is the bins' step.

    At most `queries` training images each look at `candidates` neighbours. The weights are tuned on the first
    `tuning_folds` validation folds, and learned from all images outside those.
    """

    pushes: Sequence[float] = parameter((0.03, 0.3, 3, 30, 300), list_of(NON_NEGATIVE))
    rate: float = parameter(0.03, NON_NEGATIVE)
    epochs: int = parameter(1, NATURAL)
    queries: int = parameter(5000, COUNT)
    candidates: int = parameter(50, COUNT)
    tuning_folds: int = parameter(2, COUNT)

    def _learn(self, features: FeatureSet, validation: Validation) -> Learned:
        labels, folds = validation.sparse_labels, validation.folds[: self.tuning_folds]
        start, decays = _equal_weights(features, validation), self._usable_decays(validation)
        around = validation.remember("neighbourhoods", lambda: self._neighbourhoods(features, start, validation))

        def weights(push: float, without: Folds) -> Weights:
            held_out = np.concatenate([np.empty(0, int), *without])
            learn = partial(self._learned_weights, features, start, around.without(held_out), push)
            return validation.remember(("weights", push, held_out.tobytes()), learn)

        def fold_votes(push: float, without: Folds, axes: _Axes, fold: np.ndarray) -> Iterator[np.ndarray]:
            def distances() -> np.ndarray:
                weighted = WeightedDistances.to(features, weights(push, without))
                return weighted.map_mean(features[fold], lambda block: block[:, rest])

            rest = validation.rest(fold)
            return votes(validation.remember(("distances", fold[0], push), distances), labels[rest], *axes)

        def search_at(setting: Setting) -> Search:
            settings = grid(push=[setting["push"]], carriers=self.carriers, decay=decays)
            fold_scores = partial(fold_votes, setting["push"], folds, (self.carriers, decays))
            return validation.search(settings, fold_scores, folds)

        def best_scores(others: Folds) -> list[np.ndarray]:
            return [next(fold_votes(push, others, ([carriers], [decay]), fold)) for fold in others]

        search = climbing_search({"push": self.pushes}, search_at)
        push, carriers, decay = search.best.setting.values()
        search, final = validation.on_all_folds(search, self.tuning_folds, best_scores), weights(push, [])
        model = TwoPassModel(WeightedDistances.to(features, final), labels, carriers, decay)
        growth = {name: _MARGINS * float(np.mean(final[name] / start[name])) for name in start}
        return Learned.by(search, model, weights=growth)

    def _learned_weights(self, features: FeatureSet, start: Weights, around: Neighbourhoods, push: float) -> Weights:
        weights = descend(features, start, around, push, self.rate, self.epochs)
        # Back to the size of the default distance, so that the same decays suit.
        sample = lane_blocks(len(features))[0]
        before = WeightedDistances.to(features, start).block(features, sample).mean()
        after = WeightedDistances.to(features, weights).block(features, sample).mean()
        shrinkage = (before / after if after > 0 else 1) / _MARGINS
        return {name: by_bin * shrinkage for name, by_bin in weights.items()}

    def _neighbourhoods(self, features: FeatureSet, weights: Weights, validation: Validation) -> Neighbourhoods:
        distances, queries = WeightedDistances.to(features, weights), np.arange(min(self.queries, len(features)))

        def block(rows: slice) -> list[tuple[np.ndarray, ...]]:
            orders = distances.block(features, rows).argsort().astype(np.int32)
            return [self._neighbourhood(*query, validation) for query in zip(queries[rows], orders, strict=True)]

        found = [item for items in in_threads(block, lane_blocks(len(queries)), "neighbours") for item in items]
        return Neighbourhoods(queries, *map(np.array, zip(*found, strict=True)))

    def _neighbourhood(self, query: int, nearest_first: np.ndarray, validation: Validation) -> tuple[np.ndarray, ...]:
        """Targets are the nearest carriers of an image's own words, and impostors those of the other words."""
        labels, lists, carriers = validation.labels, validation.sparse_labels, min(max(self.carriers), _MOST_TARGETS)
        others = nearest_first[nearest_first != query]
        order = np.append(others, query)  # last, so that it takes no carrier's place
        ranks = carrier_ranks(order[None], lists.indptr, lists.indices, labels.shape[1])[0, others]
        in_common = labels[:, labels[query]][others]
        is_target = (in_common & (in_common.cumsum(axis=0) <= carriers)).any(axis=1)
        roles = np.where(is_target, 1, -1 * (ranks < carriers))
        targets_then_impostors = np.argsort(np.where(roles, -roles, 2), kind="stable")
        kept = targets_then_impostors[: self.candidates]
        shares = in_common[kept].sum(axis=1) / np.maximum(labels[others[kept]].sum(axis=1), 1)
        return others[kept], roles[kept], shares


def _equal_weights(features: FeatureSet, validation: Validation) -> Weights:
    """Those of JEC's distance, in margins."""
    ranges = validation.ranges(default_pairs(features))
    return {
        name: np.full(features.widths[name], _MARGINS / span / len(ranges), np.float32)
        for (name, _), (_, span) in ranges.items()
    }
