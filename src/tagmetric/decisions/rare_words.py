"""The rare-word rule: which words to give one image, when every word counts alike in precision and recall."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tagmetric.decisions.step import HeldOut, Step

_PEAK_SHARE = 1 / 500
_RARITY_POWER = 0.25


@dataclass(frozen=True, eq=False)
class RareWordPriority(Step):
    """A factor for each word's probability.

    Promotion divides a word by its peak in the test set. The peak that a typical batch would have is known
    beforehand, and rare words get a little more.
    """

    factors: np.ndarray
    learns = True

    @classmethod
    def learned(cls, held_out: HeldOut) -> Self:
        chances, _, frequencies = held_out
        count = max(round(_PEAK_SHARE * len(chances)), 1)
        peaks = np.partition(chances, -count, axis=0)[-count:].mean(axis=0)
        commonness = np.maximum(frequencies, 1) ** _RARITY_POWER
        factors = 1 / (np.maximum(peaks, 1e-3) * commonness)
        return cls(np.where(frequencies > 0, factors, 0))

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return scores * self.factors
