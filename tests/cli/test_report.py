import csv
import html
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import SOURCE, fovea, run, save, stripes, write_graph
from scenes import write_scenes
from tables import write_idx

MARKUP = "<img src=x onerror=alert(1)>&\"'"

PROBE = (SOURCE / "tests/support/report_probe.html").read_text()


def seen_in_a_browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    options = (
        "--headless --no-sandbox --disable-gpu --allow-file-access-from-files "
        "--user-data-dir=browser"
    )
    offline = "--disable-background-networking '--host-resolver-rules=MAP * ~NOTFOUND'"
    for width in (1280, 375):
        Path("probe.html").write_text(PROBE.replace("WIDTH", str(width)))
        page = run(
            "chromium --dump-dom --virtual-time-budget=9000",
            options,
            offline,
            Path("probe.html").resolve().as_uri(),
            timeout=120,
        ).stdout
        seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", page, re.DOTALL)[1]))
        assert (seen["overflow"], seen["broken"], seen["foreign"]) == (0, 0, 0)
        assert seen["least_text"] >= 8
    return seen


def test_a_classifiers_files_and_report(photos):
    shutil.copytree(photos, "set")
    for part in ("train", "test"):
        Path(f"set/{part}/vertical").rename(f"set/{part}/{MARKUP}")
    save(stripes("vertical", 9), "set/test/diagonal/=odd.png")
    Path("set/test/diagonal/broken.jpg").write_text("no image")
    done = fovea(
        "run classify/phow --set words.size=20 --train set/train --test set/test --out out "
        "--seed 7 --json"
    )
    assert Path("out/metrics.json").read_text() == done.stdout
    with open("out/predictions.csv") as file:
        rows = {
            Path(row["path"]).name: row for row in csv.DictReader(file) if "diagonal" in row["path"]
        }
    assert (rows["=odd.png"]["label"], rows["=odd.png"]["truth"]) == (MARKUP, "diagonal")
    assert rows["broken.jpg"]["error"] and not rows["broken.jpg"]["label"]
    resolved = Path("out/resolved.yaml").read_text()
    assert "# seed 7" in resolved and "# plugin codebooks.so" in resolved
    assert yaml.safe_load(resolved)["nodes"]["words"]["with"]["size"] == 20

    seen = seen_in_a_browser()
    assert seen["headings"] == [
        "confusion",
        "precision at recall",
        "Most confident mistakes",
        "words: visual words",
        "per class",
        "Graph",
        "Fits",
        "Skipped files: 1",
    ]
    assert seen["pictures"] == 1 + 20 and f"diagonal → {MARKUP}" in seen["text"]


def test_a_hundred_classes_with_tuning_curves_and_templates():
    random = np.random.default_rng(0)
    labels = np.arange(800) % 100
    rows = (
        (random.uniform(60, 190, (100, 30))[labels] + random.normal(0, 40, (800, 30)))
        .clip(0, 255)
        .astype(np.uint8)
    )
    data = (
        "--data",
        write_idx("train", rows[:500], labels[:500]),
        "--test",
        write_idx("test", rows[500:], labels[500:]),
    )
    fovea(
        "tune classify/eigenfaces --set small.width=30 --set small.height=1 "
        "--grid faces.size=5,25 --curves --out out",
        *data,
    )
    assert {
        "confusion",
        "faces: principal axes",
        "mean class accuracy by faces.size",
        "mean class accuracy by training images",
    } <= set(seen_in_a_browser()["headings"])


def test_results_grow_linearly_with_the_class_count():
    class_count = 1500
    pixels = np.random.default_rng(0).integers(0, 255, (class_count, 8), np.uint8)
    for split in ("train", "test"):
        Path(split).mkdir()
        for index, row in enumerate(pixels):
            Path(f"{split}/{index}.pgm").write_bytes(b"P5 8 1 255\n" + row.tobytes())
        labels = [f"{split}/{index}.pgm,c{index:04}\n" for index in range(class_count)]
        Path(f"{split}.csv").write_text("path,label\n" + "".join(labels))
        pixels += 1
    Path("test.csv").write_text("path,label\ntest/0.pgm,c0000\ntest/1.pgm,c0002\n")
    nodes = [
        "x: {use: descriptor.pixels, in: data.image}",
        "model: {use: classifier.nearest_mean, in: {vectors: x, labels: data.labels}}",
        "score: {use: evaluator.classification, in: {scores: model, truth: data.labels}}",
    ]
    graph = write_graph(nodes, "{prediction: model}")
    output = fovea("run", graph, "--train train.csv --test test.csv --out out --json").stdout
    assert len(output) < 200 * class_count
    assert json.loads(output)["tables"]["confusion_pairs"] == {
        "rows": ["c0002 → c0001", "c0000 → c0000"],
        "columns": ["items", "true_index", "predicted_index"],
        "cells": [[1, 2, 1], [1, 0, 0]],
    }
    assert "c0002 → c0001" in Path("out/report.html").read_text()


def test_a_detectors_report():
    write_scenes("scenes", range(12))
    fovea("run detect/hog --train scenes --test-fraction 0.3 --out out")
    assert {"Detections", "model: templates", "precision at recall"} <= set(
        seen_in_a_browser()["headings"]
    )
    page = Path("out/report.html").read_text()
    assert page.count('<rect class="found"') >= page.count('<rect class="true"') - 1 > 0


def shares_of_true_boxes(page):
    """Each box's top left corner, as shares of its picture's width."""
    return [
        np.array(corner, float) / float(width)
        for width, figure in re.findall(r'<svg viewBox="0 0 (\d+) (.*?)</svg>', page, re.DOTALL)
        for corner in re.findall(r'<rect class="true" x="(.*?)" y="(.*?)"', figure)
    ]


def test_boxes_stay_on_their_objects_when_images_are_decoded_smaller():
    write_scenes("scenes", range(6))
    drawn = []
    for side in (0, 80):
        fovea(
            "run detect/proposals --train scenes --test scenes --out out",
            f"--set data.reduce_to={side}",
        )
        drawn.append(shares_of_true_boxes(Path("out/report.html").read_text()))
    assert len(drawn[0]) >= 6
    np.testing.assert_allclose(*drawn, atol=0.01)
