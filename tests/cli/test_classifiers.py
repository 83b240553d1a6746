"""Classifiers and their evaluators, against scikit-learn."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import fovea, results
from scipy.special import softmax
from sklearn import ensemble, linear_model, metrics, naive_bayes, neighbors, svm, tree
from sklearn.metrics.pairwise import additive_chi2_kernel, euclidean_distances
from sklearn.preprocessing import normalize
from tables import as_bytes, blobs, fitted, output, predicted, write_idx

TRAIN, LABELS = blobs(250)
TEST, TRUTH = blobs(300, seed=1)
X, NEW = TRAIN / 255, TEST / 255
SCORE = "score: {use: evaluator.classification, in: {scores: model, truth: data.labels}}"
ALL = ["adaboost", "boosted_trees", "forest", "kernel_svm", "knn", "linear_svm", "mkl"]
ALL += ["naive_bayes", "nearest_mean", "perceptron", "softmax"]


def fit(name, settings="", train=TRAIN, labels=LABELS):
    ports = "{vectors: x, labels: data.labels}"
    return fitted(
        f"{{use: classifier.{name}, in: {ports}, with: {{{settings}}}}}", train, labels, SCORE
    )


@pytest.mark.parametrize(
    "settings, weights",
    [("equal", None), ("balanced", "balanced"), ("[0=5, 2=0.5]", {0: 5, 1: 1, 2: 0.5})],
)
@pytest.mark.parametrize("tolerance", ["", ", tolerance: 0"])
def test_softmax_is_logistic_regression(settings, weights, tolerance):
    process = fit("softmax", f"c: 3, class_weights: {settings}{tolerance}")
    assert json.loads(process.stdout)["fits"][0]["converged"]
    theirs = linear_model.LogisticRegression(C=3, tol=1e-9, max_iter=9999, class_weight=weights)
    assert output(TEST) == pytest.approx(theirs.fit(X, LABELS).predict_proba(NEW), abs=3e-3)


def fit_with_scaled_noise(name, noise, noise_length):
    """Fits on TRAIN's rows beside those of `noise`, which are normalized to `noise_length`.

    Returns the vectors as the classifier gets them, its probabilities and the summary of its fit.
    """
    rows = np.hstack([as_bytes(noise), TRAIN])
    fraction = noise.shape[1] / rows.shape[1]
    nodes = [
        f"left: {{use: image.crop, in: data.image, with: {{width: {fraction}, x: 0}}}}",
        f"right: {{use: image.crop, in: data.image, with: {{width: {1 - fraction}, x: 1}}}}",
        "raw: {use: descriptor.pixels, in: left}",
        f"noise: {{use: vector.normalise, in: raw, with: {{length: {noise_length}}}}}",
        "signal: {use: descriptor.pixels, in: right}",
    ]
    node = f"{{use: classifier.{name}, in: {{vectors: [noise, signal], labels: data.labels}}}}"
    summary = json.loads(fitted(node, rows, LABELS, *nodes).stdout)["fits"][0]
    vectors = np.hstack([noise_length * normalize(as_bytes(noise).astype(float)), X])
    return vectors, output(rows), summary


def solve_logistic_regression(vectors):
    """Probabilities at the optimum for c = 1, by Newton's method, which is scale-invariant."""
    inputs = np.c_[vectors - vectors.mean(0), np.ones(len(vectors))]
    penalty = np.tile(np.r_[np.ones(vectors.shape[1]), 1e-9], 3)
    weights = np.zeros((3, inputs.shape[1]))
    for _ in range(20):
        p = softmax(inputs @ weights.T, axis=1)
        gradient = ((p - np.eye(3)[LABELS]).T @ inputs).ravel() + penalty * weights.ravel()
        hessian = np.block(
            [
                [inputs.T * p[:, a] * ((a == b) - p[:, b]) @ inputs for b in range(3)]
                for a in range(3)
            ]
        )
        weights -= np.linalg.solve(hessian + np.diag(penalty), gradient).reshape(weights.shape)
    return p


