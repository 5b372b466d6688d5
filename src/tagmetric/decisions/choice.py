"""The last step of every rule: which words an image gets, given its scores."""

from dataclasses import dataclass

import numpy as np

WORDS_PER_IMAGE = 5


@dataclass(frozen=True)
class TopWords:
    count: int = WORDS_PER_IMAGE

    def __call__(self, scores: np.ndarray, order: np.ndarray) -> np.ndarray:
        return top_words(scores, order, self.count)


@dataclass(frozen=True)
class WordsAbove:
    threshold: float

    def __call__(self, scores: np.ndarray, order: np.ndarray) -> np.ndarray:
        return (scores > self.threshold) & np.isin(np.arange(scores.shape[1]), order)


Choice = TopWords | WordsAbove
FIVE_WORDS = TopWords()


def tie_order(labels: np.ndarray) -> np.ndarray:
    """The words in the order in which they win ties: more training images first, then vocabulary order."""
    return np.argsort(-labels.sum(axis=0), kind="stable")


def top_words(scores: np.ndarray, order: np.ndarray, count: int = WORDS_PER_IMAGE) -> np.ndarray:
    """A mask of each image's `count` best words among those of `order`."""
    predicted = np.zeros(scores.shape, bool)
    if count := min(count, len(order)):
        candidates = scores[:, order]
        cut = np.partition(candidates, -count, axis=1)[:, [-count]]
        above, level = candidates > cut, candidates == cut
        room = count - above.sum(axis=1, keepdims=True)
        predicted[:, order] = above | (level & (np.cumsum(level, axis=1, dtype=np.int32) <= room))
    return predicted
