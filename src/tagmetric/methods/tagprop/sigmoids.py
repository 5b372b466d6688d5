"""One logistic regression for each word, all solved at once."""

import numpy as np
from scipy.special import expit


def fit_sigmoids(x: np.ndarray, labels: np.ndarray, weights: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
    """Each column's slope and intercept. They minimise the weighted log loss plus ridge / 2 times their squares."""
    slope, intercept = np.zeros((2, x.shape[1]), np.float32)
    for _ in range(50):  # Newton's method, with the 2 x 2 systems written out
        chance = expit(slope * x + intercept)
        residual, curvature = weights * (chance - labels), weights * chance * (1 - chance)
        g_slope = (residual * x).sum(axis=0, dtype=float) + ridge * slope
        g_intercept = residual.sum(axis=0, dtype=float) + ridge * intercept
        both = curvature * x
        a, b, c = (part.sum(axis=0, dtype=float) for part in (both * x, both, curvature))
        a, c = a + ridge, c + ridge
        step = np.array([c * g_slope - b * g_intercept, a * g_intercept - b * g_slope]) / (a * c - b * b)
        # Far from the optimum a full step can overshoot, so none may more than double a parameter.
        size = np.abs(step / (4 + np.abs([slope, intercept]))).max(axis=0)
        slope, intercept = ([slope, intercept] - step / np.maximum(size, 1)).astype(np.float32)
        if size.max() < 1e-3:
            break
    return slope, intercept
