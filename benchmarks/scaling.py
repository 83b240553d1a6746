#!/usr/bin/python3
"""Ranks, Python, memory and large sets. It needs a build with MPI and the Python package."""

import argparse
import json
import os
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from measure import BUILD, FASHION, FOVEA, compare, process, report, run_parts, timed

sys.path.insert(0, str(BUILD / "python"))
import fovea  # noqa: E402

PIXELS = Path(__file__).with_name("pixels.yaml")


def caltech(args: argparse.Namespace) -> tuple[object, ...]:
    return "--train", args.data / "caltech101/train", "--test", args.data / "caltech101/test"


def ranks(args: argparse.Namespace, scratch: Path) -> None:
    command = (
        FOVEA,
        "run",
        "classify/phow",
        *caltech(args),
        "--per-class=15",
        "--no-cache",
        "--threads=1",
    )
    alone = process(*command, "-o", scratch / "1.fovea", "--trace", scratch / "trace.json")
    launcher = ("mpirun", "--allow-run-as-root", "-n", 2)
    two = process(*launcher, *command, "--mpi", "-o", scratch / "2.fovea")
    same = (scratch / "1.fovea").read_bytes() == (scratch / "2.fovea").read_bytes()
    compare(
        "classify/phow, two ranks of one thread",
        two.seconds,
        "one process",
        alone.seconds,
        "the same model" if same else "ANOTHER MODEL",
    )
    events = json.loads((scratch / "trace.json").read_text())["traceEvents"]
    report(
        "of which fitting, on one rank",
        sum(each["dur"] for each in events if "(fit)" in each["name"]) / 1e6,
    )


def python(args: argparse.Namespace, scratch: Path) -> None:
    folder, file = args.data / "caltech101/test", scratch / "m.fovea"
    for graph in ["classify/phow", "classify/hog_svm"]:
        process(
            FOVEA,
            "train",
            graph,
            "--data",
            args.data / "caltech101/train",
            "--per-class=5",
            "-o",
            file,
        )
        pairs = [
            (
                timed(lambda: fovea.load(file).predict_all(folder))[0],
                process(FOVEA, "predict", file, folder).seconds,
            )
            for _ in range(3)
        ]
        ours, theirs = (statistics.median(each) for each in zip(*pairs, strict=True))
        compare(f"{graph}, a folder, from Python", ours, "the command line", theirs)
    thumbnail = scratch / "thumbnail.png"
    image = cv2.resize(cv2.imread(str(min(folder.glob("*/*")))), (64, 64))
    cv2.imwrite(str(thumbnail), image)
    model = fovea.load(file, threads=1)
    ours = timed(lambda: [model.predict(image) for _ in range(5000)])[0] / 5000
    theirs = float(process(BUILD / "benchmarks/embedded", file, *[thumbnail] * 5000).output)
    compare("one prediction from Python, 64 x 64", ours, "C++", theirs)


def memory(args: argparse.Namespace, scratch: Path) -> None:
    train = (FOVEA, "train", "classify/fisher", "--data", args.data / "caltech101/train")
    done = process(*train, "--memory=1G", "--no-cache", "-o", scratch / "m.fovea")
    report("classify/fisher, --memory 1G", done.seconds, f"{done.peak_megabytes:.0f} MB at most")


def peak_and_seconds(*command: object) -> tuple[float, float]:
    """By GNU time, since a child of this process starts with its parent's peak."""
    words = ["/usr/bin/time", "-f", "%M %e", *map(str, command)]
    done = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    kilobytes, seconds = done.stderr.split()[-2:]
    return int(kilobytes) / 1024, float(seconds)


def counts(args: argparse.Namespace, scratch: Path) -> None:
    """The large sets are links to a few images."""
    model = scratch / "m.fovea"
    photos, tiny = ([scratch / f"{kind}{i}.jpg" for i in range(100)] for kind in ["photo", "tiny"])
    for i, file in enumerate(sorted(args.data.glob("caltech101/test/*/*"))[::10][:100]):
        photos[i].write_bytes(file.read_bytes())
        cv2.imwrite(str(tiny[i]), cv2.resize(cv2.imread(str(file)), (16, 16)))
    for graph, images, sizes in [
        ("classify/phow", photos, [300, 3000]),
        ("classify/hog_svm", tiny, [10_000, 100_000, 1_000_000]),
    ]:
        process(
            FOVEA,
            "train",
            graph,
            "--data",
            args.data / "scene15/train",
            "--per-class=10",
            "-o",
            model,
        )
        root, made = scratch / Path(graph).name, 0
        for count in sizes:
            for i in range(made, count):
                if i % 100 == 0:
                    (root / str(i // 100 % 10) / str(i // 100)).mkdir(parents=True)
                os.link(images[i % 100], f"{root}/{i // 100 % 10}/{i // 100}/{i}.jpg")
            made = count
            megabytes, seconds = peak_and_seconds(FOVEA, "predict", model, root)
            report(f"predict {count} images, {graph}", seconds, f"{megabytes:.0f} MB at most")
    tiny_graph = (
        "classify/tiny_knn",
        "--set=model.use=classifier.nearest_mean",
        "--set=tiny.width=8",
        "--set=tiny.height=8",
    )
    megabytes, seconds = peak_and_seconds(
        FOVEA, "train", *tiny_graph, "--data", root, "--no-cache", "-o", model
    )
    report(f"train on {made} images, 8 x 8 pixels", seconds, f"{megabytes:.0f} MB at most")


def interrupts(_: argparse.Namespace, scratch: Path) -> None:
    """Ctrl-C comes 2 s after the start, when each of these is fitting."""
    for name in ["forest", "kernel_svm", "boosted_trees", "perceptron", "softmax", "adaboost"]:
        setting = {"model.use": f"classifier.{name}"}
        graph = f"fovea.Graph({str(PIXELS)!r}, {setting}, cache=False)"
        program = f"import fovea; {graph}.fit({str(FASHION[0])!r})"
        command: list[object] = [
            FOVEA,
            "train",
            PIXELS,
            f"--set=model.use=classifier.{name}",
            "--no-cache",
        ]
        waits = []
        command += ["--data", FASHION[0], "-o", scratch / "m.fovea"]
        for words in (command, [sys.executable, "-c", program]):
            environment = os.environ | {"PYTHONPATH": str(BUILD / "python")}
            child = subprocess.Popen(
                [str(word) for word in words], stderr=subprocess.DEVNULL, env=environment
            )
            time.sleep(2)
            child.send_signal(signal.SIGINT)
            seconds, status = timed(child.wait)
            waits.append(seconds if status == -signal.SIGINT else np.nan)
        report(f"Ctrl-C while fitting {name}", waits[0], f"{waits[1]:.2f} s from Python")


if __name__ == "__main__":
    parts = [ranks, python, memory, counts, interrupts]
    run_parts({each.__name__: each for each in parts}, __doc__, "holds caltech101 and scene15")
