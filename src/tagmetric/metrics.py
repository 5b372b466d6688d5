"""Annotation and retrieval metrics. Each is a mean over the words that some image has."""

from typing import NamedTuple

import numpy as np

from tagmetric.intervals import Estimate, interval

METRICS = ("precision", "recall", "f1", "n_plus", "map_all", "map_recalled", "map_truncated")
COLUMNS = [*METRICS, *(f"{name}_{end}" for name in METRICS for end in ("low", "high"))]


class WordCounts(NamedTuple):
    """For each word (the last axis): images that have it, images that got it, and images with both."""

    true: np.ndarray
    predicted: np.ndarray
    correct: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, predicted: np.ndarray) -> "WordCounts":
        return cls(labels.sum(axis=0), predicted.sum(axis=0), (labels & predicted).sum(axis=0))

    @property
    def word_precision(self) -> np.ndarray:
        return self.correct / np.maximum(self.predicted, 1)

    @property
    def word_recall(self) -> np.ndarray:
        return self.correct / np.maximum(self.true, 1)

    @property
    def precision(self) -> np.ndarray:
        return self.word_precision.sum(axis=-1) / self._words_present

    @property
    def recall(self) -> np.ndarray:
        return self.word_recall.sum(axis=-1) / self._words_present

    @property
    def f1(self) -> np.ndarray:
        """Eq. 9: the harmonic mean of the two means, which run over the words that some image has."""
        precision, recall = self.precision, self.recall
        return 2 * precision * recall / np.maximum(precision + recall, 1e-300)

    @property
    def n_plus(self) -> np.ndarray:
        return (self.correct > 0).sum(axis=-1)

    @property
    def _words_present(self) -> np.ndarray:
        return np.maximum((self.true > 0).sum(axis=-1), 1)


def mean_average_precision(labels: np.ndarray, scores: np.ndarray) -> float:
    present = labels.any(axis=0)
    return float(average_precisions(labels[:, present], scores[:, present]).sum() / max(present.sum(), 1))


def average_precision(relevant: np.ndarray, scores: np.ndarray) -> float:
    return float(average_precisions(relevant[:, None], scores[:, None])[0]) if relevant.any() else 0.0


def average_precisions(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each word's AP of ranking by falling score, averaged over all orders of tied images. 0 if none has it."""
    relevant, negated = labels.T.astype(bool), np.negative(scores.T, dtype=float, order="C")
    by_word = [_places(its_scores, is_relevant) for its_scores, is_relevant in zip(negated, relevant, strict=True)]
    # For each image with each word: the images and the hits before its tie, and those up to the tie's end.
    images_before, images_to_end, hits_before, hits_to_end = np.concatenate([np.empty((4, 0), int), *by_word], axis=1)
    tie_size = images_to_end - images_before
    # It has each rank of its tie with the same chance, and then each earlier rank of the tie holds a hit with this one.
    chance = (hits_to_end - hits_before - 1) / np.maximum(tie_size - 1, 1)
    harmonic_numbers = np.append(0, np.cumsum(1 / np.arange(1, len(scores) + 1)))
    mean_inverse_rank = (harmonic_numbers[images_to_end] - harmonic_numbers[images_before]) / tie_size
    precisions = chance + (hits_before + 1 - (images_before + 1) * chance) * mean_inverse_rank
    return np.bincount(np.nonzero(relevant)[0], precisions, len(relevant)) / np.maximum(relevant.sum(axis=1), 1)


def _places(keys: np.ndarray, is_hit: np.ndarray) -> list[np.ndarray]:
    hits = np.sort(keys[is_hit])
    return [ranked.searchsorted(hits, side) for ranked in (np.sort(keys), hits) for side in ("left", "right")]


def metrics(labels: np.ndarray, scores: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Each metric, and the ends of its 95% interval."""
    row: dict[str, float] = {}
    for name, estimate in estimates(labels, scores, predicted).items():
        value, low, high, _ = interval(estimate, labels)
        most = int(labels.any(axis=0).sum()) if name == "n_plus" else 1.0
        ends = {name: value, f"{name}_low": max(low, 0.0), f"{name}_high": min(high, most)}
        row |= {key: round(end) for key, end in ends.items()} if name == "n_plus" else ends
    return row


def estimates(labels: np.ndarray, scores: np.ndarray, predicted: np.ndarray) -> dict[str, Estimate]:
    counts = WordCounts.of(labels, predicted)
    present, recalled = counts.true > 0, counts.correct > 0
    whole = average_precisions(labels, scores)
    # The CSML paper's section 4.5 ranks only the images that got the word. The others are never found.
    words = zip(labels.T, scores.T, predicted.T, strict=True)
    truncated = counts.word_recall * [average_precision(truth[got], score[got]) for truth, score, got in words]
    return annotation_estimates(counts) | {
        "map_all": Estimate.mean(whole, present),
        "map_recalled": Estimate.mean(whole, recalled),
        "map_truncated": Estimate.mean(truncated, present),
    }


def annotation_estimates(counts: WordCounts) -> dict[str, Estimate]:
    present = counts.true > 0
    precision, recall = (Estimate.mean(counts.word_precision, present), Estimate.mean(counts.word_recall, present))
    n_plus = Estimate.mean(1.0 * (counts.correct > 0), present).times(int(present.sum()))
    return {"precision": precision, "recall": recall, "f1": precision.harmonic_mean(recall), "n_plus": n_plus}
