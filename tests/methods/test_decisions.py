"""The decision rules, alone and around any estimator."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tagmetric import (
    BestK,
    Calibrated,
    Crm,
    Csml,
    InputError,
    Jec,
    Promoted,
    RareWordsFirst,
    SklCrm,
    TagProp,
    Threshold,
    TwoPassKnn,
    WkRidge,
    scorer,
)
from tagmetric.decisions.batch import ExpectedGain, promote
from tagmetric.decisions.calibration import Calibration
from tagmetric.decisions.choice import top_words
from tagmetric.decisions.rare_words import BatchPeaks, RareWordPriority
from tagmetric.decisions.step import HeldOut
from tagmetric.metrics.evaluator import WordCounts

from helpers import topic_vectors

X, Y = topic_vectors(200)
ESTIMATORS = [
    Crm(),
    SklCrm(shapes=[]),
    Csml(cs=[300], rhos=[0.3]),
    Jec(),
    TagProp(variant="ml"),
    TwoPassKnn(carriers=[2], decays=[5, 20]),
    WkRidge(iterations=2),
    LogisticRegression(),  # one class at a time
    RidgeClassifier(),  # margins
    KNeighborsClassifier(),  # a list of chances
    MultiOutputClassifier(LogisticRegression()),
    make_pipeline(StandardScaler(), RidgeClassifier()),
]
any_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)


def fitted_rule(rule):
    return rule.fit(X[:140], Y[:140])


@any_estimator
def test_best_k_gives_the_k_best_words(estimator):
    rule = fitted_rule(BestK(estimator, 3))
    predicted, scores = rule.predict(X[140:]), rule.decision_function(X[140:])
    assert (predicted.sum(axis=1) == 3).all() and rule.score(X[140:], Y[140:]) > 0.6
    np.testing.assert_array_equal(np.sort(scores[predicted].reshape(-1, 3)), np.sort(scores)[:, -3:])
    assert not hasattr(estimator, "classes_"), "the given estimator stays unfitted"


@any_estimator
def test_calibration_gives_chances_for_a_threshold(estimator):
    rule = fitted_rule(Threshold(Calibrated(estimator), 0.4))
    chances = rule.predict_proba(X[140:])
    np.testing.assert_array_equal(rule.predict(X[140:]), chances > 0.4)
    assert chances.mean() == pytest.approx(Y[140:].mean(), abs=0.03)
    assert ((chances - Y[140:]) ** 2).mean() < 0.6 * Y[140:].var()


@any_estimator
def test_promotion_rescales_the_estimators_scores(estimator):
    rule = fitted_rule(Promoted(estimator))
    expected = promote(rule.estimator_.decision_function(X[140:]))
    np.testing.assert_allclose(rule.decision_function(X[140:]), expected, atol=1e-4)
    assert not hasattr(rule, "predict_proba")


@any_estimator
def test_the_rare_word_rule_lifts_a_rare_word_without_other_images(estimator):
    labels = Y[:140].copy()
    labels[np.flatnonzero(labels[:, 0])[4:], 0] = False
    rule = RareWordsFirst(estimator).fit(X[:140], labels)
    factors = rule.decision_function(X[140:]).sum(axis=0) / rule.predict_proba(X[140:]).sum(axis=0)
    assert factors[0] > 1.2 * np.median(factors)
    np.testing.assert_array_equal(rule.predict(X[140:141]), rule.predict(X[140:])[:1])


def test_a_search_reaches_through_the_rules():
    grid = {"k": [1, 3, 12], "estimator__estimator__n_neighbors": [5, 90]}
    search = GridSearchCV(BestK(Promoted(KNeighborsClassifier())), grid, scoring=scorer("f1"), cv=2).fit(X, Y)
    assert search.best_params_ == {"k": 3, "estimator__estimator__n_neighbors": 5}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (BestK(Jec(), k=0), "k must be a whole number"),
        (BestK(Jec), "estimator must be a scikit-learn classifier"),
        (Promoted(Threshold(Jec(), "high")), "threshold must be a number"),
        (Calibrated(Jec(neighbours=5)), "neighbours must be a list"),
    ],
)
def test_a_wrong_argument_is_named(rule, message):
    with pytest.raises(InputError, match=message):
        fitted_rule(clone(rule))


def test_promotion_is_equation_6():
    np.testing.assert_allclose(
        promote(np.array([[1.0, 5, 2], [3, 5, 8], [2, 5, 5]])), [[0, 0, 0], [1, 0, 1], [0.5, 0, 0.5]]
    )


def test_ties_between_words_follow_the_given_order():
    predicted = top_words(np.array([[1.0, 0, 0, 0, 2]]), np.array([3, 2, 1, 0, 4]), 3)
    assert predicted.tolist() == [[True, False, False, True, True]]


def test_confidences_mean_what_they_say_for_rare_and_frequent_words():
    random = np.random.default_rng(1)
    scores = random.random((8000, 40)) ** 8
    labels = random.random(scores.shape) < expit(np.linspace(9, 5, 40) * scores - np.linspace(3, 7, 40))
    calibration = Calibration.learned(HeldOut(scores[:4000], labels[:4000], labels[:4000].sum(axis=0)))
    confidences, truth = calibration(scores[4000:]), labels[4000:]
    for words, low, high in [(slice(20), 0.1, 0.5), (slice(20), 0.5, 1), (slice(20, 40), 0.02, 0.5)]:
        counted = (confidences[:, words] > low) & (confidences[:, words] <= high)
        assert truth[:, words][counted].mean() == pytest.approx(confidences[:, words][counted].mean(), abs=0.03)


def test_expected_gains_keep_each_words_ranking_and_favour_a_rare_words_best_image():
    random = np.random.default_rng(0)
    chances = np.column_stack([random.uniform(0.3, 0.9, 50), np.append(0.2, random.uniform(0, 0.002, 49))])
    gains = ExpectedGain()(chances)
    np.testing.assert_array_equal(np.argsort(gains, axis=0), np.argsort(chances, axis=0))
    assert gains[0, 1] > gains[0, 0] and np.median(gains[:, 1]) < np.median(gains[:, 0])


def chances_and_labels(count, rates, seed):
    random = np.random.default_rng(seed)
    chances = random.beta(0.6, 0.6 * (1 / rates - 1), (count, len(rates)))
    return chances, random.random(chances.shape) < chances


@pytest.mark.parametrize("rates", [np.linspace(0.03, 0.4, 24), 0.3 / np.arange(1, 201)], ids=["frequent", "rare"])
@pytest.mark.parametrize("size", [1, 20, 500, 4000])
def test_the_batch_rule_is_sound_for_any_vocabulary_and_batch(rates, size):
    chances, labels = chances_and_labels(3000, rates, seed=0)
    rule, order = BatchPeaks.learned(HeldOut(chances, labels, labels.sum(axis=0))), np.arange(len(rates))
    chances, labels = chances_and_labels(4000, rates, seed=1)
    batches = np.concatenate([rule(batch) for batch in np.split(chances, 4000 // size)])
    ruled, plain = (WordCounts.of(labels, top_words(scores, order)) for scores in (batches, chances))
    assert ruled.f1 > plain.f1 - 0.005 and ruled.starved == 0


def test_the_expected_gain_starves_frequent_words():
    chances, labels = chances_and_labels(4000, np.linspace(0.03, 0.4, 24), seed=1)
    assert WordCounts.of(labels, top_words(ExpectedGain()(chances), np.arange(24))).starved > 0.1


@pytest.mark.parametrize("step", [RareWordPriority, BatchPeaks])
def test_words_that_the_model_knows_nothing_of_do_not_take_over(step):
    chances, labels = chances_and_labels(2000, np.linspace(0.05, 0.3, 10), seed=0)
    chances, labels = np.hstack([chances, np.full((2000, 20), 1e-3)]), np.hstack([labels, np.eye(2000, 20, dtype=bool)])
    rule = step.learned(HeldOut(chances, labels, labels.sum(axis=0)))
    assert top_words(rule(chances), np.arange(30), 1)[:, :10].any(axis=1).mean() > 0.9