@pytest.mark.parametrize("noise_dimension, noise_length", [(4, 1e3), (4, 1e5), (36, 1e4)])
def test_softmax_reaches_the_optimum_on_badly_scaled_features(noise_dimension, noise_length):
    noise = np.random.default_rng(0).uniform(1, 255, (len(TRAIN), noise_dimension))
    vectors, probabilities, summary = fit_with_scaled_noise("softmax", noise, noise_length)
    # The error in a probability is about the square root of the tolerance on the objective.
    assert probabilities == pytest.approx(solve_logistic_regression(vectors), abs=0.03)
    assert summary["converged"] and int(summary["how"].split()[0]) < 50


def test_softmax_reaches_the_optimum_when_brightness_dominates():
    brightness = np.random.default_rng(0).uniform(5, 245, (len(TRAIN), 1))
    rows = as_bytes(brightness + np.pad(TRAIN / 200, [(0, 0), (0, 100)]))
    fit("softmax", "c: 10000", rows)
    assert output(rows) == pytest.approx(solve_logistic_regression(100 * (rows / 255)), abs=0.03)


def test_the_perceptron_learns_badly_scaled_features():
    noise = np.random.default_rng(0).uniform(1, 255, (len(TRAIN), 2))
    _, probabilities, _ = fit_with_scaled_noise("perceptron", noise, 1e5)
    assert np.mean(probabilities.argmax(1) == LABELS) > 0.85


KERNELS = {
    "rbf": lambda a: np.exp(
        -euclidean_distances(a, X, squared=True) / euclidean_distances(X, squared=True).mean()
    ),
    "chi2": lambda a: np.exp(-additive_chi2_kernel(a, X) / additive_chi2_kernel(X).mean()),
    "intersection": lambda a: np.minimum(a[:, None], X).sum(2) / X.sum(1).mean(),
}


@pytest.mark.parametrize("kernel", KERNELS)
def test_kernel_machines_agree_with_libsvm(kernel):
    """LIBSVM's bias is free and Fovea's is penalised, so the margins are near and not equal."""
    gram, new = KERNELS[kernel](X), KERNELS[kernel](NEW)
    theirs = svm.SVC(C=2, kernel="precomputed", break_ties=True)
    settings = f"kernel: {kernel}, c: 2, tolerance: 0.001"
    fit("kernel_svm", settings)
    margins = np.stack([theirs.fit(gram, c == LABELS).decision_function(new) for c in range(3)], 1)
    assert np.abs(output(TEST) - margins).mean() < 0.05
    for limit in [1000, 240]:  # with a shared Gram matrix, and with one for each pair
        assert not fit(
            "kernel_svm", f"{settings}, scheme: one_vs_one, samples: {limit}"
        ).stderr.count("warning")
        assert np.mean(predicted(TEST) == theirs.fit(gram, LABELS).predict(new)) > 0.97


def test_a_kernel_machine_samples_what_it_cannot_hold():
    assert "about 50 of them" in fit("kernel_svm", "samples: 50").stderr
    assert np.mean(predicted(TEST) == TRUTH) > 0.7


def test_kernel_weights_pass_over_noise():
    noise = as_bytes(np.random.default_rng(0).uniform(0, 255, TRAIN.shape))
    halves = [
        f"c{x}: {{use: image.crop, in: data.image, with: {{width: 0.5, x: {x}}}}}" for x in (0, 1)
    ]
    halves += [f"v{x}: {{use: descriptor.pixels, in: c{x}}}" for x in (0, 1)]
    node = (
        "{use: classifier.mkl, in: {vectors: [v0, v1], labels: data.labels}, "
        "with: {norm: 1, c: 0.3}}"
    )
    how = json.loads(fitted(node, np.hstack([noise, TRAIN]), LABELS, *halves).stdout)["fits"][0][
        "how"
    ]
    weights = [float(word) for word in how.split()[2:]]
    assert weights[0] < 0.1 and sum(weights) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    "settings, theirs",
    [
        ("smoothing: 1e-9", naive_bayes.GaussianNB()),
        ("density: multinomial, smoothing: 2", naive_bayes.MultinomialNB(alpha=2)),
        ("density: bernoulli, threshold: 0.5", naive_bayes.BernoulliNB(binarize=0.5)),
    ],
)
def test_naive_bayes_gives_log_odds(settings, theirs):
    fit("naive_bayes", settings)
    assert 1 / (1 + np.exp(-output(TEST))) == pytest.approx(
        theirs.fit(X, LABELS).predict_proba(NEW), abs=1e-4
    )


