"""Saves small models, and what their estimators give for probe.png. It leaves those that exist.

From the folder tests: python3 -m models.make
"""

import json
import os
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from helpers import NETWORKS, fovea, save, write_classes, write_graph
from scenes import scene, texture, write_scenes

FOLDER = Path(__file__).resolve().parent
LABELLED = "in: {vectors: x, labels: data.labels}"
PIXELS = {
    "small": "image.resize, in: data.image, with: {width: 4, height: 4}",
    "depth": "image.depth, in: small",
    "x": "descriptor.pixels, in: depth",
}


def classifier(name, settings=""):
    return {name: f"classifier.{name}, {LABELLED}, with: {{{settings}}}"}


MODELS = {
    "classifiers": (
        "classes",
        PIXELS
        | classifier("adaboost", "rounds: 5")
        | classifier("forest", "trees: 3")
        | classifier("kernel_svm")
        | classifier("knn")
        | classifier("linear_svm")
        | classifier("mined_svm")
        | classifier("mkl")
        | classifier("naive_bayes")
        | classifier("nearest_mean")
        | classifier("perceptron", "hidden: [4]")
        | classifier("semantic_space", "size: 4")
        | classifier("softmax")
        | classifier("tree_bayes")
        | {
            "choose": "labels.choose, in: {scores: softmax, labels: data.labels}",
            "reject": "labels.reject, in: {scores: softmax, labels: data.labels}",
        },
    ),
    "boosting": ("classes", PIXELS | classifier("boosted_trees", "rounds: 3")),
    "vectors": (
        "classes",
        PIXELS
        | {
            name: f"vector.{name}, in: x, with: {{size: 3}}"
            for name in ["lda", "pca", "plsa", "rbm"]
        }
        | {name: f"vector.{name}, in: x" for name in ["standardise", "tf_idf"]}
        | {"groups": "cluster.groups, in: x, with: {size: 3}"},
    ),
    "codebooks": (
        "classes",
        {
            "sift": "descriptor.dense_sift, in: data.image, with: {step: 16, bin_sizes: [4]}",
            "root": "descriptor.root, in: sift",
            "short": "descriptor.pca, in: root, with: {size: 4}",
            "constellation": "classifier.constellation, in: {features: short, labels: data.labels}",
        }
        | {
            name: f"codebook.{name}, in: short, with: {{size: 4, samples: 100}}"
            for name in ["agglomerative", "kmeans", "mean_shift", "mixture", "spectral", "tree"]
        },
    ),
    "detectors": (
        "scenes",
        {
            "pyramid": "image.pyramid, in: data.image, with: {per_octave: 2}",
            "cells": "descriptor.hog_cells, in: pyramid",
            "windows": "objects.sliding_window, in: {cells: cells, truth: data.boxes}, "
            "with: {max_cells: 16}",
            "parts": "objects.deformable_parts, in: {cells: cells, truth: data.boxes}, "
            "with: {max_cells: 16, parts: 1}",
            "cascade": "objects.cascade, in: {image: data.image, truth: data.boxes}, "
            "with: {stumps: 32}",
            "template": "objects.template, in: {image: data.image, truth: data.boxes}",
            "grid": "proposals.learnt_grid, in: {image: data.image, truth: data.boxes}, "
            "with: {max_boxes: 500}",
            "pool": "boxes.pool, in: {cells: cells, boxes: grid}, with: {grid: 1}",
            "labels": "boxes.label, in: {boxes: grid, truth: data.boxes}",
            "scores": "classifier.linear_svm, in: {vectors: pool, labels: labels}",
            "found": "boxes.from_scores, in: scores",
            "moved": "boxes.regress, in: {boxes: found, vectors: pool, truth: data.boxes}",
            "kept": "boxes.learn_threshold, in: {boxes: windows, truth: data.boxes}",
        },
    ),
    "matching": (
        "objects",
        {
            "points": "detector.dog, in: data.image, with: {max_points: 40, contrast: 0.01}",
            "sift": "descriptor.sift, in: {image: data.image, keypoints: points}",
            "instances": "match.instances, in: {features: sift, labels: data.labels}, "
            "with: {min_matches: 5}",
            "words": "codebook.kmeans, in: sift, with: {size: 30}",
            "search": "match.search, in: {words: words, labels: data.labels}",
        },
    ),
    "inspection": (
        "classes",
        {
            "tiles": "descriptor.tiles, in: data.image",
            "novelty": "inspect.novelty, in: {vectors: tiles, labels: data.labels}, "
            "with: {good: vertical, size: 4}",
            "verdict": "inspect.verdict, in: {scores: novelty, labels: data.labels}, "
            "with: {good: vertical}",
        },
    ),
    "networks": (
        "classes",
        PIXELS
        | {
            "model": f"onnx.model, in: data.image, "
            f"with: {{weights: {NETWORKS}/small.onnx, size: 32}}",
            "fast": f"onnx.resnet, in: data.image, "
            f"with: {{weights: {NETWORKS}, size: 32, layer: layer1}}",
            "plain": f"torch.resnet, in: data.image, "
            f"with: {{weights: {NETWORKS}, size: 32, layer: -2, grid: 0}}",
            "tuned": f"torch.finetune, in: {{vectors: plain, labels: data.labels}}, "
            f"with: {{weights: {NETWORKS}, after: -2, epochs: 1}}",
            "convnet": f"torch.convnet, {LABELLED}, with: {{epochs: 1, filters: 2, hidden: 4}}",
        },
    ),
}
# The first tensor of boxes is their corners, which say little of what was learnt.
TENSORS = {
    "windows": ":scores",
    "parts": ":scores",
    "cascade": ":scores",
    "template": ":scores",
    "kept": ":flags",
    "reject": ":rest",
    "choose": ":chosen",
}


def outputs_of(model, names):
    fovea(
        "predict", model, FOLDER / "probe.png", "--out out", *(f"--export {name}" for name in names)
    )
    return {
        name: np.load(f"out/{name.replace(':', '.')}.npy").ravel()[:8].tolist() for name in names
    }


def main():
    write_classes("classes", 6)
    write_scenes("scenes", range(12))
    save(scene(102)[0], "objects/probe/0.png")
    save(texture(0), "objects/other/0.png")
    if not (FOLDER / "probe.png").exists():
        save(scene(102)[0].convert("L"), FOLDER / "probe.png")
    os.symlink(NETWORKS, "networks")
    for name, (data, nodes) in MODELS.items():
        model = FOLDER / f"format1_{name}.fovea"
        if model.exists():
            continue
        lines = [
            f"{node}: {{use: {text}}}".replace(str(NETWORKS), "./networks")
            for node, text in nodes.items()
        ]
        fovea("train", write_graph(lines), "--no-cache --data", data, "-o", model)
        with zipfile.ZipFile(model) as archive:
            fitted = [
                state["node"] for state in json.loads(archive.read("manifest.json"))["states"]
            ]
        outputs = outputs_of(model, [node + TENSORS.get(node, "") for node in fitted])
        assert all(outputs.values()), outputs
        model.with_suffix(".json").write_text(json.dumps(outputs) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
