"""Kernel ridge regression, once it is fitted."""

from dataclasses import dataclass

import numpy as np

from tagmetric.distances.average import ScaledDistances
from tagmetric.features.matrices import FeatureSet


@dataclass(frozen=True)
class RidgeModel:
    distances: ScaledDistances  # to the landmarks. Their mean is the weighted sum
    width: float
    coefficients: np.ndarray  # (landmarks, words)

    @property
    def feature_names(self) -> list[str]:
        return list(self.distances.references)

    def scores(self, features: FeatureSet) -> np.ndarray:
        coefficients = self.coefficients.astype(float)
        return self.distances.map_mean(features, lambda means: np.exp(-self.width * means, dtype=float) @ coefficients)
