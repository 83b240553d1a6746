"""The estimators beside faiss and scikit-learn, on the same vectors and one thread."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import cv2
import faiss
import numpy as np
from measure import FOVEA, compare, exported, images_of, node_seconds, process, sample_of, timed
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits


def classes_of(images: list[Path]) -> Any:
    return np.array([image.parent.name for image in images])


def opencv_hog(files: Any) -> Any:
    hog = cv2.HOGDescriptor((64, 64), (16, 16), (8, 8), (8, 8), 9)
    return np.stack(
        [
            hog.compute(cv2.resize(cv2.imread(file), (64, 64), interpolation=cv2.INTER_AREA))
            for file in files
        ]
    )


def codebook(
    scratch: Path, model: Path, fit_seconds: float, images: list[Path], test: Path
) -> None:
    descriptors = exported(scratch, model, "sift", *images)
    sample = descriptors[np.random.default_rng(0).choice(len(descriptors), 100_000)].astype("f")
    theirs = faiss.Kmeans(128, 600, niter=25)
    their_seconds, _ = timed(lambda: theirs.train(sample))
    with zipfile.ZipFile(model) as archive:
        centres = np.load(io.BytesIO(archive.read("states/words/centres.npy"))).astype("f")
    ours = faiss.IndexFlatL2(128)
    ours.add(centres)
    unseen = images[0].parents[1].glob("*/*")
    held_out = exported(scratch, model, "sift", *sorted(set(unseen) - set(images))[::50]).astype(
        "f"
    )
    their_search, (distances, _) = timed(lambda: theirs.index.search(held_out, 1))
    ratio = ours.search(held_out, 1)[0].mean() / distances.mean()
    remark = f"{ratio:.3f} of its squared error on other images"
    compare("k-means, 100000 x 128, 600 words", fit_seconds, "faiss", their_seconds, remark)

    images = sample_of(test, 100)
    words = exported(scratch, model, "words", *images)
    descriptors = exported(scratch, model, "sift", *images)
    nearest = ours.search(descriptors.astype("f"), 1)[1]
    exact_model = scratch / "exact.fovea"
    training = ("--data", images[0].parents[1], "--per-class", 1, "-o", exact_model)
    process(FOVEA, "train", "classify/phow", "--set=words.exact=true", *training)
    exact, _ = node_seconds(scratch, "predict", exact_model, *images)
    compare(
        "nearest of 600 words, `exact`",
        exact["words"] / len(words),
        "faiss",
        their_search / len(held_out),
    )
    seconds, _ = node_seconds(scratch, "predict", model, *images)
    right = words.ravel() == nearest.ravel()
    per_descriptor = seconds["words"] / len(descriptors)
    compare(
        "nearest of 600 words",
        per_descriptor,
        "faiss",
        their_search / len(held_out),
        f"exact for {right.mean():.3f}, or {right[descriptors.any(1)].mean():.3f} if not flat",
    )


def classifier(
    scratch: Path,
    case: str,
    graph: list[str],
    node: str,
    peer: Any,
    train: Path,
    test: Path,
    per_class: int,
) -> dict[str, float]:
    """Times fitting for an SVM, and predicting for nearest neighbours."""
    model = scratch / "model.fovea"
    fitting, _ = node_seconds(
        scratch, "train", *graph, "--data", train, "--per-class", per_class, "-o", model
    )
    applying, output = node_seconds(scratch, "eval", model, "--data", test, "--json")
    train_images, test_images = images_of(train, per_class), images_of(test)
    train_x = exported(scratch, model, node, *train_images)
    test_x = exported(scratch, model, node, *test_images)
    their_fit, _ = timed(lambda: peer.fit(train_x, classes_of(train_images)))
    their_apply, accuracy = timed(lambda: peer.score(test_x, classes_of(test_images)))

    case = f"{case}, {len(train_x)} x {train_x.shape[1]}, {len(peer.classes_)} classes"
    remark = f"accuracy {json.loads(output)['metrics']['accuracy']:.3f} and {accuracy:.3f}"
    if isinstance(peer, LinearSVC):
        compare(case, fitting["model (fit)"], "LIBLINEAR", their_fit, remark)
    else:
        compare(case, applying["model"], "scikit-learn", their_apply, remark)
    return fitting


def run(scratch: Path, train: Path, test: Path, per_class: int) -> None:
    data = (train, test, per_class)
    with threadpool_limits(1):
        peer = LinearSVC(C=10, loss="hinge", tol=0.1)
        fitting = classifier(scratch, "linear SVM", ["classify/phow"], "chi2", peer, *data)
        codebook(
            scratch,
            scratch / "model.fovea",
            fitting["words (fit)"],
            images_of(train, 1)[:100],
            test,
        )

        peer = LinearSVC(C=0.1, loss="hinge", tol=0.1)
        classifier(scratch, "linear SVM", ["classify/hog_svm"], "hog", peer, *data)
        for metric, their_name in [("l1", "manhattan"), ("l2", "euclidean")]:
            swap = ["--set", "model.use=classifier.knn", "--set", f"model.metric={metric}"]
            peer = KNeighborsClassifier(5, algorithm="brute", metric=their_name)
            classifier(
                scratch, f"5 neighbours, {metric}", ["classify/hog_svm", *swap], "hog", peer, *data
            )
