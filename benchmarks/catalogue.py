#!/usr/bin/python3
"""The accuracy of the classification graphs, and their stages' speed beside other libraries."""

import argparse
import gzip
import json
from pathlib import Path
from typing import Any

import cv2
import image_nodes
import learners
import numpy as np
import xgboost
from cpp_kernels import print_kernels, print_rows
from measure import (
    FASHION,
    Part,
    compare,
    exported,
    node_seconds,
    print_accuracy,
    run_parts,
    sample_of,
    timed,
)
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

TRAIN, TEST = FASHION
PIXELS = Path(__file__).with_name("pixels.yaml")
PUBLISHED = {"spm": [41.2, 57.0, 64.6, 64.6], "spm_weak": [15.5, 32.8, 49.3, 54.0]}
CLASSIFIERS = {
    "knn": [],
    "linear_svm": ["model.c=0.1"],
    "softmax": [],
    "forest": [],
    "perceptron": [],
    "boosted_trees": [],
    "kernel_svm": ["model.scheme=one_vs_one"],
}


def accuracy(args: argparse.Namespace, _scratch: Path) -> None:
    def on(name: str, graph: str, *settings: str, remark: str = "") -> None:
        folder = args.data / name
        print_accuracy(
            f"classify/{graph}", name, folder / "train", folder / "test", settings, remark
        )

    for graph, figures in PUBLISHED.items():
        paper = ["words.size=200", "words.step=8"] if graph == "spm" else []
        for level, figure in enumerate(figures):
            grids = ",".join(str(2**i) for i in range(level + 1))
            on(
                "caltech101",
                graph,
                *paper,
                f"pyramid.grids={grids}",
                remark=f"published: {figure / 100:.3f}",
            )
    on("caltech101", "fisher")
    for graph in [
        "tiny_knn",
        "phow",
        "naive_bayes",
        "plsa",
        "lda",
        "gist",
        "spm",
        "mkl",
        "vlad",
        "fisher",
    ]:
        on("scene15", graph)
    on("scene15", "cluster", "model.size=15")
    on("orl", "eigenfaces")
    for name, settings in CLASSIFIERS.items():
        print_accuracy(
            PIXELS, "Fashion-MNIST", TRAIN, TEST, [f"model.use=classifier.{name}", *settings]
        )


def fashion(images: Path) -> tuple[Any, Any]:
    labels = images.with_name(images.name.replace("images-idx3", "labels-idx1"))
    pixels = np.frombuffer(gzip.decompress(images.read_bytes()), np.uint8, offset=16)
    return pixels.reshape(-1, 784).astype("f") / 255, np.frombuffer(
        gzip.decompress(labels.read_bytes()), np.uint8, offset=8
    )


def ours_on_pixels(scratch: Path, name: str) -> tuple[dict[str, float], float]:
    settings = [f"--set={each}" for each in [f"model.use=classifier.{name}", *CLASSIFIERS[name]]]
    data = ("--train", TRAIN, "--test", TEST, "-o", scratch / "model.fovea")
    seconds, output = node_seconds(scratch, "run", PIXELS, *settings, *data, "--json")
    return seconds, json.loads(output)["metrics"]["accuracy"]


def pixels(_args: argparse.Namespace, scratch: Path) -> None:
    (x, y), (new_x, new_y) = fashion(TRAIN), fashion(TEST)
    with threadpool_limits(1):
        seconds, ours = ours_on_pixels(scratch, "knn")
        neighbours = KNeighborsClassifier(5, algorithm="brute").fit(x, y)
        their_seconds, theirs = timed(lambda: neighbours.score(new_x, new_y))
        remark = f"accuracy {ours:.3f} and {theirs:.3f}"
        compare(
            "5 neighbours, l2, 60000 x 784", seconds["model"], "scikit-learn", their_seconds, remark
        )

        seconds, ours = ours_on_pixels(scratch, "linear_svm")
        their_seconds, svm = timed(lambda: LinearSVC(C=0.1, loss="hinge", tol=0.1).fit(x, y))
        remark = f"accuracy {ours:.3f} and {svm.score(new_x, new_y):.3f}"
        compare(
            "linear SVM, 60000 x 784", seconds["model (fit)"], "LIBLINEAR", their_seconds, remark
        )

        # scikit-learn goes on until its loss on the training set is as low as Fovea's.
        seconds, ours = ours_on_pixels(scratch, "softmax")
        loss = log_loss(y, exported(scratch, scratch / "model.fovea", "model", TRAIN))
        for iterations in [100, 200, 400, 1000]:
            softmax = LogisticRegression(max_iter=iterations)
            their_seconds, _ = timed(lambda model=softmax: model.fit(x, y))  # type: ignore[misc]
            their_loss = log_loss(y, softmax.predict_proba(x))
            if their_loss <= loss * 1.01:
                break
        remark = (
            f"accuracy {ours:.3f} and {softmax.score(new_x, new_y):.3f}, "
            f"loss {loss:.3f} and {their_loss:.3f}"
        )
        compare(
            "softmax, 60000 x 784", seconds["model (fit)"], "scikit-learn", their_seconds, remark
        )


def wrappers(args: argparse.Namespace, scratch: Path) -> None:
    """Beside the same libraries through Python, so run it with the distribution's Python."""
    (x, y), (new_x, new_y) = fashion(TRAIN), fashion(TEST)
    seconds, ours = ours_on_pixels(scratch, "boosted_trees")
    settings = {
        "objective": "multi:softmax",
        "num_class": 10,
        "tree_method": "hist",
        "max_bin": 32,
        "colsample_bytree": 0.2,
        "nthread": 1,
    }
    their_seconds, trees = timed(
        lambda: xgboost.train(settings, xgboost.DMatrix(x, y, nthread=1), 100)
    )
    remark = (
        f"accuracy {ours:.3f} and {np.mean(trees.predict(xgboost.DMatrix(new_x)) == new_y):.3f}"
    )
    compare("boosted trees, 60000 x 784", seconds["model (fit)"], "XGBoost", their_seconds, remark)

    cv2.setNumThreads(1)
    print_rows(sorted(image_nodes.measure(args.data, scratch, {}, only_wrappers=True)))


def main() -> None:
    parts: dict[str, Part] = {
        "accuracy": accuracy,
        "encodings": lambda args, _: print_kernels(
            sample_of(args.data / "caltech101/test", 50),
            "--benchmark_filter=mixture|Fisher|VLAD",
        ),
        "learners": lambda args, scratch: learners.run(
            scratch, args.data / "caltech101/train", args.data / "caltech101/test", 15
        ),
        "pixels": pixels,
        "wrappers": wrappers,
    }
    run_parts(parts, __doc__, "holds caltech101, scene15, orl and voc2007")


if __name__ == "__main__":
    main()
