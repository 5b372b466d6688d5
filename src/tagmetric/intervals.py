"""Intervals and paired tests for means over words.

A bootstrap over images loses the words that have one test image, a third of Corel5k's, and so shifts every
mean. Here the words are the units instead. Each has an influence on the figure, and two words count as
correlated by the share of test images that they have in common.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

LEVEL = 0.95


class Estimate(NamedTuple):
    value: float
    influence: np.ndarray  # of each word: the figure's error is, to first order, their sum

    @classmethod
    def mean(cls, values: np.ndarray, counted: np.ndarray) -> "Estimate":
        """The mean of the words that are `counted`."""
        count = max(int(counted.sum()), 1)
        value = float(values[counted].sum() / count)
        return cls(value, np.where(counted, values - value, 0) / max(np.sqrt(count * (count - 1)), 1))

    def harmonic_mean(self, other: "Estimate") -> "Estimate":
        a, b, both = self.value, other.value, self.value + other.value or 1
        return Estimate(2 * a * b / both, 2 * (b**2 * self.influence + a**2 * other.influence) / both**2)

    def minus(self, other: "Estimate") -> "Estimate":
        """The paired difference: what makes a word hard for both methods cancels."""
        return Estimate(self.value - other.value, self.influence - other.influence)

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.influence * factor)


class Interval(NamedTuple):
    value: float
    low: float
    high: float
    p_value: float  # two-sided, against 0


def interval(estimate: Estimate, labels: np.ndarray) -> Interval:
    """The 95% interval. `labels` are the test labels, from which the words' correlations come."""
    counts = labels.sum(axis=0)
    # sum_wv e_w e_v |images of both| / sqrt(n_w n_v), summed image by image
    error = float(np.linalg.norm(labels @ (estimate.influence / np.sqrt(np.maximum(counts, 1)))))
    freedom = max(int((counts > 0).sum()) - 1, 1)
    reach = float(stdtrit(freedom, (1 + LEVEL) / 2)) * error
    p_value = 2 * float(stdtr(freedom, -abs(estimate.value) / error)) if error else float(not estimate.value)
    return Interval(estimate.value, estimate.value - reach, estimate.value + reach, p_value)


def difference_text(gain: Interval) -> str:
    p_value = "p < 0.001" if gain.p_value < 0.001 else f"p = {gain.p_value:.3f}"
    return f"{gain.value:+.3f} [{gain.low:+.3f}, {gain.high:+.3f}], {p_value}"
