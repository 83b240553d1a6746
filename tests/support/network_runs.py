"""Trains a graph of one network node on one image, and exports the node's outputs."""

import shutil
from pathlib import Path

import cv2
import numpy as np
from helpers import fovea, save, write_graph
from PIL import Image

RGB = cv2.resize(np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8), (96, 72))


def train(node, settings, *more, inputs="data.image", status=0):
    save(Image.fromarray(RGB), "in/a.png")
    graph = write_graph(
        [f"net: {{use: {node}, in: {inputs}, with: {{{settings}}}}}", *more], "{out: net}"
    )
    return fovea("train", graph, "--data in -o m.fovea", status=status)


def export_port(port="net", images="in"):
    fovea(f"predict m.fovea {images} --out out --export {port}")
    (file,) = Path("out").glob("*.npy")
    values = np.load(file)
    shutil.rmtree("out")
    return values
