#!/usr/bin/python3
"""Parts, cascades, inspection, constellations, search and the other systems, on public data."""

import argparse
import gzip
import io
import shutil
import zipfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from measure import (
    FASHION,
    FOVEA,
    compare,
    duration,
    exported,
    images_of,
    node_seconds,
    print_accuracy,
    print_row,
    process,
    run_parts,
    timed,
)
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits


def run(graph: str, train: Path, test: Path, *options: object) -> Any:
    return process(FOVEA, "run", graph, "--train", train, "--test", test, *options, "--json").json


def print_metrics(case: str, data: str, found: Any, *keys: str) -> None:
    figures = ", ".join(f"`{key}` {found['metrics'][key]:.3f}" for key in keys)
    print_row(f"`{case}`", data, figures, duration(found["seconds"]), "")


def parts(args: argparse.Namespace, scratch: Path) -> None:
    splits = args.data / "voc2007/ImageSets/Main"
    options = ["--no-cache", "-o", scratch / "m.fovea"]
    for graph in ["detect/hog", "detect/dpm"]:
        found = run(graph, splits / "train.txt", splits / "val.txt", *options)
        table = found["tables"]["per_class"]
        ap = {name: cells[1] for name, cells in zip(table["rows"], table["cells"], strict=True)}
        four = {name: round(ap[name], 3) for name in ["person", "car", "bicycle", "horse"]}
        print_metrics(graph, f"voc2007, {four}, mean {sum(four.values()) / 4:.3f}", found, "map")
    photo = scratch / "photo.jpg"
    cv2.imwrite(
        str(photo), cv2.resize(cv2.imread(str(min(args.data.glob("voc*/J*/*")))), (500, 375))
    )
    done = process(FOVEA, "predict", scratch / "m.fovea", photo, "--threads", 1)
    print_row("`detect/dpm`", "20 classes, 500 x 375, one thread", "", duration(done.seconds), "")


def cars(args: argparse.Namespace, scratch: Path) -> None:
    folder, model = args.data / "uiuc_cars", scratch / "m.fovea"
    for graph in ["detect/hog", "detect/cascade", "detect/window_mlp"]:
        found = run(graph, folder / "train.json", folder / "test.json", "-o", model)
        print_metrics(graph, "uiuc_cars", found, "map")
        for name, images in [("cars", "uiuc_cars/TestImages"), ("photos", "caltech101/test/watch")]:
            seconds, output = node_seconds(scratch, "predict", model, args.data / images)
            scan = (sum(seconds.values()) - seconds["data"]) / len(output.splitlines())
            print_row(f"`{graph}`", f"{name}, an image, less decoding", "", duration(scan), "")


def machined_part(random: np.random.Generator, kind: str) -> Any:
    """12 megapixels of brushed metal with holes, under uneven light. A defect spans 20 pixels."""
    height, width = 3000, 4000
    grain = cv2.blur(random.standard_normal((height, width), np.float32), (15, 1)) * 25
    light = cv2.resize(random.uniform(110, 170, (3, 4)).astype(np.float32), (width, height))
    part = light + grain + 2 * random.standard_normal((height, width), np.float32)
    shift = random.integers(-40, 40, 2)
    for x in range(500, width, 1000):
        for y in (500, 2500):
            cv2.circle(part, (int(x + shift[0]), int(y + shift[1])), 120, 30, -1)
    x, y = int(random.integers(50, width - 50)), int(random.integers(750, 2250))
    mask = np.zeros((20, 20), np.float32)
    if kind == "stain":
        cv2.circle(mask, (10, 10), 9, -30, -1)
    if kind == "scratch":
        cv2.line(mask, (int(random.integers(20)), 0), (int(random.integers(20)), 19), 35, 2)
    part[y : y + 20, x : x + 20] += mask
    if kind == "pitting":
        part[y : y + 20, x : x + 20] += random.normal(0, 12, (20, 20))
    return cv2.GaussianBlur(part, (0, 0), 0.7).clip(0, 255).astype(np.uint8)


