#!/usr/bin/python3
"""What the cache saves, and a grid search beside scikit-learn's."""

import argparse
import shutil
import tempfile
from pathlib import Path

import learners
import numpy as np
from measure import FOVEA, compare, images_of, process, timed
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

COSTS = [0.01, 0.03, 0.1, 0.3, 1]


def reruns(train: Path, test: Path, scratch: Path) -> None:
    copy = shutil.copytree(test, scratch / "test")
    command = (FOVEA, "run", "classify/phow", "--train", train, "--test", copy)
    first = process(*command, cache=scratch).seconds
    compare(
        "classify/phow, empty cache", first, "--no-cache", process(*command, "--no-cache").seconds
    )
    again = process(*command, "--set", "model.c=1", cache=scratch).seconds
    compare("the same with another C", again, "the first run", first)


def search(train: Path, scratch: Path) -> None:
    grid = "model.c=" + ",".join(map(str, COSTS))
    ours = process(FOVEA, "tune", "classify/hog_svm", "--data", train, "--grid", grid, "--json")
    images = images_of(train)
    steps = [
        ("hog", FunctionTransformer(learners.opencv_hog)),
        ("svm", LinearSVC(loss="hinge", tol=0.1)),
    ]
    theirs = GridSearchCV(
        Pipeline(steps, memory=str(scratch / "memory")), {"svm__C": COSTS}, cv=5, n_jobs=-1
    )
    seconds, _ = timed(lambda: theirs.fit(np.array(images, str), learners.classes_of(images)))
    remark = f"best accuracy {ours.json['metrics']['accuracy']:.3f} and {theirs.best_score_:.3f}"
    compare(
        f"5 values of C, 5 folds, {len(images)} images",
        ours.seconds,
        "GridSearchCV",
        seconds,
        remark,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="a folder of class folders")
    parser.add_argument("test", type=Path, help="another, with the same classes")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        reruns(args.train, args.test, Path(scratch))
        search(args.train, Path(scratch))


if __name__ == "__main__":
    main()
