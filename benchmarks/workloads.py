"""The inputs of breadth.py, to which no node was tuned, and what its parts share."""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from measure import BUILD, node_calls, timed

sys.path.insert(0, str(BUILD / "python"))
import fovea as fovea  # noqa: E402

SMALL, LARGE = "64 x 64", "12 MP"


@cache
def photos(data: Path) -> list[Any]:
    files = sorted(data.glob("voc2007/JPEGImages/*"))[:192]
    return [cv2.resize(cv2.imread(str(file)), (500, 375)) for file in files]


@cache
def photo_sets(data: Path, scratch: Path) -> dict[str, list[Path]]:
    """The large one is a mosaic, so that it has detail at every scale."""
    small = [cv2.resize(each, (64, 64), interpolation=cv2.INTER_AREA) for each in photos(data)]
    large = np.vstack([np.hstack(photos(data)[i : i + 8]) for i in range(0, 64, 8)])
    sets = {}
    for name, images in [(SMALL, small), (LARGE, [large])]:
        sets[name] = [scratch / f"{len(images)}_{i}.jpg" for i in range(len(images))]
        for file, image in zip(sets[name], images, strict=True):
            cv2.imwrite(str(file), image)
    return sets


def write_graph(file: Path, nodes: dict[str, str], outputs: list[str]) -> Path:
    lines = "".join(f"  {name}: {{use: {text}}}\n" for name, text in nodes.items())
    named = ", ".join(f"{name}: {name}" for name in outputs)
    file.write_text(f"fovea: 1\nnodes:\n  data: {{use: dataset}}\n{lines}outputs: {{{named}}}\n")
    return file


def warm_seconds(
    scratch: Path, model: Path, files: list[Path], rounds: int = 2
) -> dict[str, float]:
    """Each node's time for an image, in the best of some rounds over the images in one process."""
    calls, _ = node_calls(scratch, "predict", model, *files * rounds)
    best = {}
    for name, each in calls.items():
        # A batch can span the rounds.
        parts = (
            np.split(np.array(each), rounds)
            if len(each) % rounds == 0
            else [np.divide(each, rounds)]
        )
        best[name] = min(map(sum, parts)) / len(files)
    return best


def warm_peer_seconds(work: Callable[..., Any], inputs: list[Any], rounds: int = 2) -> float:
    """The same for a function. Each input is a tuple of its arguments."""

    def consume() -> None:
        for each in inputs:
            work(*each)

    return min(timed(consume)[0] for _ in range(rounds)) / len(inputs)
