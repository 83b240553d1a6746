"""The nodes that learn from vectors, beside their peers.

A time is that of fitting, and of applying to as many new rows, up to 10,000. Fovea gets each row
as an image of its own, and the peer gets one matrix.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xgboost
from cpp_kernels import Row
from measure import node_seconds, timed
from sklearn import (
    cluster,
    decomposition,
    ensemble,
    kernel_approximation,
    linear_model,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.feature_extraction.text import TfidfTransformer
from workloads import write_graph


class Size(NamedTuple):
    rows: int
    length: int
    classes: int


FEW, MANY, LONG = Size(100, 64, 2), Size(60_000, 64, 2), Size(6000, 2048, 2)
CLASSES, MEDIUM, SOME = Size(5000, 64, 1000), Size(6000, 64, 10), Size(1500, 64, 10)
UNLABELLED = [FEW, MANY, LONG]
ALL = [*UNLABELLED, CLASSES]

CASES: list[tuple[str, Any, list[Size]]] = [
    ("classifier.nearest_mean", neighbors.NearestCentroid(), ALL),
    ("classifier.naive_bayes", naive_bayes.GaussianNB(), ALL),
    ("classifier.knn", neighbors.KNeighborsClassifier(algorithm="brute"), ALL),
    ("classifier.linear_svm", svm.LinearSVC(loss="hinge", tol=0.1), ALL),
    ("classifier.softmax", linear_model.LogisticRegression(), ALL),
    ("classifier.kernel_svm", svm.SVC(C=10), [FEW, MEDIUM]),
    (
        "classifier.perceptron",
        neural_network.MLPClassifier([128], batch_size=100, tol=0.005, n_iter_no_change=4),
        UNLABELLED,
    ),
    ("classifier.forest, with: {trees: 20}", ensemble.RandomForestClassifier(20), ALL),
    (
        "classifier.adaboost, with: {rounds: 20}",
        ensemble.AdaBoostClassifier(
            tree.DecisionTreeClassifier(max_depth=4, max_features="sqrt"), n_estimators=20
        ),
        UNLABELLED,
    ),
    (
        "classifier.boosted_trees, with: {rounds: 20, tolerance: 0}",
        xgboost.XGBClassifier(
            n_estimators=20, max_bin=32, colsample_bytree=0.2, tree_method="hist", n_jobs=1
        ),
        [FEW, MANY, MEDIUM],
    ),
    ("vector.standardise", preprocessing.StandardScaler(), UNLABELLED),
    ("vector.normalise", preprocessing.Normalizer(), UNLABELLED),
    ("vector.tf_idf", TfidfTransformer(), UNLABELLED),
    ("vector.kernel_map", kernel_approximation.AdditiveChi2Sampler(), UNLABELLED),
    ("vector.pca, with: {size: 16}", decomposition.PCA(16), UNLABELLED),
    (
        "vector.plsa, with: {size: 8, iterations: 30}",
        decomposition.NMF(8, solver="mu", beta_loss=1, max_iter=30),
        [FEW, MEDIUM, LONG],
    ),
    (
        "vector.lda, with: {size: 8, iterations: 5}",
        decomposition.LatentDirichletAllocation(8, max_iter=5),
        [FEW, SOME],
    ),
    (
        "vector.rbm, with: {size: 64, epochs: 3}",
        neural_network.BernoulliRBM(64, batch_size=64, n_iter=3),
        UNLABELLED,
    ),
    ("cluster.groups", cluster.KMeans(10, n_init=10), [FEW, MANY]),
    (
        "cluster.groups, with: {method: agglomerative}",
        cluster.AgglomerativeClustering(10),
        [FEW, MEDIUM],
    ),
    ("cluster.groups, with: {method: mean_shift}", cluster.MeanShift(), [FEW, SOME]),
    (
        "cluster.groups, with: {method: spectral}",
        cluster.SpectralClustering(10, affinity="nearest_neighbors"),
        [FEW, SOME],
    ),
]


def blobs(size: Size, seed: int) -> tuple[Any, Any]:
    """The classes overlap about as much at every length."""
    spread = 55 * np.sqrt(64 / size.length)
    centres = 125 + np.random.default_rng(0).uniform(-spread, spread, (size.classes, size.length))
    labels = np.arange(size.rows) % size.classes
    noise = np.random.default_rng(seed).normal(
        0, 110 if size.classes == 2 else 50, (size.rows, size.length)
    )
    return (centres[labels] + noise).clip(0, 255).astype(np.uint8), labels


def as_folders(rows: Any, labels: Any, folder: Path) -> Path:
    """An IDX file has at most 256 classes, so the rows are files."""
    for i in range(0 if folder.exists() else len(rows)):
        (folder / f"{labels[i]:04}").mkdir(parents=True, exist_ok=True)
        (folder / f"{labels[i]:04}/{i:06}.pgm").write_bytes(
            b"P5 %d 1 255\n" % len(rows[i]) + rows[i].tobytes()
        )
    return folder


def best_of_two(work: Callable[[], tuple[float, Any]]) -> tuple[float, Any]:
    seconds, result = work()
    return min(seconds, work()[0]) if seconds < 0.5 else seconds, result


def compared(node: str, peer: Any, size: Size, scratch: Path) -> Row:
    name = node.split(",")[0]
    classifies = name.startswith("classifier")
    ports = "{vectors: x, labels: data.labels}" if classifies else "x"
    nodes = {"x": "descriptor.pixels, in: data.image", "prediction": f"{node}, in: {ports}"}
    graph, model = write_graph(scratch / "rows.yaml", nodes, ["prediction"]), scratch / "rows.fovea"
    (x, y), (new_x, new_y) = blobs(size, 1), blobs(size._replace(rows=min(size.rows, 10_000)), 2)
    folder = scratch / "_".join(map(str, size))
    training = as_folders(x, y, folder / "train")
    new = as_folders(new_x, np.arange(len(new_x)) // 1000, folder / "new")
    x, new_x = x.astype("f") / 255, new_x.astype("f") / 255

    def ours() -> tuple[float, Any]:
        fitting, _ = node_seconds(
            scratch, "train", graph, "--no-cache", "--data", training, "-o", model
        )
        applying, output = node_seconds(scratch, "predict", model, new, "--json")
        answers = [int(json.loads(line).get("label", -1)) for line in output.splitlines()]
        return sum(fitting.get(f"prediction{part}", 0) for part in ["", " (fit)"]) + applying[
            "prediction"
        ], answers

    def theirs() -> Any:
        peer.fit(x, y)
        apply = getattr(peer, "predict", None) or getattr(peer, "transform", None)
        return apply and apply(new_x)

    (our_seconds, answers), (their_seconds, their_answers) = (
        best_of_two(ours),
        best_of_two(lambda: timed(theirs)),
    )
    method = node.partition("method: ")[2].rstrip("}")
    case = f"`{name}`{f' by {method}' * bool(method)}, {size.rows} x {size.length}"
    wraps = isinstance(peer, xgboost.XGBClassifier)
    remarks = ["wraps"] * wraps
    if classifies:
        case += f", {size.classes} classes"
        remarks.append(
            f"accuracy {np.mean(answers == new_y):.3f} and {np.mean(their_answers == new_y):.3f}"
        )
    return (
        case,
        our_seconds,
        "XGBoost" if wraps else "scikit-learn",
        their_seconds,
        "; ".join(remarks),
    )


def measure(_data: Path, scratch: Path, times: dict[str, dict[str, float]]) -> list[Row]:
    rows = []
    for node, peer, sizes in CASES:
        rows += [compared(node, peer, size, scratch) for size in sizes]
        times.setdefault(node.split(",")[0], {})["fitting"] = rows[-1][1]
    return rows
