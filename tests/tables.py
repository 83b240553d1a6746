"""Feeds rows of bytes to nodes, as images of one line in an IDX file."""

import struct
from pathlib import Path

import numpy as np
from helpers import fovea, predictions, write_graph


def write_idx(name, rows, labels=None):
    images = Path(f"{name}-images.idx3")
    images.write_bytes(struct.pack(">4I", 0x803, len(rows), 1, rows.shape[1]) + rows.tobytes())
    labels = np.zeros(len(rows)) if labels is None else labels
    header = struct.pack(">2I", 0x801, len(rows))
    Path(f"{name}-labels.idx1").write_bytes(header + labels.astype(np.uint8).tobytes())
    return images


def as_bytes(values):
    return np.clip(values, 0, 255).round().astype(np.uint8)


def blobs(count, classes=3, length=12, seed=0, spread=45):
    """Overlapping classes of unequal size."""
    random = np.random.default_rng(seed)
    centres = np.random.default_rng(99).uniform(70, 180, (classes, length))
    labels = random.choice(classes, count, p=np.arange(1, classes + 1) / sum(range(classes + 1)))
    return as_bytes(centres[labels] + random.normal(0, spread, (count, length))), labels


def fitted(node, train, labels=None, *more):
    """Trains `node`, which reads the vectors `x` of the rows over 255, into model.fovea."""
    nodes = ["x: {use: descriptor.pixels, in: data.image}", f"model: {node}", *more]
    graph = write_graph(nodes, "{prediction: model}")
    return fovea("train", graph, "-o model.fovea --json --data", write_idx("train", train, labels))


def output(rows):
    fovea("predict model.fovea --export model --out . ", write_idx("new", rows))
    return np.load("model.npy")


def predicted(rows):
    return np.array(
        [int(line["label"]) for line in predictions("model.fovea", write_idx("new", rows))]
    )
