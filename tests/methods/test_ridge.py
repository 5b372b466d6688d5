import numpy as np
import pytest
from scipy import optimize
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.kernel_ridge import KernelRidge
from tagmetric.models.calibration import fit_calibration, probabilities
from tagmetric.models.ridge.decisions import expected_gains
from tagmetric.models.ridge.kernel_weights import leave_one_out_error
from tagmetric.models.ridge.regression import regress
from tagmetric.models.words import WordCounts

from helpers import fitted, halves, histograms, topic_histograms, topic_labels

RANDOM = np.random.default_rng(0)
POINTS, TARGETS, RIDGE = RANDOM.normal(size=(60, 3)), RANDOM.random((60, 4)), 0.1
KERNEL = np.exp(-cdist(POINTS, POINTS, "sqeuclidean") / 4)


def refitted(kernel, rows, queries):
    model = KernelRidge(RIDGE, kernel="precomputed").fit(kernel[np.ix_(rows, rows)], TARGETS[rows])
    return model.predict(kernel[np.ix_(queries, rows)])


@pytest.mark.parametrize("landmarks", [60, 25])
def test_the_closed_forms_equal_refits_by_scikit_learn(landmarks):
    part, everyone = KERNEL[:, :landmarks], np.arange(60)
    kernel = KERNEL if landmarks == 60 else part @ np.linalg.solve(part[:25] + 1e-3 * np.eye(25), part.T)
    regression, (fold, rest) = regress(part.copy(), TARGETS, RIDGE), np.split(RANDOM.permutation(60), [10])

    def each_left_out(rows):
        return np.vstack([refitted(kernel, rows[rows != row], [row]) for row in rows])

    np.testing.assert_allclose(part @ regression.coefficients, refitted(kernel, everyone, everyone), atol=1e-7)
    np.testing.assert_allclose(regression.leave_one_out(), each_left_out(everyone), atol=1e-7)
    scores, left_out = regression.without(fold, rest)
    np.testing.assert_allclose(scores, refitted(kernel, rest, fold), atol=1e-7)
    np.testing.assert_allclose(left_out, each_left_out(rest), atol=1e-7)


def test_the_gradient_of_the_leave_one_out_error():
    distances = np.stack([cdist(POINTS[:, [d]], POINTS[:, [d]], "sqeuclidean") for d in range(3)])
    at = np.array([1.0, 2.0, 0.5, -2.0])
    numeric = optimize.approx_fprime(at, lambda x: leave_one_out_error(x, distances, TARGETS)[0])
    np.testing.assert_allclose(leave_one_out_error(at, distances, TARGETS)[1], numeric, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("landmarks", [1000, 100])
def test_a_planted_feature_gets_the_weight(landmarks):
    random = np.random.default_rng(0)
    topic, labels = topic_labels(400, random)
    training, test = halves({"noise": histograms(400, 40), "planted": topic_histograms(topic, random)}, 300)
    model = fitted("wk_ridge", "single", training, labels[:300], landmarks=landmarks)
    planted = sum(weight for pair, weight in model.chosen_["weights"].items() if pair.startswith("planted"))
    assert planted > 0.75 * sum(model.chosen_["weights"].values())
    assert WordCounts.of(labels[300:], model.annotate(test)[1]).recall > 0.85


def test_confidences_mean_what_they_say_for_rare_and_frequent_words():
    random = np.random.default_rng(1)
    scores = random.random((8000, 40)) ** 8
    labels = random.random(scores.shape) < expit(np.linspace(9, 5, 40) * scores - np.linspace(3, 7, 40))
    calibration = fit_calibration(scores[:4000], labels[:4000], labels[:4000].sum(axis=0))
    confidences, truth = probabilities(scores[4000:], calibration), labels[4000:]
    for words, low, high in [(slice(20), 0.1, 0.5), (slice(20), 0.5, 1), (slice(20, 40), 0.02, 0.5)]:
        counted = (confidences[:, words] > low) & (confidences[:, words] <= high)
        assert truth[:, words][counted].mean() == pytest.approx(confidences[:, words][counted].mean(), abs=0.03)


def test_expected_gains_keep_each_words_ranking_and_favour_a_rare_words_best_image():
    chances = np.column_stack([RANDOM.uniform(0.3, 0.9, 50), np.append(0.2, RANDOM.uniform(0, 0.002, 49))])
    gains = expected_gains(chances)
    np.testing.assert_array_equal(np.argsort(gains, axis=0), np.argsort(chances, axis=0))
    assert gains[0, 1] > gains[0, 0] and np.median(gains[:, 1]) < np.median(gains[:, 0])
