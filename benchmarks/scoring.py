#!/usr/bin/env python3
"""Times `fovea score` beside the COCO evaluators on PyPI, and checks that the figures agree.

It needs: pip install pycocotools hotcoco ultrafast-pycocotools pytest pillow opencv-python-headless
"""

import argparse
import contextlib
import importlib
import io
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from measure import FOVEA, compare, process, timed

TESTS = Path(__file__).resolve().parent.parent / "tests"
PEERS = {
    "pycocotools": ("pycocotools.coco", "pycocotools.cocoeval"),
    "hotcoco": ("hotcoco", "hotcoco"),
    "ultrafast-pycocotools": ("ultrafast_pycocotools", "ultrafast_pycocotools"),
}


def large_case(images: int = 5000, per_image: int = 100) -> tuple[Any, Any]:
    """Shaped like COCO's validation set: 80 classes, 7 objects an image, mostly false boxes."""
    random = np.random.default_rng(0)
    truth: list[Any] = []
    found = []
    for image in range(1, images + 1):
        count = int(random.integers(1, 14))
        boxes = np.hstack(
            [random.uniform(0, 400, (count, 2)), np.exp(random.uniform(2, 5.7, (count, 2)))]
        )
        labels = 1 + (80 * random.random(count) ** 3).astype(int)
        for box, label in zip(boxes.round(2).tolist(), labels.tolist(), strict=True):
            crowd = int(random.random() < 0.01)
            truth.append(
                {
                    "id": len(truth) + 1,
                    "image_id": image,
                    "category_id": label,
                    "bbox": box,
                    "area": box[2] * box[3] * 0.6,
                    "iscrowd": crowd,
                }
            )
        for source in random.integers(0, count, per_image):
            error = random.exponential(0.5)
            box = np.abs(
                boxes[source] + error * random.normal(0, 1, 4) * np.tile(boxes[source, 2:], 2)
            )
            label = labels[source] if random.random() < 0.6 else random.integers(1, 81)
            score = round(float(random.random() / (1 + 5 * error)), 3)
            found.append(
                {
                    "image_id": image,
                    "category_id": int(label),
                    "bbox": box.round(2).tolist(),
                    "score": score,
                }
            )
    return {
        "info": {},
        "images": [
            {"id": i, "width": 640, "height": 640, "file_name": f"{i}.jpg"}
            for i in range(1, images + 1)
        ],
        "categories": [{"id": i, "name": f"c{i}"} for i in range(1, 81)],
        "annotations": truth,
    }, found


def write_case(case: tuple[Any, Any], folder: Path) -> tuple[Path, Path]:
    paths = folder / "truth.json", folder / "found.json"
    for path, content in zip(paths, case, strict=True):
        path.write_text(json.dumps(content, separators=(",", ":")))
    return paths


def peer_figures(peer: str, truth: Path, found: Path) -> tuple[float, list[float]]:
    """Reading is timed; starting Python and importing are not."""
    data, evaluation = (importlib.import_module(name) for name in PEERS[peer])

    def work() -> list[float]:
        coco = data.COCO(str(truth))
        scorer = evaluation.COCOeval(coco, coco.loadRes(str(found)), "bbox")
        scorer.evaluate()
        scorer.accumulate()
        scorer.summarize()
        return [float(figure) for figure in scorer.stats]

    with contextlib.redirect_stdout(io.StringIO()):
        return timed(work)


def record(scratch: Path) -> None:
    sys.path += [str(TESTS), str(TESTS / "cli")]
    cases = importlib.import_module("test_scoring")
    figures = [
        peer_figures("pycocotools", *write_case(cases.random_case(seed), scratch))[1]
        for seed in range(20)
    ]
    lines = ",\n".join(json.dumps(row) for row in figures)
    (TESTS / "cli/pycocotools_figures.json").write_text(f"[{lines}]\n")


def race(scratch: Path) -> None:
    truth, found = write_case(large_case(), scratch)
    command = (
        FOVEA,
        "score",
        "--truth",
        truth,
        "--detections",
        found,
        "--metric",
        "coco",
        "--json",
    )
    runs = [process(*command) for _ in range(5)]
    ours = list(runs[0].json["metrics"].values())
    for peer in PEERS:
        theirs = [
            peer_figures(peer, truth, found) for _ in range(1 if peer == "pycocotools" else 5)
        ]
        gap = max(abs(a - b) for a, b in zip(ours, theirs[0][1], strict=True))
        compare(
            "score 5000 images, 500000 detections",
            statistics.median(run.seconds for run in runs),
            peer,
            statistics.median(seconds for seconds, _ in theirs),
            f"figures within {gap:.0e}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--record", action="store_true", help="rewrite the tests' reference figures"
    )
    with tempfile.TemporaryDirectory() as folder:
        (record if parser.parse_args().record else race)(Path(folder))
