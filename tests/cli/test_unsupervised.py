"""Nodes that learn without labels, against scikit-learn."""

import numpy as np
import pytest
from helpers import results
from sklearn import cluster, datasets, decomposition, metrics, preprocessing
from sklearn.feature_extraction.text import TfidfTransformer
from tables import as_bytes, blobs, fitted, output, predicted, write_idx

ROWS, LABELS = blobs(200)


def fit(name, settings="", rows=ROWS):
    score = "score: {use: evaluator.groups, in: {groups: model, truth: data.labels}}"
    more = [score] if name == "cluster.groups" else []
    return fitted(f"{{use: {name}, in: x, with: {{{settings}}}}}", rows, None, *more)


def test_standardise_normalise_and_tf_idf():
    sparse = ROWS * (ROWS > 140)
    sparse[:, 0] = 0
    for name, settings, theirs in [
        ("standardise", "", preprocessing.StandardScaler()),
        ("normalise", "norm: l1", preprocessing.Normalizer(norm="l1")),
        ("tf_idf", "", TfidfTransformer()),
    ]:
        fit(f"vector.{name}", settings, sparse)
        expected = theirs.fit_transform(sparse / 255)
        assert output(sparse) == pytest.approx(
            expected.toarray() if name == "tf_idf" else expected, abs=1e-5
        )


@pytest.mark.parametrize("length", [20, 900])
@pytest.mark.parametrize("whiten", [False, True])
def test_principal_components(length, whiten):
    random = np.random.default_rng(0)
    rows = as_bytes(
        128
        + random.normal(size=(150, 16))
        * 20
        * 0.8 ** np.arange(16)
        @ random.normal(size=(16, length))
    )
    fit("vector.pca", f"size: 5, whiten: {whiten}", rows)
    theirs = decomposition.PCA(5, whiten=whiten, svd_solver="full").fit_transform(rows / 255)
    ours = output(rows)
    assert ours * np.sign((ours * theirs).sum(0)) == pytest.approx(theirs, abs=2e-3)


def test_few_rows_give_fewer_components():
    assert "only 3 directions" in fit("vector.pca", "whiten: true", ROWS[:4]).stderr
    assert output(ROWS).shape == (200, 3)


@pytest.mark.parametrize("name", ["plsa", "lda"])
def test_topics_that_made_the_words_are_found(name):
    random = np.random.default_rng(0)
    topics, mixes = np.kron(np.eye(3), np.ones(8) / 8), random.dirichlet([0.5] * 3, 150)
    counts = as_bytes([random.multinomial(400, mix @ topics) for mix in mixes])
    scale = "counts: {use: vector.normalise, in: x, with: {norm: l1, length: 400}}"
    fitted(
        f"{{use: vector.{name}, in: counts, with: {{size: 3, tolerance: 1e-6}}}}",
        counts,
        None,
        scale,
    )
    found = output(counts)
    order = np.corrcoef(mixes.T, found.T)[:3, 3:].argmax(1)
    assert np.abs(found[:, order] - mixes).mean() < 0.03


def test_agglomeration_is_wards():
    fit("cluster.groups", "method: agglomerative, size: 7")
    theirs = cluster.AgglomerativeClustering(7).fit_predict(ROWS / 255)
    means = as_bytes([ROWS[theirs == c].mean(0) for c in range(7)])
    ours = predicted(means)
    assert sorted(ours) == list(range(1, 8))
    assert np.load("model.fovea")["states/model/centres"][ours - 1] * 255 == pytest.approx(
        means, abs=0.51
    )


def test_mean_shift_finds_scikit_learns_peaks():
    rows, _ = blobs(300, length=3, spread=6)
    fit("cluster.groups", "method: mean_shift, size: 5", rows)
    radius = cluster.estimate_bandwidth(rows / 255, quantile=61 / 300)
    theirs = cluster.MeanShift(bandwidth=radius).fit_predict(rows / 255)
    assert metrics.adjusted_rand_score(predicted(rows), theirs) > 0.99


def test_spectral_clusters_follow_curves_where_kmeans_cannot():
    points, moon = datasets.make_moons(400, noise=0.05, random_state=0)
    rows = as_bytes(80 + 60 * points)
    for method, low, high in [("spectral", 0.99, 1), ("kmeans", 0.1, 0.5)]:
        fit("cluster.groups", f"method: {method}, size: 2", rows[:300])
        assert low <= metrics.adjusted_rand_score(predicted(rows[300:]), moon[300:]) <= high


def test_groups_are_scored_against_classes():
    fit("cluster.groups", "size: 4")
    groups = predicted(ROWS)
    assert results("eval model.fovea --data", write_idx("test", ROWS, LABELS))[
        "metrics"
    ] == pytest.approx(
        {
            "purity": metrics.cluster.contingency_matrix(LABELS, groups).max(0).sum() / len(ROWS),
            "mutual_information": metrics.normalized_mutual_info_score(LABELS, groups),
            "adjusted_rand": metrics.adjusted_rand_score(LABELS, groups),
        }
    )


def test_a_large_set_is_grouped_from_a_sample():
    rows, labels = blobs(6000, classes=4, spread=8)
    fitted("{use: cluster.groups, in: x, with: {size: 4}}", rows)
    assert len(set(zip(labels, predicted(rows), strict=True))) == 4
