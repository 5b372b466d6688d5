"""From any method's scores to the probability that an image has a word."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from tagmetric.decisions.step import HeldOut, Step

_SAMPLE = 20_000  # of the high scores of absent words, and as many of the low ones
_ROWS = 500  # that show whether the curves rise
_LEAST_SLOPE = 0.1  # it keeps the scores' order where they say nothing of the labels


@dataclass(frozen=True, eq=False)
class Calibration(Step):
    """Each word gets a logistic curve of its own. Most words have too few images to fit one, so the curves'
    coefficients are smooth functions of a word's frequency, fitted to all words at once.
    """

    scale: float  # of the scores
    rarity: np.ndarray  # of each word
    coefficients: np.ndarray  # (terms of the score, terms of the rarity)
    learns = True

    @classmethod
    def learned(cls, held_out: HeldOut) -> Self:
        from sklearn.linear_model import LogisticRegression

        scores, labels, frequencies, ignored = held_out
        is_known = np.ones_like(labels, bool) if ignored is None else ~ignored
        log_frequencies = np.log(np.maximum(frequencies, 0.5))
        scale, rarity = float(np.abs(scores).max(initial=1e-30)), (log_frequencies.mean() - log_frequencies) / 2
        level = logit((labels.sum() + 1) / (is_known.sum() + 2))
        nearly_flat = cls(scale, rarity, np.outer([_LEAST_SLOPE, 0, level], [1, 0, 0]))
        if labels[is_known].all() or not labels.any():
            return nearly_flat

        rates = _sampling_rates(scores, labels) * is_known
        images, words = np.nonzero(np.random.default_rng(0).random(scores.shape) < rates)
        terms = _score_terms(scores[images, words] / scale)[:, None] * _word_terms(rarity)[:, words]
        curves = LogisticRegression(C=10, fit_intercept=False, solver="newton-cholesky")
        curves.fit(terms.reshape(9, -1).T, labels[images, words], sample_weight=1 / rates[images, words])
        fitted = cls(scale, rarity, curves.coef_.reshape(3, 3))
        # Where the folds are albums with nothing in common, the curves fall, and would turn the ranking over.
        return fitted if _mostly_rise(fitted, scores[:_ROWS]) else nearly_flat

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        curves = self.coefficients @ _word_terms(self.rarity)
        return expit((_score_terms(scores / self.scale) * curves[:, None]).sum(axis=0))


def _mostly_rise(curves: Calibration, scores: np.ndarray) -> bool:
    """Whether most words' probabilities correlate with their scores."""
    probabilities = curves(scores)
    return bool(np.median(((scores - scores.mean(axis=0)) * probabilities).sum(axis=0)) >= 0)


def _sampling_rates(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Absent words with low scores are many and alike, so a weighted sample stands for them."""
    is_high = scores > np.quantile(scores, 0.95)
    rates = np.where(is_high, _SAMPLE / max(is_high.sum(), 1), _SAMPLE / (~is_high).sum())
    return np.where(labels, 1, np.minimum(rates, 1))


def _score_terms(scaled: np.ndarray) -> np.ndarray:
    return np.stack([scaled, np.sqrt(np.maximum(scaled, 0)), np.ones_like(scaled)])


def _word_terms(rarity: np.ndarray) -> np.ndarray:
    return rarity ** np.arange(3)[:, None]