def inspection(_: argparse.Namespace, scratch: Path) -> None:
    random = np.random.default_rng(0)
    counts = {"train": (10, 2), "test": (18, 6)}
    for split, (good, each) in counts.items():
        for i, kind in enumerate(["good"] * good + ["stain", "scratch", "pitting"] * each):
            file = scratch / split / kind / f"{i}.jpg"
            file.parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(file), machined_part(random, kind), [cv2.IMWRITE_JPEG_QUALITY, 92])
    shutil.copytree(scratch / "train/good", scratch / "only/good")
    for train, name in [("only", "good parts alone"), ("train", "both kinds")]:
        found = run("classify/inspect", scratch / train, scratch / "test")
        print_metrics("classify/inspect", name, found, "roc_auc", "accuracy")


def link(files: list[Path], folder: Path) -> None:
    folder.mkdir(parents=True)
    for file in files:
        (folder / file.name).symlink_to(file.resolve())


def constellation(args: argparse.Namespace, scratch: Path) -> None:
    """Accuracy at equal error. With few images it is the mean of five draws."""
    train, test = args.data / "caltech101/train", args.data / "caltech101/test"
    background = "BACKGROUND_Google"

    def trial(name: str, chosen: slice, others: list[str], *options: str) -> float:
        shutil.rmtree(scratch / "set", ignore_errors=True)
        link(sorted((train / name).iterdir())[chosen], scratch / "set" / name)
        for other in [background, *others]:
            link(list((train / other).iterdir()), scratch / "set" / other)
        model = scratch / "m.fovea"
        process(
            FOVEA,
            "train",
            "classify/constellation",
            "--data",
            scratch / "set",
            "-o",
            model,
            *options,
        )
        files = sorted((test / name).iterdir()) + sorted((test / background).iterdir())
        column = sorted([name, background, *others]).index(name)
        scores = exported(scratch, model, "model", *files)[:, column]
        alarms, hits, _ = roc_curve(
            [file.parent.name == name for file in files], scores, drop_intermediate=False
        )
        return float(np.interp(1, hits + alarms, hits))

    for name in ["Faces", "Motorbikes"]:
        print_row(
            "`classify/constellation`",
            f"{name}, 30 images",
            f"{trial(name, slice(30), []):.3f}",
            "",
            "",
        )
        for count in [1, 3]:
            draws = [slice(6 * i, 6 * i + count) for i in range(5)]
            priors: dict[str, tuple[list[str], list[str]]] = {
                "no prior": ([], ["--set=model.prior=0"]),
                "vague": ([], []),
                "learnt": (["airplanes", "car_side", "Leopards"], []),
            }
            figures = [
                f"{prior} {np.mean([trial(name, draw, others, *options) for draw in draws]):.3f}"
                for prior, (others, options) in priors.items()
            ]
            print_row("`classify/constellation`", f"{name}, {count}", ", ".join(figures), "", "")


def search(args: argparse.Namespace, scratch: Path) -> None:
    """Each copy keeps 60 to 90% of each side, at any angle and at 0.6 to 1.5 times the size."""
    random = np.random.default_rng(0)
    originals = args.data / "caltech101/train"
    for file in images_of(originals)[::6]:
        image = cv2.imread(str(file))
        size = np.array(image.shape[1::-1])
        kept = (size * random.uniform(0.6, 0.9, 2)).astype(int)
        x, y = random.integers(size - kept + 1)
        scale = random.uniform(0.6, 1.5)
        crop = cv2.resize(
            image[y : y + kept[1], x : x + kept[0]],
            None,
            fx=scale,
            fy=scale,
            interpolation=cv2.INTER_AREA,
        )
        side = int(np.hypot(*crop.shape[:2]))
        turn = cv2.getRotationMatrix2D(
            (crop.shape[1] / 2, crop.shape[0] / 2), random.uniform(0, 360), 1
        )
        turn[:, 2] += (side - np.array(crop.shape[1::-1])) / 2
        copy = scratch / "copies" / file.relative_to(originals)
        copy.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(copy), cv2.warpAffine(crop, turn, (side, side)))
    found = run("match/search", originals, scratch / "copies")
    print_metrics("match/search", "caltech101", found, "accuracy", "wrong_matches")


