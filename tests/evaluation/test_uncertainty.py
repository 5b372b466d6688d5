import numpy as np
import pytest
from scipy import stats

from tagmetric.decisions.choice import top_words
from tagmetric.intervals import Estimate, interval
from tagmetric.metrics import WordCounts, annotation_estimates


def test_with_unrelated_words_it_is_students_paired_test():
    first, second = np.random.default_rng(0).random((2, 40))
    everyone = np.ones(40, bool)
    found = interval(Estimate.mean(first, everyone).minus(Estimate.mean(second, everyone)), np.eye(40, dtype=bool))
    expected = stats.ttest_rel(first, second)
    assert [found.low, found.high, found.p_value] == pytest.approx([*expected.confidence_interval(), expected.pvalue])


def test_words_that_always_come_together_count_once():
    values, labels = np.random.default_rng(0).random(200), np.eye(200, dtype=bool)
    once = interval(Estimate.mean(values, np.ones(200, bool)), labels)
    thrice = interval(Estimate.mean(np.tile(values, 3), np.ones(600, bool)), np.tile(labels, 3))
    assert thrice.high - thrice.low == pytest.approx(once.high - once.low, rel=0.01)


def test_coverage_by_simulation_when_many_words_have_one_test_image():
    random, size = np.random.default_rng(0), 6000
    chances = np.repeat(0.2 / np.arange(1, 131) ** 0.85, 2)  # words come in pairs that mostly occur together
    labels = (np.repeat(random.random((size, 130)), 2, axis=1) < chances) & (random.random((size, 260)) < 0.8)
    shared = 2.2 * labels + 0.4 * np.log(chances) + 0.7 * np.repeat(random.normal(size=(size, 130)), 2, axis=1)
    methods = [top_words(shared + noise * random.normal(size=labels.shape), np.arange(260)) for noise in (0.3, 0.6)]
    found, singles = {"f1": [], "difference": []}, []
    for _ in range(400):
        rows = random.integers(size, size=500)
        first, second = (annotation_estimates(WordCounts.of(labels[rows], words[rows]))["f1"] for words in methods)
        found["f1"].append(interval(first, labels[rows]))
        found["difference"].append(interval(first.minus(second), labels[rows]))
        singles.append((labels[rows].sum(axis=0) == 1).sum())
    assert np.mean(singles) > 40
    for intervals in found.values():
        values, lows, highs, _ = np.transpose(intervals)
        assert np.mean((lows <= values.mean()) & (values.mean() <= highs)) > 0.93
        assert np.mean(highs - lows) < 1.6 * 2 * 1.96 * values.std(), "wide intervals would cover anything"
