"""With no argument, the methods suit data that is unlike the papers' benchmarks."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn import config_context
from sklearn.datasets import make_multilabel_classification
from sklearn.metrics import average_precision_score, f1_score, precision_score, recall_score
from sklearn.model_selection import GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tagmetric import (
    BestK,
    Calibrated,
    Crm,
    Csml,
    FeatureSet,
    InputError,
    Jec,
    Promoted,
    RareWordsFirst,
    SklCrm,
    TagProp,
    TwoPassKnn,
    WkRidge,
)
from tagmetric.decisions.step import HeldOut
from tagmetric.methods.default_rule import BestThreshold
from tagmetric.methods.scaling import Ranks, relevance
from tagmetric.methods.selection import Validation
from tagmetric.methods.two_pass.large_margin import TwoPassKnnMl

from helpers import topic_vectors

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(300, 4))
Y = (X + 0.2 * RANDOM.normal(size=X.shape) > 0.5).astype(int)  # four labels, of which an image has none to all
COUNTS = np.round(3 * X + 12).astype(int)
TRAIN, TEST = slice(200), slice(200, None)
METHODS = [
    Crm(),
    SklCrm(shapes=[]),
    Csml(cs=[300], rhos=[0.3]),
    Jec(),
    TagProp(neighbours=[50]),
    TwoPassKnn(),
    WkRidge(iterations=3),
]
every_method = pytest.mark.parametrize("method", METHODS, ids=lambda method: type(method).__name__)


def scores(model, x):
    return model.fit(x[TRAIN], Y[TRAIN]).decision_function(x[TEST])


@every_method
def test_four_labels_in_mixed_units_are_predicted_well(method):
    x = np.column_stack([X * [1e-3, 1, 50, 1e4], 1e6 * np.random.default_rng(1).lognormal(size=300)])
    mean_ap = average_precision_score(Y[TEST], scores(method, x))
    # All ones have an F1 of 0.47, and guessing a MAP of 0.3. JEC's scores are mostly ranks of five words.
    least = 0.5 if isinstance(method, Jec) else 0.65
    assert mean_ap > least and f1_score(Y[TEST], method.predict(x[TEST]), average="micro") > least


@pytest.mark.parametrize("method", [Csml(cs=[300], rhos=[0.3]), Jec()], ids=["Csml", "Jec"])
def test_the_same_numbers_give_the_same_scores_in_any_dtype(method):
    np.testing.assert_array_equal(scores(method, COUNTS), scores(method, COUNTS.astype(float)))


@pytest.mark.parametrize("kinds", [None, {"x": "counts"}, {"x": "values"}])
def test_a_stated_kind_decides_and_a_dtype_does_not(kinds):
    model = WkRidge(iterations=0, widths=[1], ridges=[0.1])
    forms = COUNTS, COUNTS.astype(np.float32), sparse.csr_array(COUNTS, dtype=np.uint8)
    first, *others = (scores(model, FeatureSet({"x": form}, kinds)) for form in forms)
    np.testing.assert_allclose(others, [first, first], atol=1e-4)
    doubled = model.decision_function(FeatureSet({"x": 2 * COUNTS[TEST]}))
    assert np.allclose(doubled, first, atol=1e-4) == (kinds == {"x": "counts"})


def test_an_unknown_kind_is_named():
    with pytest.raises(InputError, match="'counts' or 'values', not 'count'"):
        FeatureSet({"x": COUNTS}, {"x": "count"})


@pytest.mark.parametrize("rule", [BestK, Promoted, RareWordsFirst])
@pytest.mark.parametrize("counts", [False, True])
def test_the_papers_protocol_is_the_studys_fit(rule, counts):
    x, labels = topic_vectors(100)
    x = np.round(5 * np.abs(x)).astype(int) if counts else x * np.arange(1, 13)
    method = Crm(betas=[0.02, 0.1], mus=[1])
    model = rule(method).fit(x, labels)
    rows, folds = method._shuffled_rows_and_folds(100, None)
    features = FeatureSet({"X": x})
    validation = Validation(features[rows], labels[rows], folds).under(model._rule())
    study = method._learn(features[rows], validation).decided_by(model._rule(), validation.order).predictor
    np.testing.assert_array_equal(model.decision_function(x), study.annotate(features).preferences)
    assert (model.predict(x).sum(axis=1) == 5).all()


@pytest.mark.parametrize("method", [Crm(), SklCrm(shapes=[])], ids=["Crm", "SklCrm"])
def test_a_kernel_too_wide_for_any_threshold_is_not_chosen_for_its_map(method):
    random = np.random.default_rng(0)
    labels = random.random((600, 15)) < np.geomspace(0.4, 0.03, 15)
    x = labels @ random.normal(size=(15, 200)) + 4 * random.normal(size=(600, 200))
    predicted = method.fit(x[:400], labels[:400]).predict(x[400:])
    assert f1_score(labels[400:], predicted, average="micro") > 0.6  # the most frequent words alone have 0.4


def test_scoring_moves_the_rule():
    precise, complete = (
        Crm(scoring=name, betas=[0.02], mus=[1]).fit(X[TRAIN], Y[TRAIN]).predict(X[TEST])
        for name in ("precision", "recall")
    )
    for metric, better, worse in [(precision_score, precise, complete), (recall_score, complete, precise)]:
        assert metric(Y[TEST], better, average="macro") > metric(Y[TEST], worse, average="macro") + 0.2


def test_the_threshold_is_half_the_best_f1_for_true_probabilities():
    random = np.random.default_rng(0)
    probabilities = random.beta(0.5, 4, (5000, 20))
    labels = random.random(probabilities.shape) < probabilities
    choice = BestThreshold("map").learned(HeldOut(probabilities, labels, labels.sum(axis=0)))
    best = f1_score(labels, choice(probabilities, np.arange(20)), average="micro")
    assert choice.threshold == pytest.approx(best / 2, abs=0.05)  # Lipton et al. 2014


def test_an_image_gets_a_label_if_every_training_image_has_one():
    labels = np.eye(4, dtype=int)[X.argmax(axis=1)]
    assert Crm().fit(X, labels).predict(0.01 * X).any(axis=1).all()


def test_calibrated_predicts_what_is_more_likely_than_not():
    model = Calibrated(Crm()).fit(X[TRAIN], Y[TRAIN])
    np.testing.assert_array_equal(model.predict(X[TEST]), model.predict_proba(X[TEST]) > 0.5)
    assert (Calibrated(BestK(Crm(), 2)).fit(X, Y).predict(X).sum(axis=1) == 2).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_ranks_and_weights_are_scipys_and_numpys(form):
    x = np.round(X[TRAIN]).astype(np.float32)
    expected = stats.rankdata(x, axis=0) / len(x)
    expected -= [column[values == 0][0] for column, values in zip(expected.T, x.T, strict=True)]
    np.testing.assert_allclose(sparse.csr_array(Ranks.of(form(x))(form(x))).toarray(), expected, atol=1e-6)
    carriers, correlations = Y[TRAIN].sum(axis=0), np.corrcoef(x.T, Y[TRAIN].T)[:4, 4:]
    np.testing.assert_allclose(relevance(form(x), Y[TRAIN]) ** 2, correlations**2 @ (carriers / (carriers + 5)), 1e-5)


def test_validation_turns_down_noisy_columns_and_keeps_meaningful_units():
    noise = np.random.default_rng(1).normal(size=(300, 60))
    assert Jec().fit(np.hstack([X, noise]), Y).scalings_["X"][0] == "weighted_ranks"
    ring = np.hypot(*X[:, :2].T)[:, None] > [0.8, 1.2, 1.6]  # no column correlates with it
    assert Jec().fit(np.hstack([X[:, :2], 0.01 * noise]), ring).scalings_["X"][0] == "none"


def test_weights_for_many_noisy_columns_do_not_flatter_the_validation():
    noise = np.random.default_rng(0).normal(size=(100, 1000))
    for seed in range(3):  # guessing has a MAP of 0.4 on such small folds, and leaked weights over 0.7
        assert Crm(random_state=seed).fit(noise, Y[:100]).best_score_ < 0.55


def test_with_metadata_routing_a_pipeline_is_scored_and_groups_reach_the_fit():
    groups, model = np.arange(300) // 10, Jec(neighbours=[5])
    pipeline = make_pipeline(StandardScaler(), model).fit(X, Y)
    plain = pipeline.score(X, Y)
    expected = cross_val_score(model, X, Y, groups=groups, cv=GroupKFold(2), params={"groups": groups})
    with config_context(enable_metadata_routing=True):
        assert pipeline.score(X, Y) == plain
        np.testing.assert_array_equal(
            cross_val_score(model, X, Y, cv=GroupKFold(2), params={"groups": groups}), expected
        )
        wrapped = make_pipeline(StandardScaler(), Calibrated(model))
        assert cross_validate(wrapped, X, Y, cv=2, params={"groups": groups})["test_score"].min() > 0.5


def test_a_weight_counts_like_so_many_copies():
    model, copies = Jec().fit(X[TRAIN], Y[TRAIN]), np.arange(300) % 3
    repeated = model.score(X.repeat(copies, axis=0), Y.repeat(copies, axis=0))
    assert model.score(X, Y, sample_weight=copies / 1000) == pytest.approx(repeated)


@pytest.mark.parametrize(("nullable", "plain"), [("Int64", int), ("boolean", bool), ("Float64", float)])
def test_nullable_labels_are_answered_in_the_plain_dtype(nullable, plain):
    labels = pd.DataFrame(Y).astype(nullable)
    model = Jec().fit(X, labels)
    assert model.predict(X).dtype == plain and model.score(X, labels) == Jec().fit(X, Y).score(X, Y)


def test_two_pass_keeps_the_scores_of_few_settings():
    labels = np.random.default_rng(0).random((300, 500)) < 0.02
    BestK(TwoPassKnn(carriers=[1], decays=[1])).fit(X, labels)  # loads the compiled loops
    tracemalloc.start()
    BestK(TwoPassKnn()).fit(X, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * labels.size * 8  # all 72 settings' would be 58 such matrices


@pytest.mark.parametrize("method", [TwoPassKnn, TwoPassKnnMl])
def test_2pknn_skips_the_slowest_decays_under_map_alone(method):
    X, Y = make_multilabel_classification(120, 20, n_classes=6, random_state=0)
    assert method(decays=[1, 5], scoring="map").fit(X, Y).best_params_["decay"] == 5
    assert method(decays=[1], scoring="map").fit(X, Y).best_params_["decay"] == 1
    assert method(decays=[1, 1000], scoring="ranking_loss").fit(X, Y).best_params_["decay"] == 1