def test_the_nearest_mean():
    fit("nearest_mean")
    assert list(predicted(TEST)) == list(neighbors.NearestCentroid().fit(X, LABELS).predict(NEW))


def test_boosted_stumps_are_those_of_samme():
    fit("adaboost", "max_depth: 1, features: 1, rounds: 15")
    weights, votes = np.ones(len(X)), np.zeros((len(X), 3))
    for _ in range(15):
        said = tree.DecisionTreeClassifier(max_depth=1).fit(X, LABELS, weights).predict(X)
        error = np.average(said != LABELS, weights=weights)
        say = np.log((1 - error) / error * 2)
        weights *= np.exp(say * (said != LABELS))
        votes[range(len(X)), said] += say
    assert output(TRAIN) == pytest.approx(votes / votes.sum(1, keepdims=True), abs=1e-4)


def test_a_forest_is_like_scikit_learns():
    fit("forest", "trees: 400")
    theirs = ensemble.RandomForestClassifier(400, random_state=0).fit(X, LABELS)
    assert np.abs(output(TEST) - theirs.predict_proba(NEW)).mean() < 0.025


@pytest.mark.parametrize(
    "name", ["adaboost", "boosted_trees", "forest", "kernel_svm", "perceptron"]
)
def test_a_boundary_that_no_line_can_draw(name):
    points = as_bytes(np.random.default_rng(0).uniform(0, 255, (900, 2)))
    inside = np.hypot(*(points - 128.0).T) < 100
    fit(name, "features: 1" if name == "boosted_trees" else "", points[:600], inside[:600])
    assert np.mean(predicted(points[600:]) == inside[600:]) > 0.92


@pytest.mark.parametrize("name", ALL)
def test_threads_do_not_change_a_model(name):
    assert json.loads(fit(name).stdout)["fits"][0]["converged"] in (True, False)
    for threads in (1, 3):
        fovea(f"train graph.yaml --data train-images.idx3 -o other.fovea --threads {threads}")
        assert Path("other.fovea").read_bytes() == Path("model.fovea").read_bytes()
    assert np.mean(predicted(TEST) == TRUTH) > 0.7


@pytest.mark.parametrize(
    "name, settings",
    [
        ("softmax", "max_iterations: 2"),
        ("perceptron", "max_epochs: 2"),
        ("kernel_svm", "max_epochs: 1"),
    ],
)
def test_a_fit_that_gives_up_says_so(name, settings):
    done = fit(name, settings)
    assert "did not converge" in done.stderr
    assert json.loads(done.stdout)["fits"][0]["converged"] is False


@pytest.mark.parametrize(
    "weights, cause", [("cat=2", "'cat', which is not a class"), ("0=much", "CLASS=NUMBER")]
)
def test_wrong_class_weights_are_explained(weights, cause):
    fit("softmax")
    command = (
        f"train graph.yaml --data train-images.idx3 -o m.fovea --set model.class_weights={weights}"
    )
    assert cause in fovea(command, status=1 if "cat" in weights else 2).stderr


def test_two_classes_get_a_roc_and_thresholds():
    fit("knn", "", TRAIN, LABELS == 1)
    truth, scores = TRUTH == 1, output(TEST)
    found = results(
        "eval model.fovea --set score.recall=0.9 --data", write_idx("test", TEST, truth)
    )
    areas = [metrics.roc_auc_score(truth == c, scores[:, c]) for c in (0, 1)]
    assert found["metrics"]["roc_auc"] == pytest.approx(np.mean(areas))
    assert found["metrics"]["majority_baseline"] == pytest.approx(1 - truth.mean())
    alarms, recalls, thresholds = metrics.roc_curve(truth, scores[:, 1], drop_intermediate=False)
    at = np.argmax(recalls >= 0.9)
    precision = truth[scores[:, 1] >= thresholds[at]].mean()
    assert found["tables"]["at_recall"]["cells"][1] == pytest.approx(
        [thresholds[at], recalls[at], precision, alarms[at]]
    )