def people(args: argparse.Namespace, scratch: Path) -> None:
    """The last 10 people are strangers to the model."""
    names = sorted(each.name for each in (args.data / "orl/train").iterdir())
    for name in names[:-10]:
        link(list((args.data / "orl/train" / name).iterdir()), scratch / "known" / name)
    test = args.data / "orl/test"
    print_metrics(
        "match/verify",
        "orl",
        run("match/verify", scratch / "known", test),
        "roc_auc",
        "equal_error_rate",
    )
    print_metrics(
        "match/identify", "orl", run("match/identify", scratch / "known", test), "accuracy"
    )


def annotation(args: argparse.Namespace, _: Path) -> None:
    splits = args.data / "voc2007/ImageSets/Main"
    found = run("classify/semantic_space", splits / "train.txt", splits / "val.txt")
    print_metrics("classify/semantic_space", "voc2007", found, "map", "frequency_baseline")


def bits(_: argparse.Namespace, scratch: Path) -> None:
    """Fashion-MNIST, with each pixel black or white."""
    files, rows, labels = [], [], []
    for source in FASHION:
        raw = gzip.decompress(source.read_bytes())
        rows.append((np.frombuffer(raw, np.uint8, offset=16) > 127).reshape(-1, 784))
        files.append(scratch / source.stem)
        files[-1].write_bytes(raw[:16] + (rows[-1] * np.uint8(255)).tobytes())
        name = source.name.replace("images-idx3", "labels-idx1")
        raw = gzip.decompress(source.with_name(name).read_bytes())
        (scratch / name).with_suffix("").write_bytes(raw)
        labels.append(np.frombuffer(raw, np.uint8, offset=8))
    naive = ["model.use=classifier.naive_bayes", "model.density=bernoulli"]
    for settings in [[], naive]:
        print_accuracy("classify/tree_bayes", "Fashion-MNIST bits", files[0], files[1], settings)

    model = scratch / "m.fovea"
    seconds, _output = node_seconds(
        scratch, "train", "classify/rbm", "--data", files[0], "-o", model
    )
    train, test = (each.astype(np.float32) for each in rows)
    theirs, ours = (
        BernoulliRBM(256, learning_rate=0.05, batch_size=64, random_state=0) for _ in "ab"
    )
    with threadpool_limits(1):
        their_seconds, _fitted = timed(lambda: theirs.fit(train))
    with zipfile.ZipFile(model) as archive:
        ours.components_, ours.intercept_hidden_, ours.intercept_visible_ = (
            np.load(io.BytesIO(archive.read(f"states/hidden/{name}.npy")))
            for name in ["weights", "hidden_biases", "visible_biases"]
        )
    remarks = []
    for rbm in (ours, theirs):
        reader = LogisticRegression(max_iter=100).fit(
            rbm.transform(train[:10_000]), labels[0][:10_000]
        )
        accuracy = reader.score(rbm.transform(test), labels[1])
        remarks.append(
            f"pseudo-likelihood {rbm.score_samples(test).mean():.1f}, accuracy {accuracy:.3f}"
        )
    compare(
        "RBM, 60000 x 784, 256 units",
        seconds["hidden (fit)"],
        "scikit-learn",
        their_seconds,
        " and ".join(remarks),
    )


if __name__ == "__main__":
    run_parts(
        {
            each.__name__: each
            for each in [parts, cars, inspection, constellation, search, people, annotation, bits]
        },
        __doc__,
        "A folder with caltech101, orl, uiuc_cars and voc2007",
    )
